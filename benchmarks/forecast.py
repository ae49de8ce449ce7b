"""Forecast against reality, on three backlogs that are made from a seed.

python -m benchmarks.forecast --seed 7
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random, randrange
from statistics import median
from typing import Any

from benchmarks.site import Site, site
from tests.harness import wait_until

GOAL = 0.10
SECONDS = 12  # About how long each backlog lasts.


@dataclass
class Backlog:
    workflow: str
    count: int
    input: Callable[[], dict[str, Any]]
    engine: dict[str, Any] = field(default_factory=dict)
    warm_up: int = 30  # Processes that run first. They are all the history that the forecast has.


def nap(name: str, queue: str, seconds: str, *after: str, **more: Any) -> dict[str, Any]:
    call = {"call": "benchmarks.tasks.step", "with": {"group": 0, "position": 0, "seconds": seconds}}
    return {"name": name, "queue": queue, "after": list(after), **call, **more}


def about(chance: Random, seconds: float) -> float:
    """Runtimes vary by up to a fifth, which the forecast is not told."""
    return round(seconds * chance.uniform(0.8, 1.2), 4)


def pipeline(place: Site, chance: Random) -> Backlog:
    """Many short chains through two queue types, under a process limit."""
    workers = {"front": chance.randint(2, 3), "back": chance.randint(1, 2)}
    for name, count in workers.items():
        place.queue(name, count, execution_priority=chance.choice(["oldest_action", "oldest_process"]))
    steps = [(chance.choice(list(workers)), chance.uniform(0.02, 0.08)) for _ in range(chance.randint(3, 5))]
    place.deploy(
        "pipeline",
        *(
            nap(f"s{n}", queue, f"{{{{ input.naps[{n}] }}}}", *[f"s{n - 1}"][:n])
            for n, (queue, _) in enumerate(steps)
        ),
    )
    limit = chance.randint(3, 10)
    work = [sum(seconds for queue, seconds in steps if queue == name) / workers[name] for name in workers]
    each = max(*work, sum(seconds for _, seconds in steps) / limit)
    return Backlog(
        "pipeline",
        round(SECONDS / each),
        lambda: {"naps": [about(chance, seconds) for _, seconds in steps]},
        {"process_limit": limit},
    )


def fan_out(place: Site, chance: Random) -> Backlog:
    """Loops whose size only a step's output tells, each joined by a child."""
    workers, items, seconds = chance.randint(3, 4), chance.randint(15, 40), chance.uniform(0.02, 0.06)
    place.queue("wide", workers)
    place.queue("lock", 1, exclusive=True)
    place.deploy("posting", nap("post", "lock", "{{ input.seconds }}"))
    place.deploy(
        "fan-out",
        {
            "name": "list",
            "queue": "wide",
            "call": "benchmarks.tasks.echo",
            "with": {"value": "{{ input.naps }}"},
        },
        nap("each", "wide", "{{ item }}", "list", for_each="{{ outputs.list }}"),
        {"name": "join", "after": ["each"], "workflow": "posting", "with": {"seconds": "{{ input.post }}"}},
        max_processes=chance.randint(2, 4),
    )
    post = chance.uniform(0.2, 0.6) * items * seconds / workers

    def given() -> dict[str, Any]:
        naps = [about(chance, seconds) for _ in range(round(items * chance.uniform(0.9, 1.1)))]
        return {"naps": naps, "post": about(chance, post)}

    return Backlog("fan-out", round(SECONDS * workers / (items * seconds)), given, warm_up=6)


def throttled(place: Site, chance: Random) -> Backlog:
    """A rate limit, a limit per key, a delay and a step that only some take."""
    rate, shops = chance.randint(6, 14), chance.randint(2, 4)
    place.queue("carrier", 2, rate_limit=f"{rate}/1s")
    place.queue("shops", 2, max_per_key=1, execution_priority="fair")
    place.deploy(
        "throttled",
        nap("book", "shops", "{{ input.book }}", key="{{ input.shop }}"),
        {"name": "rest", "after": ["book"], "delay": f"{chance.randint(300, 1500)}ms"},
        nap("label", "carrier", "{{ input.label }}", "rest"),
        nap("insure", "carrier", "{{ input.label }}", "rest", when="{{ input.shop != 0 }}"),
    )
    book, label = chance.uniform(0.8, 3) / rate, chance.uniform(0.02, 0.08)
    each = max((2 - 1 / shops) / rate, book / 2)
    return Backlog(
        "throttled",
        round(SECONDS / each),
        lambda: {"shop": chance.randrange(shops), "book": about(chance, book), "label": about(chance, label)},
    )


def measure(backlog: Backlog) -> bool:
    from django.utils import timezone

    import sluiceway
    from sluiceway.dispatcher.forecasting.prospects import foresee
    from sluiceway.operations import engine
    from sluiceway.operations.access import Actor

    def start(count: int) -> Any:
        return sluiceway.start_many(backlog.workflow, [backlog.input() for _ in range(count)])

    engine.edit(Actor.system(), **{"process_limit": None, **backlog.engine})
    sluiceway.wait(start(backlog.warm_up), timeout=60)
    wait_for_runtimes()
    processes, began = start(backlog.count), timezone.now()
    forecast = foresee()
    finishes = dict(forecast.finishes())
    done = sluiceway.wait(processes, timeout=120)
    if wrong := [process for process in done if process.state != "succeeded" or process.pk not in finishes]:
        raise SystemExit(
            f"{wrong[0]} is {wrong[0].state}, and was forecast as {forecast.process(wrong[0].pk)}."
        )

    expected = (max(finishes[process.pk] for process in done) - began).total_seconds()
    real = (max(process.finished_at for process in done) - began).total_seconds()
    typical = median(abs(finishes[process.pk] - process.finished_at).total_seconds() for process in done)
    error = expected / real - 1
    print(
        f"{backlog.workflow:10} {backlog.count:9} {forecast.basis:>7} {expected:8.2f} s {real:6.2f} s "
        f"{error:+7.1%} {typical:12.2f} s",
        flush=True,
    )
    return abs(error) <= GOAL


def wait_for_runtimes() -> None:
    """The dispatcher writes them down with its chores, in the first tick after those are due."""
    from sluiceway.broker import bell
    from sluiceway.dispatcher.tick import CHORES_EVERY

    time.sleep(CHORES_EVERY)
    rung = time.time()
    bell.ring()
    wait_until(lambda: float(bell.dispatcher_pulse().get("last_tick", 0)) > rung, what="a tick")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=randrange(10**6), help="Default: a new one.")
    parser.add_argument("--postgres", action="store_true", help="On PostgreSQL instead of SQLite.")
    options = parser.parse_args()
    with site(options.postgres) as place:
        from sluiceway.operations import engine
        from sluiceway.operations.access import Actor

        engine.edit(Actor.system(), booked_vcores=128)
        print(f"Seed {options.seed}\nBacklog    Processes   Basis   Forecast     Real   Error   Median miss")
        shapes = (pipeline, fan_out, throttled)
        met = [measure(shape(place, Random(f"{options.seed} {shape.__name__}"))) for shape in shapes]
    if not all(met):
        raise SystemExit(
            f"{met.count(False)} of the forecasts missed the real finish by more than {GOAL:.0%}."
        )


if __name__ == "__main__":
    main()
