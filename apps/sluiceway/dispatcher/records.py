"""An action and a process as the dispatcher holds them: only what its decisions need."""

from dataclasses import dataclass, field
from itertools import count
from typing import Any

from sluiceway.lanes import Lane
from sluiceway.policy.order import Order
from sluiceway.processes.tally import Tally
from sluiceway.states import ActionState, Place, ProcessState
from sluiceway.workflows.plan import Plan, Step

_serials = count()


@dataclass(slots=True, eq=False)
class Act:
    id: int
    process_id: int
    plan: Plan
    step: Step
    index: int | None
    state: ActionState
    queue_id: int = 0
    key: str = ""
    order: Order = (0, 0, 0)
    ticket: int = 0
    attempt: int = 0
    failures: int = 0
    sleep: str = ""
    dying: bool = False
    executable_at: float = 0
    input: str | None = None  # Its arguments as JSON, where they are at hand.
    estimate: float = 0
    started_at: float = 0
    urgent: bool = False  # Offered by Ignore queue.


@dataclass(slots=True, eq=False)
class Run:
    id: int
    plan: Plan
    lane: Lane
    state: ProcessState
    place: Place
    tallies: dict[str, Tally]
    queues: dict[str, int]
    priority: int
    stopped: bool
    needs_attention: bool
    expanding: bool
    started: bool
    inherited_queue_id: int | None
    parent_action_id: int | None
    depth: int
    key: str | None
    created_at: str
    scheduled_for: str | None
    short_input: str | None  # A long one is read only if an expression needs it.
    facts: dict[str, Any] | None = None  # `process`, as expressions see it.
    # Names its remembered values. A new one forgets them.
    serial: int = field(default_factory=_serials.__next__)

    def forget_values(self) -> None:
        self.serial = next(_serials)
