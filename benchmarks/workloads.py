"""The five workloads. Each is timed from the first submit until the engine reports the last completion."""

import random
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple, Protocol

from benchmarks import book

SLOTS, NAP_SLOTS = 4, 2
PROCESSES, STEPS, ITEMS, CHAIN, NAPS, NAP = 1000, 3, 5000, 100, 200, 0.05
JOIN = -1  # The group of the step that follows the loop.


class Engine(Protocol):
    """Each method submits, and returns when all has ended. Steps are `book.step(group, position)`."""

    def processes(self, count: int) -> None: ...
    def processes_singly(self, count: int) -> None: ...
    def loop(self, items: int) -> None: ...
    def chain(self) -> None: ...
    def naps(self, count: int) -> None: ...
    def single(self) -> None: ...


def _timed(
    run: Callable[[], None], expected: set[tuple[int, int]], limit: int
) -> tuple[float, list[book.Entry]]:
    book.take()
    began = time.monotonic()
    run()
    seconds = time.monotonic() - began
    entries = book.take()
    book.check(entries, expected, limit)
    return seconds, entries


def processes(engine: Engine, singly: bool = False) -> float:
    submit = engine.processes_singly if singly else engine.processes
    submit(50)
    expected = {(group, position) for group in range(PROCESSES) for position in range(STEPS)}
    return len(expected) / _timed(lambda: submit(PROCESSES), expected, SLOTS)[0]


def loop(engine: Engine) -> float:
    engine.loop(50)
    expected = {(group, 0) for group in range(JOIN, ITEMS)}
    seconds, entries = _timed(lambda: engine.loop(ITEMS), expected, SLOTS)
    if max(entries, key=lambda entry: entry.start).group != JOIN:
        raise SystemExit("The join began before the loop's last item.")
    return len(expected) / seconds


def chain(engine: Engine) -> float:
    engine.chain()
    expected = {(0, position) for position in range(CHAIN)}
    return statistics.median(_timed(engine.chain, expected, 1)[0] for _ in range(5)) / CHAIN * 1000


def naps(engine: Engine) -> float:
    engine.naps(4)
    seconds, _ = _timed(lambda: engine.naps(NAPS), {(group, 0) for group in range(NAPS)}, NAP_SLOTS)
    return (seconds / (NAPS * NAP / NAP_SLOTS) - 1) * 100


def idle(engine: Engine) -> float:
    engine.single()
    waits = []
    for _ in range(25):
        time.sleep(random.uniform(0.1, 0.2))  # At random, so as not to fall in step with anybody's polling.
        book.take()
        submitted = time.monotonic()
        engine.single()
        entries = book.take()
        book.check(entries, {(0, 0)}, 1)
        waits.append(entries[0].start - submitted)
    return statistics.median(waits) * 1000


class Workload(NamedTuple):
    title: str
    unit: str
    measure: Callable[[Engine], float]
    more_is_better: bool = False


WORKLOADS = {
    "processes": Workload("1,000 processes of 3 steps", "steps/s", processes, True),
    "singly": Workload(
        "The same, submitted one by one", "steps/s", lambda e: processes(e, singly=True), True
    ),
    "loop": Workload("A 5,000-item loop, then a join", "steps/s", loop, True),
    "chain": Workload("One chain of 100 steps", "ms a step", chain),
    "naps": Workload("200 sleeps of 50 ms on 2 slots", "% over the ideal", naps),
    "idle": Workload("Idle engine, submit to start", "ms", idle),
}
