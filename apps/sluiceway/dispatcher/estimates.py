"""The runtimes of each transition's last successful actions."""

from collections import deque

from sluiceway.policy import estimates
from sluiceway.processes.models import Runtime
from sluiceway.workflows.plan import Plan, Step

Name = tuple[int, str]  # A workflow's id and a transition's name.


class Estimates:
    def __init__(self) -> None:
        self._samples: dict[Name, deque[float]] = {}
        self._known: dict[Name, float] = {}
        self._loaded: set[int] = set()
        self._unsaved: set[Name] = set()

    def of(self, plan: Plan, step: Step) -> float:
        if step.estimate is not None:
            return estimates.estimate(step.estimate, ())
        name = plan.workflow_id, step.name
        known = self._known.get(name)
        if known is None:
            known = self._known[name] = estimates.estimate(None, self._recent(name))
        return known

    def add(self, plan: Plan, step: Step, seconds: float) -> None:
        name = plan.workflow_id, step.name
        self._recent(name).append(seconds)
        self._known.pop(name, None)
        self._unsaved.add(name)

    def is_guess(self, plan: Plan, step: Step) -> bool:
        return step.estimate is None and not self._recent((plan.workflow_id, step.name))

    def load(self, workflows: set[int]) -> None:
        """Read the runtimes of these workflows at once. Any other's are read when first asked for."""
        rows = Runtime.objects.filter(workflow__in=workflows - self._loaded)
        for workflow_id, transition, seconds in rows.values_list("workflow", "transition", "seconds"):
            self._samples[workflow_id, transition] = deque(seconds, estimates.SAMPLES)
        self._loaded |= workflows

    def save(self, workflows: set[int]) -> None:
        """Write down the new runtimes of those workflows that still exist."""
        Runtime.objects.bulk_create(
            [
                Runtime(
                    workflow_id=name[0],
                    transition=name[1],
                    seconds=[round(s, 6) for s in self._samples[name]],
                )
                for name in self._unsaved
                if name[0] in workflows
            ],
            update_conflicts=True,
            unique_fields=["workflow", "transition"],
            update_fields=["seconds"],
        )
        self._unsaved.clear()

    def _recent(self, name: Name) -> deque[float]:
        if name[0] not in self._loaded:
            self.load({name[0]})
        return self._samples.get(name) or self._samples.setdefault(name, deque(maxlen=estimates.SAMPLES))
