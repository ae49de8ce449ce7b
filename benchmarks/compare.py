"""Runs the five workloads on Sluiceway and on its peers, in turn, and prints the medians and the ratios."""

import argparse
import os
import platform
import statistics
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from importlib.metadata import version
from multiprocessing import get_context

from benchmarks import servers
from benchmarks.workloads import WORKLOADS

ENGINES = {
    "sqlite": ("ours", {"postgres": False}),
    "postgres": ("ours", {"postgres": True}),
    "celery": ("with_celery", {}),
    "dbos": ("with_dbos", {}),
}
# How many times better than the peer each must be: (workload, ours, peer).
FLOORS = {
    ("processes", "sqlite", "celery"): 5,
    ("processes", "postgres", "celery"): 4,
    ("loop", "sqlite", "celery"): 7,
    ("loop", "postgres", "celery"): 5,
    ("chain", "sqlite", "celery"): 1,
    ("naps", "sqlite", "celery"): 2,
    ("idle", "sqlite", "dbos"): 2.5,
}


def measure(name: str, workloads: list[str]) -> dict[str, float]:
    module, options = ENGINES[name]
    with import_module(f"benchmarks.engines.{module}").engine(**options) as engine:
        return {key: WORKLOADS[key].measure(engine) for key in workloads if name != "dbos" or key == "idle"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    options = parser.parse_args()

    print(
        f"{os.cpu_count()} cores ({platform.machine()}), Python {platform.python_version()}, "
        f"Celery {version('celery')}, DBOS {version('dbos')}; "
        f"an fsync takes {servers.fsync_milliseconds():.2f} ms."
    )
    figures: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
    for run in range(options.runs):
        for name in options.engines:
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh_process:
                result = fresh_process.submit(measure, name, options.workloads).result()
            print(
                f"Run {run + 1}, {name}:", ", ".join(f"{k} {v:,.2f}" for k, v in result.items()), flush=True
            )
            for key, value in result.items():
                figures[key, name].append(value)

    medians = {key: statistics.median(values) for key, values in figures.items()}
    short = False
    for key in options.workloads:
        workload = WORKLOADS[key]
        print(f"\n{workload.title} ({workload.unit})")
        for name in [name for name in options.engines if (key, name) in medians]:
            line = f"  {name:9}{medians[key, name]:10,.2f}"
            for peer in ("celery", "dbos") if ENGINES[name][0] == "ours" else ():
                if (key, peer) in medians:
                    ratio = (medians[key, name] / medians[key, peer]) ** (
                        1 if workload.more_is_better else -1
                    )
                    floor = FLOORS.get((key, name, peer), 0)
                    line += f"   {ratio:5.2f}x {peer}" + (f" (SHORT of {floor}x)" if ratio < floor else "")
                    short |= ratio < floor
            print(line)
    return int(short)


if __name__ == "__main__":
    raise SystemExit(main())
