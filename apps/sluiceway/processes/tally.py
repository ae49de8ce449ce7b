"""A process's tally of its transitions, and the form in which `Process.steps` stores it."""

from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any

from sluiceway.states import StepState


@dataclass(slots=True)
class Tally:
    """One decided transition of one process. A plain transition counts as a loop over one item."""

    state: StepState = StepState.ACTIVE
    loop: bool = False
    total: int = 1
    made: int = 0  # Actions made so far. A long loop's are made in chunks, and within its `max_parallel`.
    passed: int = 0  # Succeeded, or skipped by a person.
    skipped: int = 0
    failed: int = 0
    interrupted: int = 0
    idle: int = 0  # Live actions that only wait for a timer, a signal or a person.
    deferred: int = 0  # Live actions that wait for their turn under `max_parallel`.
    unfit: bool = False  # By its estimated runtime, it fits none of its queue type's time windows.

    @property
    def live(self) -> int:
        return self.made - self.passed - self.skipped - self.failed - self.interrupted


_as_row = attrgetter(*(field.name for field in fields(Tally)))


def pack(tallies: dict[str, Tally]) -> dict[str, Any]:
    return {
        name: 1 if tally.state is StepState.SUCCEEDED and not tally.loop else _as_row(tally)
        for name, tally in tallies.items()
    }


def unpack(steps: dict[str, Any]) -> dict[str, Tally]:
    """Read `Process.steps`, where 1 stands for the commonest tally: a plain transition that succeeded."""
    return {
        name: Tally(StepState.SUCCEEDED, made=1, passed=1) if row == 1 else Tally(StepState(row[0]), *row[1:])
        for name, row in steps.items()
    }
