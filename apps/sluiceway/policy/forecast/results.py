"""What a simulation finds. Times are seconds since 1970."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Doubt(StrEnum):
    """Why a time is unknown, when no rule of the policy and no sleep is the cause."""

    NO_HISTORY = "no_history"
    NO_WORKER = "no_worker"
    TOO_LONG = "too_long"
    NOT_YET = "not_yet"


class Outlook(NamedTuple):
    starts_at: float | None
    finishes_at: float | None
    unknown: str = ""  # Why there is no finish.


@dataclass(slots=True)
class Load:
    """All that comes to one queue type."""

    actions: float = 0
    seconds: float = 0  # Of slots' time.
    peak: int = 0  # The most slots in use at once.
    clears_at: float | None = None
    unknown: str = ""  # Why it does not clear.
    guess: bool = False


class Result(NamedTuple):
    processes: dict[int, Outlook]
    queues: dict[int, Load]  # Those with any work.
    whole: bool  # Otherwise the simulation was given up on the way.
