"""Throughput and memory as the tables grow, and the cost of doing nothing."""

import statistics
import time

import psutil

import sluiceway
from benchmarks.site import Site, in_a_row
from benchmarks.wide.timing import EACH, ECHO, processes_per_second, seconds, show
from sluiceway import sql
from sluiceway.operations import exports
from sluiceway.operations.access import Actor
from sluiceway.processes.models import Action, Process
from tests.harness import wait_until

IDLE_SECONDS = 15
LINGER = 11  # Until the workers have ended their shifts.


def _cpu_seconds() -> float:
    """Of `up` with all its parts, and of the servers."""
    return sum(sum(process.cpu_times()[:2]) for process in psutil.Process().children(recursive=True))


def _megabytes(process: psutil.Process, which: str) -> float:
    with open(f"/proc/{process.pid}/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(which)) / 1024


def measure(up: Site) -> None:
    up.deploy("steps", *in_a_row(ECHO, ECHO, ECHO), queue="steps")
    processes_per_second("steps", 50)
    time.sleep(LINGER)
    before = _cpu_seconds()
    time.sleep(IDLE_SECONDS)
    show("idle, with 6 workers", f"{(_cpu_seconds() - before) / IDLE_SECONDS:.1%} of a core")
    show("a process of 3 steps after that", f"{1000 / processes_per_second('steps', 1):.1f} ms")

    def throughput(title: str, count: int = 1000, times: int = 5) -> None:
        rate = 3 * statistics.median(processes_per_second("steps", count) for _ in range(times))
        show(title, f"{rate:,.0f}/s")

    throughput("1,000 processes of 3 steps")
    throughput("10,000 processes of 3 steps", 10_000, 1)

    backlog = up.queue("backlog", 0)
    up.deploy("backlog", *in_a_row(ECHO | EACH | {"queue": "backlog"}))
    sluiceway.start_many("backlog", [{"items": list(range(10_000))}] * 100)
    wait_until(lambda: Process.objects.filter(expanding=True).exists())
    wait_until(lambda: time.sleep(1) or not Process.objects.filter(expanding=True).exists(), 900)
    waiting = Action.objects.filter(state="waiting", queue_type=backlog)
    throughput(f"1,000 processes beside {waiting.count():,} waiting actions")

    # Running them would take minutes and show nothing new; what matters is that the rows are there.
    finished = waiting.update(state="succeeded", finished_at="2027-01-01T00:00Z")
    if not sql.is_sqlite():
        sql.fetch("VACUUM ANALYZE")
    throughput(f"1,000 processes beside {finished:,} finished actions")
    show("the dispatcher's memory at its peak", f"{_megabytes(up.dispatcher(), 'VmHWM'):,.0f} MB")

    me, sizes = psutil.Process(), []
    half = Action.objects.filter(pk__lte=500_000)
    took = seconds(
        lambda: sizes.extend(_megabytes(me, "VmRSS") for _ in exports.actions(Actor.system(), half))
    )
    show(
        f"export of {half.count():,} actions; growth in memory",
        f"{took:.1f} s; {max(sizes) - sizes[0]:.0f} MB",
    )
