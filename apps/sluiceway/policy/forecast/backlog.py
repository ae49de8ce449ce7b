"""The work that a simulation is given. It changes none of it, so one backlog serves many trials."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sluiceway.lanes import Lane
from sluiceway.policy.settings import Settings
from sluiceway.states import Outcome, Place, ProcessState, StepState


@dataclass(slots=True, eq=False)
class Job:
    """An action, or in a long backlog several like it, which then follow each other on one slot."""

    weight: float = 1  # How many actions it stands for.
    queue_id: int = 0  # 0 if it takes no slot.
    key: str = ""
    estimate: float = 0  # Seconds, for each action.
    pause: float = 0  # Seconds that it sleeps first.
    awaits: str = ""  # What it waits for that has no known time, such as a signal.
    child: "Course | None" = None
    guess: bool = False  # Nothing is known of how long it takes, or of how many there are.
    # For an action that exists.
    begun: bool = False  # It runs or sleeps, so no stop keeps it back.
    rank: int | None = None
    started_at: float | None = None


@dataclass(slots=True, eq=False)
class Leg:
    """A transition of one process."""

    name: str
    after: tuple[str, ...]
    successors: tuple[str, ...]
    outcome: Outcome
    max_parallel: int | None
    state: StepState | None  # None while it is undecided.
    ends_as: StepState
    jobs: Sequence[Job]  # Those that exist come first.


@dataclass(slots=True, eq=False)
class Course:
    """What is left of a process, or of several like it."""

    id: int  # 0 for a child that is yet to be started.
    lane: Lane
    priority: int
    legs: dict[str, Leg]
    state: ProcessState = ProcessState.QUEUED
    place: Place = Place.NONE
    stopped: bool = False


@dataclass(slots=True)
class Backlog:
    settings: Settings
    now: float
    courses: list[Course]  # Without the children that are waited for, which belong to their callers' jobs.
    # By queue type: the token times that still count against its rate limit, and the seconds that the
    # engine itself adds to each action.
    starts: Mapping[int, Sequence[float]] = field(default_factory=dict)
    overhead: Mapping[int, float] = field(default_factory=dict)
    unstaffed: frozenset[int] = frozenset()  # The queue types that should have workers, and have none.
