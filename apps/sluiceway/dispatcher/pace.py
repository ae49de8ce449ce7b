"""How long the dispatcher waits between two ticks."""

import time

from sluiceway import sql
from sluiceway.broker.messages import Snapshot
from sluiceway.dispatcher.memory import Memory
from sluiceway.dispatcher.tick import next_due

POLL = 1.0  # The safety net under the bell.
# A take rings no bell, nor does a result while offers are plenty. So the dispatcher looks in between.
GLANCE, SLOWEST_GLANCE = 0.02, 0.25
AT_ONCE = 0.0005  # A wait that ends this soon found the bell rung already.
GATHER = 0.005
STREAK = 0.1


class Pace:
    def __init__(self, clock: float) -> None:
        self.polling = False  # Whether the next tick is a poll.
        self._clock = clock  # Redis's, as read at `_read_at` on this machine's.
        self._read_at = self._asked_at = self._last_news = self._last_rest = self._next_poll = (
            time.monotonic()
        )
        self._stream = 0  # Ticks in a row for which a new start or order was waiting already.

    def prepare(self, memory: Memory, offers_out: bool) -> float:
        """Pause where that gets more done, and say how long to wait for the bell after that."""
        now = time.monotonic()
        due_in = next_due(memory) - self._clock - (now - self._read_at)
        # Starts that stream in one by one are gathered, so that they do not get a commit each.
        pause = GATHER if self._stream > 1 else 0
        if due_in > 0:
            self._last_rest = now
        elif now - self._last_rest > STREAK and sql.is_sqlite():
            # A writer that finds SQLite locked does not queue, but tries again later. It needs gaps.
            pause = max(pause, min(self.lag / 2, STREAK))
        if pause:
            time.sleep(pause)

        now = self._asked_at = time.monotonic()
        self.polling = now >= self._next_poll
        if self.polling:
            self._next_poll = now + POLL
            return 0
        seconds = min(self._next_poll - now, due_in - pause)
        if offers_out:
            return min(seconds, max(GLANCE, min((now - self._last_news) / 2, SLOWEST_GLANCE)))
        return seconds

    def note(self, snapshot: Snapshot, news: bool) -> None:
        self._read_at, self._clock = time.monotonic(), snapshot.now
        at_once = self._read_at - self._asked_at < AT_ONCE
        self._stream = self._stream + 1 if at_once and "inbox" in snapshot.bell else 0
        if news:
            self._last_news = self._read_at

    @property
    def lag(self) -> float:
        """Seconds since the last look."""
        return time.monotonic() - self._read_at
