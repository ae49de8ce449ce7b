"""Celery on Redis: prefork, `acks_late`, a prefetch multiplier of 64, hiredis, and stored results."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from celery import Celery, chain, chord, group
from celery.result import ResultSet

from benchmarks import book, servers
from benchmarks.workloads import CHAIN, JOIN, NAP, NAP_SLOTS, SLOTS, STEPS

app = Celery("benchmark")
app.conf.update(task_acks_late=True, worker_prefetch_multiplier=64, task_default_queue="steps")
step = app.task(name="step")(book.step)
POLL = 0.001  # Where Celery polls for a result, its default of half a second would be unfair to it.
LAST_ONLY = {"interval": POLL, "follow_parents": False}  # Or it would fetch every earlier result too.


class WithCelery:
    def processes(self, count: int) -> None:
        """It has no bulk submit for chains, but one producer can serve them all."""
        with app.producer_or_acquire() as producer:
            results = [self._steps(n, STEPS).apply_async(producer=producer) for n in range(count)]
        ResultSet(results).join_native(interval=POLL)

    def processes_singly(self, count: int) -> None:
        ResultSet([self._steps(n, STEPS).delay() for n in range(count)]).join_native(interval=POLL)

    def loop(self, items: int) -> None:
        chord([step.si(n, 0) for n in range(items)], step.si(JOIN, 0)).delay().get(**LAST_ONLY)

    def chain(self) -> None:
        self._steps(0, CHAIN).delay().get(**LAST_ONLY)

    def naps(self, count: int) -> None:
        group(step.si(n, 0, NAP).set(queue="naps") for n in range(count)).delay().get(interval=POLL)

    def single(self) -> None:
        step.delay(0, 0).get(interval=POLL)

    @staticmethod
    def _steps(number: int, length: int) -> chain:
        return chain(*(step.si(number, position) for position in range(length)))


@contextmanager
def engine() -> Iterator[WithCelery]:
    with servers.scratch(postgres=False) as folder:
        url = os.environ["REDIS_URL"].replace("unix://", "redis+socket://")
        os.environ.update(CELERY_BROKER_URL=url, CELERY_RESULT_BACKEND=url, C_FORCE_ROOT="1")
        del os.environ["DJANGO_SETTINGS_MODULE"]  # Or Celery would look after Django around every task.

        def worker(queue: str, slots: int) -> list[str]:
            quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
            options = ["-Q", queue, "-c", str(slots), "-n", queue, *quiet]
            return [sys.executable, "-u", "-m", "celery", "-A", __name__, "worker", *options]

        with (
            servers.running(worker("steps", SLOTS), folder / "steps.log", "[queues]"),
            servers.running(worker("naps", NAP_SLOTS), folder / "naps.log", "[queues]"),
        ):
            WithCelery().naps(1)
            yield WithCelery()
