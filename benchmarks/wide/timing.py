import statistics
import time
from collections.abc import Callable
from typing import Any

import sluiceway
from benchmarks.engines.ours import finish
from benchmarks.site import Site, in_a_row

ECHO = {"call": "benchmarks.tasks.echo"}
EACH = {"for_each": "{{ input.items }}"}


def show(title: str, figure: str) -> None:
    print(f"  {title:64}{figure}", flush=True)


def seconds(run: Callable[[], object]) -> float:
    began = time.monotonic()
    run()
    return time.monotonic() - began


def median_ms(run: Callable[[], object], times: int = 21) -> str:
    return f"{statistics.median(seconds(run) for _ in range(times)) * 1000:,.1f} ms"


def processes_per_second(workflow: str, count: int, given: Any = None) -> float:
    return count / seconds(lambda: finish(sluiceway.start_many(workflow, [given or {}] * count)))


def items_per_second(workflow: str, count: int) -> float:
    return count / seconds(lambda: finish([sluiceway.start(workflow, {"items": list(range(count))})]))


def loop(up: Site, title: str, transition: dict[str, Any], count: int, queue: str = "steps") -> None:
    """Time one transition alone, and as a loop."""
    up.deploy("loop", *in_a_row(transition | EACH), queue=queue)
    items_per_second("loop", 8)
    one = median_ms(lambda: items_per_second("loop", 1), 9)
    show(f"{title}: one; {count:,}", f"{one}; {items_per_second('loop', count):,.0f}/s")
