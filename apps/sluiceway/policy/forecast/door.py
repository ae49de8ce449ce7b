"""Admission and the places under the process limit, in simulated time."""

from bisect import insort
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from heapq import heappop, heappush

from sluiceway.lanes import Lane
from sluiceway.policy.admission import Admission, Queued, needs_place
from sluiceway.policy.forecast.backlog import Course, Job, Leg
from sluiceway.policy.settings import Settings
from sluiceway.states import StepState


@dataclass(slots=True, eq=False)
class Run:
    """A course under way."""

    id: int
    course: Course
    caller: "Stage | None" = None  # The parent's transition that waits for it.
    states: dict[str, StepState] = field(default_factory=dict)
    active: int = 0  # Transitions.
    busy: int = 0  # Jobs that do not merely wait for a timer, a signal or a person.
    placed: bool = False
    unplaced: list[tuple["Stage", Job]] = field(default_factory=list)  # Until it has its place back.
    started_at: float | None = None
    finished_at: float | None = None
    unknown: str = ""


@dataclass(slots=True, eq=False)
class Stage:
    """A leg under way."""

    run: Run
    leg: Leg
    entered: int = 0
    ended: int = 0


class Door:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.changed = False  # Whether a pass might admit anything.
        self._placed = 0
        self._admitted: Counter[Lane] = Counter()
        self._lanes: dict[Lane, deque[Queued]] = defaultdict(deque)
        self._queued: dict[int, Run] = {}
        self._returning: list[tuple[int, int, Run]] = []

    @property
    def lanes(self) -> int:
        return len(self._lanes)

    def queue(self, run: Run) -> None:
        lane, entry = self._lanes[run.course.lane], (run.course.priority, run.id)
        insort(lane, entry) if lane and entry < lane[-1] else lane.append(entry)
        self._queued[run.id], self.changed = run, True

    def enter(self, run: Run, placed: bool) -> None:
        self._admitted[run.course.lane] += 1
        self._placed += placed
        run.placed = placed

    def leave(self, run: Run) -> None:
        self._admitted[run.course.lane] -= 1
        self.release(run)
        self.changed = True

    def release(self, run: Run) -> None:
        if run.placed:
            run.placed, self.changed = False, True
            self._placed -= 1

    def claim(self, run: Run) -> bool:
        """Whether a process has the place that it needs. If not, `pass_on` gives it one in its turn."""
        if run.placed or not needs_place(run.course.lane.entry, run.course.priority):
            return True
        if not run.unplaced:
            heappush(self._returning, (run.course.priority, run.id, run))
            self.changed = True
        return False

    def pass_on(self, now: float) -> tuple[list[Run], list[Run]]:
        """Those that get their place back, and those that are admitted."""
        self.changed, returned = False, []
        while self._returning and Admission(self.settings, now, self._placed, {}).free_places != 0:
            returned.append(heappop(self._returning)[2])
            returned[-1].placed = True
            self._placed += 1
        if not self._queued:
            return returned, []
        lanes = {lane: iter(queued) for lane, queued in self._lanes.items()}
        admitted = [self._queued.pop(pk) for pk in self._admission(now).choose(lanes, len(self._queued))]
        for run in admitted:
            lane = run.course.lane
            self._lanes[lane].popleft()
            if not self._lanes[lane]:
                del self._lanes[lane]
            self.enter(run, needs_place(lane.entry, run.course.priority))
        return returned, admitted

    def refusals(self, now: float) -> dict[Run, str]:
        admission = self._admission(now)
        return {
            run: admission.refusal(run.course.lane, run.course.priority) or ""
            for run in self._queued.values()
        }

    def _admission(self, now: float) -> Admission:
        return Admission(self.settings, now, self._placed, self._admitted)
