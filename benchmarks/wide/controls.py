"""No-op steps under each of a queue type's controls, and the operators' verbs on large backlogs."""

import time
from datetime import time as clock
from typing import Any

import sluiceway
from benchmarks.engines.ours import finish
from benchmarks.site import Site, in_a_row
from benchmarks.wide.timing import (
    EACH,
    ECHO,
    items_per_second,
    median_ms,
    processes_per_second,
    seconds,
    show,
)
from sluiceway.operations import engine, queue_types, windows
from sluiceway.operations.access import Actor
from sluiceway.processes.models import Order, Process
from sluiceway.queues.models import QueueType
from tests.harness import wait_until

PLAIN = {"execution_priority": "oldest_action", "max_per_key": None, "rate_limit": "", "consider_ert": False}


def measure(up: Site) -> None:
    actor, queue = Actor.system(), QueueType.objects.get(name="steps").pk

    def under(title: str, key: str | None = None, **settings: Any) -> None:
        queue_types.edit(actor, queue, **PLAIN | settings)
        keyed = {"key": key} if key else {}
        up.deploy("steps", *in_a_row(ECHO, ECHO, ECHO), queue="steps")
        up.deploy("loop", *in_a_row(ECHO | EACH | keyed), queue="steps")
        processes_per_second("steps", 20), items_per_second("loop", 20)
        steps, items = 3 * processes_per_second("steps", 500), items_per_second("loop", 3000)
        show(f"{title}: 500 x 3 steps; 3,000 items", f"{steps:,.0f}/s; {items:,.0f}/s")

    under("oldest_action")
    under("oldest_process", execution_priority="oldest_process")
    under("fair, 10 keys", "{{ item % 10 }}", execution_priority="fair")
    under("1 per key, 100 keys", "{{ item % 100 }}", max_per_key=1)
    under("4 per key, 1 key", "same", max_per_key=4)
    under("a rate limit that does not bind", rate_limit="100000/s")
    under("a rate limit of 200/100ms", rate_limit="200/100ms")
    windows.replace(
        actor, queue, [{"opens": clock(h), "closes": clock(h, 30), "max_slots": 4} for h in range(24)]
    )
    under("24 time windows")
    under("24 time windows, Consider ERT", consider_ert=True)
    windows.replace(actor, queue, [])
    queue_types.edit(actor, queue, **PLAIN)

    engine.edit(actor, process_limit=10)
    show("a process limit of 10 over 1,000 processes", f"{3 * processes_per_second('steps', 1000):,.0f}/s")
    queued = sluiceway.start_many("steps", [{}] * 104_000)
    left = Process.objects.filter(pk__range=(queued[0].pk, queued[2999].pk), finished_at=None).count()
    rate = 3 * left / seconds(lambda: finish(queued[:3000]))
    show("a process limit of 10 over 100,000 queued processes", f"{rate:,.0f}/s")
    show(
        "Stop queue and Start queue",
        median_ms(lambda: (sluiceway.stop_queue("steps"), sluiceway.start_queue("steps")), 5),
    )
    _cleanup(actor)


def _cleanup(actor: Actor) -> None:
    busy = sluiceway.start("loop", {"items": list(range(100_000))}, priority="real_time")
    done = busy.actions.filter(state="succeeded")
    before, began = wait_until(done.count), time.monotonic()
    order = Order.objects.filter(pk=engine.cleanup(actor).pk)
    wait_until(lambda: not order.filter(state="pending").exists(), 120)
    took, meanwhile = time.monotonic() - began, done.count() - before
    removed = Process.objects.filter(state="removed").count()
    show(f"Cleanup Now of {removed:,} processes; steps that ran meanwhile", f"{took:.1f} s; {meanwhile:,}")
    sluiceway.cancel(busy)
