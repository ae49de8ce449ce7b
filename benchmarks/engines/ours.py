"""Sluiceway, under `up` with its default settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sluiceway
from benchmarks.site import in_a_row, site, step
from benchmarks.workloads import CHAIN, JOIN, NAP, NAP_SLOTS, SLOTS, STEPS


def finish(processes: Any) -> None:
    if failed := [process.pk for process in sluiceway.wait(processes, 600) if process.state != "succeeded"]:
        raise SystemExit(f"These processes did not succeed: {failed[:10]}.")


class Sluiceway:
    def processes(self, count: int) -> None:
        finish(sluiceway.start_many("steps", [{"n": n} for n in range(count)]))

    def processes_singly(self, count: int) -> None:
        finish([sluiceway.start("steps", {"n": n}) for n in range(count)])

    def loop(self, items: int) -> None:
        finish([sluiceway.start("loop", {"items": list(range(items))})])

    def chain(self) -> None:
        finish([sluiceway.start("chain")])

    def naps(self, count: int) -> None:
        finish([sluiceway.start("naps", {"items": list(range(count))})])

    def single(self) -> None:
        finish([sluiceway.start("single")])


@contextmanager
def engine(postgres: bool) -> Iterator[Sluiceway]:
    each = {"for_each": "{{ input.items }}"}
    with site(postgres) as up:
        up.queue("steps", SLOTS)
        up.queue("naps", NAP_SLOTS)
        up.deploy("steps", *in_a_row(*(step("{{ input.n }}", n) for n in range(STEPS))), queue="steps")
        up.deploy("loop", *in_a_row(step("{{ item }}", 0) | each, step(JOIN, 0)), queue="steps")
        up.deploy("chain", *in_a_row(*(step(0, n) for n in range(CHAIN))), queue="steps")
        up.deploy("naps", *in_a_row(step("{{ item }}", 0, seconds=NAP) | each), queue="naps")
        up.deploy("single", *in_a_row(step(0, 0)), queue="steps")
        yield Sluiceway()
