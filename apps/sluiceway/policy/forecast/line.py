"""One queue type's line and slots, in simulated time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from math import ceil, inf
from typing import Generic, TypeVar

from sluiceway.policy.forecast.backlog import Job
from sluiceway.policy.forecast.results import Doubt, Load
from sluiceway.policy.order import Order, Ranks
from sluiceway.policy.reasons import Reason
from sluiceway.policy.settings import QueueRules
from sluiceway.policy.slots import Slots, token_time
from sluiceway.states import ExecutionPriority

FRUITLESS_WINDOWS = 20  # So many changes of window without a start, and the line counts as closed for good.
OVERDUE = 0.1  # An action that has outrun its estimate is given this share of its time so far on top.

Owner = TypeVar("Owner")


@dataclass(slots=True, eq=False)
class Turn(Generic[Owner]):
    owner: Owner
    job: Job
    key: str
    estimate: float
    started_at: float = 0
    frees_at: float = 0  # Its slot.
    ends_at: float = 0


Entry = tuple[Order, Turn[Owner]]


class Line(Generic[Owner]):
    def __init__(self, rules: QueueRules, starts: Iterable[float], overhead: float, staffed: bool) -> None:
        self.rules, self.overhead, self.staffed = rules, overhead, staffed
        self.load = Load()
        self.running: set[Turn[Owner]] = set()
        self.due = inf  # When to look again, if nothing else happens.
        self.passed = 0  # How often an action was read and passed over.
        self._waiting: list[Entry[Owner]] = []
        self._parked: dict[str, list[Entry[Owner]]] = defaultdict(list)
        # By estimate. What overruns now does so until the next boundary, and need not be judged before it.
        self._overrunning: dict[float, tuple[Reason, list[Entry[Owner]]]] = {}
        self._boundary, self._fruitless, self._serial = -inf, 0, 0
        self._closed: Reason | None = None
        # When so many tokens come back.
        self._tokens = sorted((at + rules.rate[1], 1) for at in starts) if rules.rate else []
        self._spent = len(self._tokens)
        self._ranks = Ranks({}, lambda key, priority: 0)

    def remember(self, job: Job, priority: int) -> None:
        """Note the turn of an action that is in line already, before any other is given one."""
        if self.rules.execution_priority is ExecutionPriority.FAIR and job.rank is not None:
            given, served = self._ranks.given, self._ranks.served
            given[job.key, priority] = max(job.rank, given.get((job.key, priority), 0))
            served[priority] = min(job.rank - 1, served.get(priority, job.rank))

    def join(self, owner: Owner, job: Job, now: float, process_id: int, priority: int) -> None:
        by, rank = self.rules.execution_priority, job.rank
        if rank is None:
            rank = self._ranks.give(by, now, process_id, priority, job.key)
            if by is ExecutionPriority.FAIR:
                self._ranks.given[job.key, priority] += ceil(job.weight) - 1
        self._serial += 1
        heappush(self._waiting, ((priority, rank, self._serial), self._turn(owner, job)))

    def resume(self, owner: Owner, job: Job, now: float) -> Turn[Owner]:
        """Take over an action that is running."""
        turn = self._turn(owner, job)
        turn.started_at = job.started_at or now
        end = turn.started_at + job.estimate
        self._occupy(turn, now, end - now if end > now else (now - turn.started_at) * OVERDUE)
        return turn

    def free(self, turn: Turn[Owner]) -> None:
        self.running.remove(turn)
        if parked := self._parked.get(turn.key):
            heappush(self._waiting, heappop(parked))

    def start(self, now: float) -> list[Turn[Owner]]:
        """Start all that the policy offers now."""
        self.due = inf
        if not (self.staffed and (self._waiting or self._overrunning)):
            return []
        if now >= self._boundary:
            self._boundary, self._fruitless = self.rules.at(now).until, self._fruitless + 1
            while self._overrunning:
                for entry in self._overrunning.popitem()[1][1]:
                    heappush(self._waiting, entry)
        while self._tokens and self._tokens[0][0] <= now:
            self._spent -= heappop(self._tokens)[1]

        started, self._closed = [], None
        while self._waiting and not self._closed:
            slots = Slots(self.rules, now, self.running, range(self._spent))
            read: dict[Turn[Owner], Entry[Owner]] = {}
            choice = slots.choose(self._read(read))
            self._closed = choice.stopped_by
            for turn, reason in choice.passed_over:
                self._set_aside(read.pop(turn), reason)
            for turn in choice.offers:
                self._begin(read.pop(turn), now)
            for entry in read.values():
                heappush(self._waiting, entry)
            started += choice.offers

        if self._closed is Reason.RATE_LIMIT:
            self.due = self._tokens[0][0]
        if (self._waiting or self._overrunning) and (self.running or self._fruitless < FRUITLESS_WINDOWS):
            self.due = min(self.due, self._boundary)
        return started

    def left_over(self) -> Iterator[tuple[Owner, str]]:
        """Who is still in line once nothing more happens, and why."""
        cause = (self._closed or Doubt.TOO_LONG) if self.staffed else Doubt.NO_WORKER
        for entries in (self._waiting, *self._parked.values()):
            yield from ((turn.owner, cause) for _, turn in entries)
        for reason, entries in self._overrunning.values():
            yield from ((turn.owner, reason) for _, turn in entries)

    def _read(self, read: dict[Turn[Owner], Entry[Owner]]) -> Iterator[Turn[Owner]]:
        while self._waiting:
            _, turn = entry = heappop(self._waiting)
            if turn.estimate in self._overrunning:
                self._set_aside(entry, self._overrunning[turn.estimate][0])
                continue
            read[turn] = entry
            yield turn
            if self.rules.consider_ert or (self.rules.rate and turn.job.weight > 1):
                return  # The next pass knows what this one overran, and how many tokens it really took.

    def _set_aside(self, entry: Entry[Owner], reason: Reason) -> None:
        self.passed += 1
        if reason is Reason.KEY_LIMIT:
            heappush(self._parked[entry[1].key], entry)
        else:
            self._overrunning.setdefault(entry[1].estimate, (reason, []))[1].append(entry)

    def _turn(self, owner: Owner, job: Job) -> Turn[Owner]:
        self.load.actions += job.weight
        self.load.guess |= job.guess
        return Turn(owner, job, job.key, job.estimate)

    def _begin(self, entry: Entry[Owner], now: float) -> None:
        (priority, rank, _), turn = entry
        turn.started_at, self._fruitless = now, 0
        self._ranks.started(priority, rank)
        self._occupy(turn, now, turn.job.weight * (turn.estimate + self.overhead))
        if self.rules.rate:
            # Several actions that find too few tokens use those again, period after period.
            most, period = self.rules.rate
            tokens = min(ceil(turn.job.weight), most - self._spent)
            cycle = token_time(0, period) + period
            back = now + cycle * turn.job.weight / tokens
            heappush(self._tokens, (back, tokens))
            self._spent += tokens
            turn.ends_at = max(turn.ends_at, back - cycle + turn.estimate)
        self.load.clears_at = max(turn.ends_at, self.load.clears_at or 0)

    def _occupy(self, turn: Turn[Owner], now: float, seconds: float) -> None:
        turn.frees_at = turn.ends_at = now + seconds
        self.running.add(turn)
        self.load.seconds += seconds
        self.load.peak = max(self.load.peak, len(self.running))
        self.load.clears_at = max(turn.ends_at, self.load.clears_at or 0)
