"""The answer to "why does it wait?"."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from django.utils import timezone

from sluiceway.dispatcher.health import Outage
from sluiceway.policy.reasons import Reason
from sluiceway.states import Sleep

HOLDERS_NAMED = 5


class Pause(StrEnum):
    """The waits that are neither a refusal by the policy, nor a sleep, nor an outage."""

    MAX_PARALLEL = "max_parallel"
    OFFERED = "offered"
    NEXT = "next"


class Verb(StrEnum):
    RESUME_PROCESS = "resume_process"
    RESUME_WORKFLOW = "resume_workflow"
    RESUME_CLIENT = "resume_client"
    RETRY = "retry"
    PRIORITISE = "prioritise"
    SIGNAL = "signal"
    ENABLE_WORKFLOWS = "enable_workflows"
    START_QUEUE = "start_queue"
    MODIFY_QUEUE = "modify_queue"
    RESIZE = "resize"
    IGNORE_QUEUE = "ignore_queue"
    RUN_NOW = "run_now"
    APPROVE = "approve"


Code = Reason | Sleep | Outage | Pause
CODES = [code for code in (*Reason, *Sleep, *Outage, *Pause) if code is not Sleep.TURN]


@dataclass(frozen=True)
class Release:
    """The verb that would end the wait, and the id of what to use it on."""

    verb: Verb
    target: int | None = None
    name: str = ""  # The queue type's or the workflow's, or the signal's or the group's.


@dataclass(frozen=True)
class Holder:
    process: int
    action: int | None
    name: str


class Place(NamedTuple):
    ahead: int
    exact: bool  # Otherwise there are more.

    def __str__(self) -> str:
        if not self.exact:
            return f"More than {self.ahead:,} are ahead of it."
        if self.ahead == 0:
            return "It is first in line."
        return f"{self.ahead:,} {'is' if self.ahead == 1 else 'are'} ahead of it."


@dataclass(frozen=True)
class Wait:
    code: Code
    cause: str
    release: Release | None = None
    holders: tuple[Holder, ...] = ()
    place: Place | None = None
    until: datetime | None = None
    action: int | None = None  # For an admitted process, the action of it that waits.
    label: str = ""  # That action's name.
    by_hand: bool = False  # It lasts until somebody does something.

    @property
    def message(self) -> str:
        return f"{self.label and self.label + ': '}{self.cause} {self.place or ''}".rstrip()


def clock(moment: datetime) -> str:
    local = timezone.localtime(moment)
    return f"{local:%H:%M:%S %Z}" if local.date() == timezone.localdate() else f"{local:%Y-%m-%d %H:%M:%S %Z}"
