"""What a test sets up around a rehearsal: its workflows, what they refer to, and stand-ins for steps."""

from os import PathLike
from pathlib import Path
from typing import Any

from sluiceway import data
from sluiceway.broker.messages import Job, Result, Verdict
from sluiceway.errors import Fail, did_you_mean
from sluiceway.operations import calendars, engine, queue_types, secrets, workflows
from sluiceway.operations.access import Actor
from sluiceway.queues import budget
from sluiceway.queues.models import Calendar, Engine, QueueType
from sluiceway.workers import execution, failures
from sluiceway.workers.kinds import KINDS
from sluiceway.workflows.files.reading import read
from sluiceway.workflows.files.shapes import Shaped
from sluiceway.workflows.models import Transition, Workflow
from sluiceway.workflows.names import queue_type_ids


class Stage:
    def __init__(self) -> None:
        self._stand_ins: dict[tuple[str, str], Any] = {}

    @property
    def _actor(self) -> Actor:
        return Actor.system(None, "rehearsal")

    def deploy(self, file: str | PathLike[str]) -> Workflow:
        """Deploy a workflow file. Each queue type that it names and that is missing gets one worker."""
        return self.deploy_text(Path(file).read_bytes())

    def deploy_text(self, text: str | bytes) -> Workflow:
        named = queue_type_ids(Shaped().workflow(read(text).tree).definition)
        known = self._actor.visible(QueueType).values_list("name", flat=True)
        for name in sorted(set(map(str, named)).difference(known)):
            self.queue_type(name)
        return workflows.import_file(self._actor, text).workflow

    def queue_type(self, name: str, workers: int = 1, **settings: Any) -> QueueType:
        """Create or change a queue type, and book the vCores that it needs."""
        actor, present = self._actor, Engine.get()
        needed = budget.vcores_needed(present.assigned_workers + workers)
        if needed > present.booked_vcores:
            engine.edit(actor, booked_vcores=needed)
        if found := actor.visible(QueueType).filter(name=name).first():
            return queue_types.edit(actor, queue_types.resize(actor, found, workers), **settings)
        return queue_types.create(actor, name=name, workers=workers, **settings)

    def calendar(self, name: str, **settings: Any) -> Calendar:
        return calendars.create(self._actor, name=name, **settings)

    def secret(self, name: str, value: str) -> None:
        secrets.put(self._actor, name, value)

    def replace(self, transition: str, result: Any = None, *, workflow: str | None = None) -> None:
        """From now on the transition does not run, and gives this output or raises this exception.

        A function is called in its place, with what the transition was given.
        """
        steps = Transition.objects.select_related("workflow")
        steps = steps.filter(workflow__name=workflow) if workflow else steps
        found = [step for step in steps if step.name == transition]
        if not found:
            hint = did_you_mean(transition, [step.name for step in steps]) or " Deploy its workflow first."
            raise LookupError(f'There is no transition "{transition}".{hint}')
        if len(found) > 1:
            raise LookupError(f'Several workflows have a transition "{transition}". Name one in workflow=.')
        if found[0].kind not in KINDS:
            raise ValueError(
                f'Transition "{transition}" is of the kind {found[0].kind}, which no worker runs. '
                "Move the clock, send its signal, decide it, or replace its child's transitions."
            )
        self._stand_ins[found[0].workflow.name, transition] = result

    def _perform(self, job: Job) -> Result:
        key = job.static["workflow"], job.static["transition"]
        if key not in self._stand_ins:
            return execution.execute(job)
        result = self._stand_ins[key]
        try:
            if isinstance(result, Exception) or (isinstance(result, type) and issubclass(result, Exception)):
                raise result
            output = result(given(job)) if callable(result) else result
        except AssertionError:
            raise  # The test's own, which must fail the test and not merely the action.
        except Exception as error:
            verdict = Verdict.FAILED if isinstance(error, Fail) else Verdict.ERRORED
            return Result(verdict, error=data.storable(failures.summary(error)))
        return Result(Verdict.SUCCEEDED, None if output is None else data.encode(output))


def given(job: Job) -> Any:
    """A task's keyword arguments, or another kind's settings with their expressions filled in."""
    if job.static["kind"] == "call":
        return job.arguments.get("with", {})
    return {name: value for name, value in job.arguments.items() if name != "deferred"}
