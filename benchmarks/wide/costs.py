"""Where the processor's time goes, for each no-op step."""

from collections import Counter

import psutil

from benchmarks.site import Site, in_a_row
from benchmarks.wide.timing import ECHO, processes_per_second, show

PROCESSES = 10_000


def _cpu_seconds(dispatcher: int) -> Counter[str]:
    used = Counter({"the caller": sum(psutil.Process().cpu_times()[:2])})
    for process in psutil.Process().children(recursive=True):
        part = "workers and the rest of up" if "python" in process.name() else process.name()
        used["dispatcher" if process.pid == dispatcher else part] += sum(process.cpu_times()[:2])
    return used


def measure(up: Site) -> None:
    up.deploy("steps", *in_a_row(ECHO, ECHO, ECHO), queue="steps")
    processes_per_second("steps", 50)
    dispatcher = up.dispatcher().pid
    before = _cpu_seconds(dispatcher)
    processes_per_second("steps", PROCESSES)
    for part, seconds in (_cpu_seconds(dispatcher) - before).most_common():
        show(part, f"{seconds / (3 * PROCESSES) * 1e6:.0f} µs a step")
