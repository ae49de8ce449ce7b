"""Three ways of rehearsing, which no rule may tell apart."""

from dataclasses import dataclass
from math import inf
from unittest.mock import patch

from sluiceway.broker.dispatching import RedisBroker
from sluiceway.broker.messages import Result, Verdict
from sluiceway.broker.supervising import HostLink
from sluiceway.broker.taking import Claim, Taken, Taker
from sluiceway.processes.models import Process
from sluiceway.queues.models import QueueType
from sluiceway.testing import Rehearsal

GENERATION = HOST = 1
LONG_LEASE = 1e10


class Plain(Rehearsal):
    """An attempt goes by its process's key, its transition and its index, as in A.pack[2]."""

    def __enter__(self):
        # On a busy machine a tick would leave work to the next at random, and the order would vary.
        self._patches.enter_context(patch("sluiceway.dispatcher.memory.PHASE_SECONDS", inf))
        return super().__enter__()

    def label(self, attempt):
        key = Process.objects.values_list("key", flat=True).get(pk=attempt.job.process_id)
        index = attempt.job.index
        return f"{key + '.' if key else ''}{attempt.transition}{'' if index is None else [index]}"

    @property
    def order(self):
        """All that has started so far."""
        return " ".join(map(self.label, self.started))

    def busy(self):
        """What runs, once the workers have taken all that they may."""
        self.start()
        return " ".join(sorted(map(self.label, self.running)))

    def end(self, label, verdict=None):
        """Let a running attempt end, by itself or with this verdict. Returns what runs then."""
        assert label in self.busy().split()
        attempt = next(attempt for attempt in self.running if self.label(attempt) == label)
        self.finish(attempt, verdict and Result(Verdict(verdict), error=f"It was {verdict}."))
        return self.busy()


class Restarting(Plain):
    """The dispatcher is replaced whenever an attempt ends, the clock moves or an order is given."""

    def tick(self):
        # An offer made by Ignore queue lives in Redis alone, for the moment until a worker takes it.
        if not any(position.startswith("!") for offers in self._offers.values() for position in offers):
            self.restart()
        super().tick()


@dataclass
class _Worker:
    taker: Taker
    sequence: int = 1


class LookingAhead(Plain):
    """The real broker and its scripts. A worker reports and takes on in one call, with no tick between.

    There is always one more idle worker, so that only the take keeps a queue type within its limit.
    """

    look_ahead = 32

    def __enter__(self):
        self._link, self._workers = HostLink(), {}
        self._redis = RedisBroker(epoch=1)
        self._redis.lead(GENERATION, [], anew=True)
        self._link.declare(GENERATION, HOST, [])
        return super().__enter__()

    def __exit__(self, *error):
        self._redis.close()
        self._link.close()
        super().__exit__(*error)

    def run(self):
        while self.start() or self.running:
            while self.running:
                self.finish(self.running[0])

    def restart(self):
        super().restart()
        self._redis.close()
        self._redis = RedisBroker(self._redis.epoch + 1)
        assert self._redis.lead(GENERATION, QueueType.with_deleted.values_list("pk", flat=True), anew=False)

    def _broker(self):
        return self._redis

    def _snapshot(self):
        self._set_clock()
        return self._redis.wait({*self._queue_ids(), *(attempt.queue_id for attempt in self.running)}, 0)

    def _report(self, attempt, report):
        worker = self._workers[attempt.worker]
        worker.sequence += 1
        if report.result.verdict in (Verdict.KILLED, Verdict.LOST, Verdict.TIMED_OUT):
            self._link.release(GENERATION, attempt.worker, attempt.queue_id, report.pack())
            del self._workers[attempt.worker]
        else:
            self._take(worker, report.pack(), attempt.guard)

    def _take_all(self, queue_id):
        while attempt := self._take(self._idle_worker(queue_id)):
            yield attempt

    def _idle_worker(self, queue_id):
        busy = {attempt.worker for attempt in self.running}
        name = next(name for n in range(len(busy) + 1) if (name := f"worker-{queue_id}-{n}") not in busy)
        if name not in self._workers:
            self._link.renew(GENERATION, HOST, [(name, queue_id, LONG_LEASE)])
            self._workers[name] = _Worker(Taker(queue_id, name))
            self._workers[name].taker.link = self._link
        return self._workers[name]

    def _take(self, worker, report=b"", guard=""):
        self._set_clock()
        answer = worker.taker.take(GENERATION, worker.sequence, Claim.ANY, report, guard)
        if isinstance(answer, Taken):
            return self._begin(worker.taker.queue_id, answer.offer, worker.taker.worker)
        assert answer.status == "empty"
        return None

    def _set_clock(self):
        self._link.command("HSET", f"{self._link.prefix}state", "clock", repr(self._now))
