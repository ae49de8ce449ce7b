"""Times each feature on small and large inputs. Each group gets an installation of its own."""

import argparse
from multiprocessing import get_context

from benchmarks.wide import measure

GROUPS = ["kinds", "controls", "interfaces", "sizes", "growth", "costs"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.wide", description=__doc__)
    parser.add_argument("groups", nargs="*", default=GROUPS, help=f"some of: {', '.join(GROUPS)}")
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    for name in options.groups:
        print(f"\n{name}, on {'PostgreSQL' if options.postgres else 'SQLite'}", flush=True)
        process = get_context("spawn").Process(target=measure, args=(name, options.postgres))
        process.start()
        process.join()
        if process.exitcode:
            raise SystemExit(process.exitcode)
