"""DBOS on PostgreSQL, with a queue that it polls every 5 ms. It is the peer for the idle start alone."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from dbos import DBOS

from benchmarks import book, servers
from benchmarks.workloads import SLOTS


@DBOS.step()
def step() -> None:
    book.step(0, 0)


@DBOS.workflow()
def one_step() -> None:
    step()


class WithDbos:
    def __init__(self) -> None:
        self.queue = DBOS.register_queue("steps", worker_concurrency=SLOTS, polling_interval_sec=0.005)

    def single(self) -> None:
        self.queue.enqueue(one_step).get_result(polling_interval_sec=0.02)


@contextmanager
def engine() -> Iterator[WithDbos]:
    with servers.scratch(postgres=True):
        url = f"postgresql://sluiceway@/postgres?host={os.environ['BENCHMARK_FOLDER']}/postgres"
        DBOS(config={"name": "benchmark", "system_database_url": url, "log_level": "ERROR"})
        DBOS.launch()
        try:
            yield WithDbos()
        finally:
            DBOS.destroy()
