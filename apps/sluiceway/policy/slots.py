"""Which of a queue type's executable actions are offered to its workers, and why the others are not."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Generic, Protocol, TypeVar

from sluiceway.policy.reasons import Reason
from sluiceway.policy.settings import QueueRules

SHORT = 0.125  # Seconds. Only actions known to be this short are offered before a slot is free for them.
AHEAD = 0.25  # And only this many seconds' worth for each slot.
NEAR_BOUNDARY = 60
WEEK = 8 * 86400


class Candidate(Protocol):
    key: str
    estimate: float


class Running(Candidate, Protocol):
    started_at: float


C = TypeVar("C", bound=Candidate)


@dataclass(slots=True)
class Choice(Generic[C]):
    offers: list[C] = field(default_factory=list)
    passed_over: list[tuple[C, Reason]] = field(default_factory=list)
    stopped_by: Reason | None = None  # Why the rest of the line was not read; None if it ran out.


def token_time(started_at: float, period: float) -> float:
    """From when a start counts against a rate limit: a moment late, since its effect comes a moment late."""
    return started_at + min(period / 20, 0.25)


class Slots:
    """One pass over a queue type's line. `starts` are the token times of the last period, oldest first."""

    def __init__(
        self,
        rules: QueueRules,
        now: float,
        running: Collection[Running],
        starts: Sequence[float] = (),
        look_ahead: int = 0,
    ) -> None:
        self.rules, self.now = rules, now
        self.limit = rules.at(now).limit
        self.free = self.limit - len(running)
        self.tokens = rules.rate[0] - len(starts) if rules.rate else None
        self.keys = Counter(action.key for action in running) if rules.max_per_key else None
        self.ends: list[float] | None = None
        # Any end may free a key, whose next action then comes before all that was offered.
        self.look_ahead = 0 if rules.max_per_key else look_ahead
        self.quick_slots = self.limit  # Those that will be free again in a moment.
        self.ahead, self.ahead_seconds = 0, 0.0
        for action in running:
            self.quick_slots -= action.estimate > SHORT or now - action.started_at > AHEAD
        if rules.consider_ert and rules.windows:
            self.ends = [action.started_at + action.estimate for action in running]
            if rules.at(now).until - now < NEAR_BOUNDARY:
                self.look_ahead = 0  # Whether a short action fits then depends on the moment of its start.

    def closed(self) -> Reason | None:
        """Why no further action may be offered, whichever it is."""
        if self.rules.stopped:
            return Reason.QUEUE_STOPPED
        if self.limit == 0:
            return Reason.NO_SLOTS
        if self.free <= 0 and (
            self.ahead >= self.quick_slots * self.look_ahead or self.ahead_seconds >= self.quick_slots * AHEAD
        ):
            return Reason.SLOTS_FULL
        if self.tokens is not None and self.tokens <= 0:
            return Reason.RATE_LIMIT
        return None

    def passes_over(self, action: Candidate) -> Reason | None:
        """Why this action may not start although those behind it may."""
        if self.keys is not None and action.key and self.keys[action.key] >= (self.rules.max_per_key or 0):
            return Reason.KEY_LIMIT
        if self.ends is not None and self._overruns(self.now, action.estimate, self.ends):
            return Reason.WOULD_OVERRUN if self.fits_a_window(action.estimate) else Reason.FITS_NO_WINDOW
        return None

    def choose(self, line: Iterable[C]) -> Choice[C]:
        """Read the line, in its order, for as long as there is something to give."""
        choice: Choice[C] = Choice(stopped_by=self.closed())
        if choice.stopped_by:
            return choice
        selective = self.keys is not None or self.ends is not None
        for action in line:
            if selective and (reason := self.passes_over(action)):
                choice.passed_over.append((action, reason))
                continue
            if self.free <= 0 and action.estimate > SHORT:
                choice.stopped_by = Reason.SLOTS_FULL
                break
            self._grant(action)
            choice.offers.append(action)
            if reason := self.closed():
                choice.stopped_by = reason
                break
        return choice

    def fits_a_window(self, seconds: float) -> bool:
        """Whether an action this long could start within a week, with the queue type to itself."""
        week = list(takewhile(lambda change: change[0] < self.now + WEEK, self.rules.coming(self.now)))
        openings = [start for start, limits in week if limits.limit]
        return not openings or any(not self._overruns(start, seconds, []) for start in openings)

    def _grant(self, action: Candidate) -> None:
        if self.free > 0:
            self.free -= 1
            self.quick_slots -= action.estimate > SHORT
        else:
            self.ahead += 1
            self.ahead_seconds += action.estimate
        if self.tokens is not None:
            self.tokens -= 1
        if self.keys is not None:
            self.keys[action.key] += 1
        if self.ends is not None:
            self.ends.append(self.now + action.estimate)

    def _overruns(self, start: float, seconds: float, ends: list[float]) -> bool:
        if start == self.now and start + seconds <= self.rules.at(start).until:
            return False
        return any(
            moment > start and sum(end > moment for end in ends) >= limits.limit
            for moment, limits in takewhile(
                lambda change: change[0] < start + seconds, self.rules.coming(start)
            )
        )
