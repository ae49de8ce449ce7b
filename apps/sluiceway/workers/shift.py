"""A worker's RQ job: it takes actions from its queue type's ready set until that has stayed empty."""

import logging
import os
import time
from contextlib import suppress

from redis import RedisError

from sluiceway.broker.messages import Job, Report, Result, Verdict
from sluiceway.broker.taking import Claim, Nothing, Taken, Taker
from sluiceway.workers.execution import execute
from sluiceway.workers.slate import Slate

logger = logging.getLogger(__name__)

LINGER = 10.0  # Seconds. An action that comes within them does not pay for a new shift.
PAUSE = 0.05
RETURNED = Result(Verdict.RETURNED)


def work() -> None:
    try:
        Shift.of_this_worker.work()
    except Exception:
        # Its supervisor knows how to account for a dead worker, but not for a confused one.
        logger.exception("A worker's shift failed.")
        os._exit(1)


class Shift:
    of_this_worker: "Shift"

    def __init__(self, queue_id: int, slate: Slate, one_off: bool) -> None:
        self.slate, self.one_off = slate, one_off
        self.taker = Taker(queue_id, slate.worker)
        self.claim = Claim.URGENT if one_off else Claim.ANY
        self.sequence = 1
        self.generation = 0  # Of the last answer.
        self.mark: tuple[int, int] | None = None  # A generation, and the report that covers all its results.

    def work(self) -> None:
        self._begin()
        answer, idle_since = self._take(self.claim), time.monotonic()
        while True:
            if isinstance(answer, Taken):
                answer, idle_since = self._run(answer), time.monotonic()
                continue
            self._note_commits(answer)
            idle = time.monotonic() - idle_since > LINGER
            if self.one_off:
                if idle or self.sequence > 1 or self.slate.retire:
                    return
                time.sleep(PAUSE)
            elif self.slate.retire or answer.status == "unseated":
                with suppress(RedisError):
                    self.taker.duty("abandon")
                time.sleep(0 if self.slate.retire else 10 * PAUSE)  # Another worker gets the next shift.
                return
            elif idle and not self.slate.has_results:
                with suppress(RedisError):
                    if self.taker.duty("end"):
                        return
            answer = self._take(self.claim, wait=not self.one_off)

    def _run(self, taken: Taken) -> Taken | Nothing:
        slate, job, began = self.slate, Job.unpack(taken.offer.job), time.monotonic()
        slate.begin(job, self.sequence, taken.started_at, began)
        # Written first, then checked: either the supervisor has declared this action in the new
        # generation, or it is seen here that the action came from an old one, and it is not run.
        result = execute(job) if slate.generation == self.generation else RETURNED
        seconds = time.monotonic() - began
        report = Report(job.action_id, job.ticket, slate.worker, taken.started_at, seconds, result).pack()
        full = slate.finish(report)
        self.sequence, self.mark = self.sequence + 1, None
        answer = self._take(Claim.NONE if full or self.one_off else self.claim, report, taken.offer.guard)
        while full and isinstance(answer, Nothing) and not slate.retire:
            self._note_commits(answer)
            full = slate.has_results
            time.sleep(0.001 + min(time.monotonic() - began - seconds, 1) / 10 if full else 0)
            answer = self._take(Claim.NONE if full else self.claim)
        return answer

    def _take(
        self, claim: Claim, report: bytes = b"", guard: str = "", wait: bool = False
    ) -> Taken | Nothing:
        """Repeat the take until it has had its effect. One that retires leaves that to its supervisor."""
        while True:
            self.generation, retire = self.slate.generation, self.slate.retire
            with suppress(RedisError):
                answer = self.taker.take(
                    self.generation,
                    self.sequence,
                    Claim.NONE if retire else claim,
                    report,
                    guard,
                    wait and not retire,
                )
                if isinstance(answer, Taken) or answer.status != "closed":
                    return answer
            if retire:
                return Nothing("closed")
            time.sleep(PAUSE)
            self._begin()
            wait = False

    def _begin(self) -> None:
        if not self.one_off:
            with suppress(RedisError):
                self.taker.duty("begin")

    def _note_commits(self, answer: Nothing) -> None:
        if self.slate.has_results and answer.status != "closed":
            if self.mark is None or self.mark[0] != self.generation:
                self.mark = self.generation, answer.reported
            if answer.committed >= self.mark[1]:
                self.slate.wipe_results()
