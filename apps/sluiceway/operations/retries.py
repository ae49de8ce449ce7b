"""What a retry would do, for its confirmation."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import Count

from sluiceway.dispatcher.retrying import following, went_wrong
from sluiceway.operations.access import Actor, Targets
from sluiceway.processes.models import Process
from sluiceway.processes.tally import Tally, unpack
from sluiceway.sql import chunks
from sluiceway.states import ENDED_PROCESS, Outcome, StepState
from sluiceway.workflows.plan import Plan, plan_of


class Named(NamedTuple):
    workflow: str
    transition: str

    def __str__(self) -> str:
        return f"{self.workflow}: {self.transition}"


@dataclass
class RetryPreview:
    processes: int = 0  # Those that have something to retry.
    reruns: Counter[Named] = field(default_factory=Counter)  # Failed or interrupted actions, by transition.
    follows: Counter[Named] = field(default_factory=Counter)  # Processes in which this is decided anew.
    handlers: Counter[Named] = field(default_factory=Counter)  # Processes in which this handler has run.


def preview(actor: Actor, targets: Targets[Process], current_version: bool = False) -> RetryPreview:
    actor.require("retry_process")
    result = RetryPreview()
    for chunk in chunks(actor.ids(Process, targets)):
        alike = (
            Process.objects.filter(pk__in=chunk)
            .exclude(state__in=ENDED_PROCESS)
            .values_list("version", "workflow__current_version", "steps")
            .annotate(Count("pk"))
        )
        for own, current, steps, number in alike:
            plan = plan_of(own)
            _add(result, plan, plan_of(current) if current_version else plan, unpack(steps), number)
    return result


def _add(result: RetryPreview, old: Plan, new: Plan, tallies: dict[str, Tally], processes: int) -> None:
    broken = {name: tally.failed + tally.interrupted for name, tally in tallies.items() if went_wrong(tally)}
    if not broken:
        return
    result.processes += processes
    outdated = following(old, broken)
    for name, step in old.steps.items():
        if name in outdated and step.outcome in (Outcome.FAILURE, Outcome.ANY) and _ran(tallies.get(name)):
            result.handlers[Named(old.name, name)] += processes
    succeeded = {
        name for name, tally in tallies.items() if tally.state in (StepState.SUCCEEDED, StepState.KEPT)
    }
    moves = new.version_id != old.version_id
    for name in new.steps:
        if name in outdated or (moves and name not in succeeded and name not in broken):
            result.follows[Named(new.name, name)] += processes
        elif name in broken:
            result.reruns[Named(new.name, name)] += broken[name] * processes


def _ran(tally: Tally | None) -> bool:
    return tally is not None and tally.made > tally.skipped
