"""When a transition runs, and what follows from the ends of its actions."""

from collections.abc import Collection
from enum import Enum, auto

from sluiceway.states import SETTLED, Outcome, ProcessState, StepState


class Decision(Enum):
    RUN = auto()
    SKIP = auto()
    BLOCK = auto()  # A failure passes down through it.


def decide(outcome: Outcome, before: Collection[StepState | None]) -> Decision | None:
    """What becomes of a transition, given the states of those in its `after`. None until all have settled."""
    if not SETTLED.issuperset(before):
        return None
    if not before or outcome is Outcome.ANY:
        return Decision.RUN
    failed = StepState.FAILED in before or StepState.BLOCKED in before
    if outcome is Outcome.FAILURE:
        return Decision.RUN if failed else Decision.SKIP
    if failed:
        return Decision.BLOCK
    return Decision.RUN if outcome is Outcome.NOT_FAILED or StepState.SUCCEEDED in before else Decision.SKIP


def step_end(*, loop: bool, tolerate: int, skipped: int, failed: int, interrupted: int) -> StepState:
    """The state of a transition whose actions have all ended."""
    if interrupted:
        return StepState.INTERRUPTED
    if failed > (tolerate if loop else 0):
        return StepState.FAILED
    return StepState.SKIPPED if skipped and not loop else StepState.SUCCEEDED


def process_end(steps: Collection[StepState]) -> ProcessState | None:
    """The state of a process, given those of its decided transitions. None while one is active."""
    if StepState.ACTIVE in steps:
        return None
    if StepState.INTERRUPTED in steps:
        return ProcessState.INTERRUPTED
    return ProcessState.FAILED if StepState.FAILED in steps else ProcessState.SUCCEEDED
