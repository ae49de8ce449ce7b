"""One worker, as its supervisor sees it: from its fork until its last result is committed."""

import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from sluiceway.broker.messages import Report, Result, Verdict
from sluiceway.broker.supervising import Declaration
from sluiceway.workers import tree
from sluiceway.workers.keepers import Keeper
from sluiceway.workers.slate import Slate

EXIT_SECONDS = 3  # For an idle worker that has been asked to leave.


class Seat:
    def __init__(self, pk: int, queue_id: int, name: str, keeper: Keeper) -> None:
        self.id, self.queue_id, self.keeper = pk, queue_id, keeper
        self.slate = Slate.create(name)
        self.process: psutil.Process | None = None
        self.born = time.monotonic()
        self.closed = False  # Redis has been told that it may take no more.
        self.dismissed_at: float | None = None
        self.cause: Result | None = None  # Why it was killed, so that a kill is never taken for a crash.
        self.dead = False
        self.released_at: int | None = None  # The report that covers its results, in the present generation.

    def kill(self, cause: Result, only_if: Callable[[Report | None], bool] = lambda _: True) -> None:
        """`only_if` is asked about what the worker runs while it is frozen, so it cannot have moved on."""
        if self.process is None or self.cause or self.dead:
            return
        with tree.frozen(self.process), suppress(psutil.NoSuchProcess):
            if only_if(self.slate.running()):
                self.cause = cause
                self.process.kill()

    def dismiss_if_idle(self) -> None:
        """Once its seat is closed. A worker between shifts looks at nothing but RQ, so it needs a signal."""
        if self.process is None or not self.closed or self.slate.glimpse():
            return
        if self.dismissed_at is None:
            self.dismissed_at = time.monotonic()
            with suppress(psutil.NoSuchProcess):
                self.process.terminate()
        elif time.monotonic() - self.dismissed_at > EXIT_SECONDS:
            self.kill(Result(Verdict.LOST), only_if=lambda running: running is None)

    def bury(self, how: str) -> Report | None:
        """Its whole tree is dead. Returns the attempt that died with it."""
        self.dead, self.process = True, None
        attempt = self.slate.running()
        if attempt:
            result = self.cause or Result(Verdict.LOST, error=f"Its worker {how}.")
            self.slate.finish(attempt._replace(result=result).pack())
        return attempt

    def declare(self, generation: int) -> Declaration:
        """Move the worker to a new generation, and say what it holds as of that moment."""
        slate, self.released_at = self.slate, None
        with tree.frozen(self.process):
            slate.generation = generation
            return Declaration(slate.worker, self.queue_id, slate.running(), slate.sequence, slate.results())

    def megabytes(self) -> float:
        with suppress(psutil.NoSuchProcess):
            return self.process.memory_info().rss / 2**20 if self.process else 0
        return 0
