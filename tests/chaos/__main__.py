"""Runs many actions under a storm of faults, on servers of its own, and judges by the actions' records."""

import argparse
import os
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import django

EXAMPLES = 3
PROMISES = ("lost", "repeated", "over a limit", "out of order", "undone", "stuck", "SQL disagrees", "crashed")


def positive(text):
    if int(text) < 1:
        raise ValueError
    return int(text)


def parse():
    parser = argparse.ArgumentParser("scripts/chaos", description=__doc__)
    option = parser.add_argument
    option("--seed", type=int, default=1, help="fixes the work and the order of the faults (default: 1)")
    option("--actions", type=positive, default=100_000, help="at least this many (default: 100000)")
    option("--faults", type=positive, default=220, help="(default: 220)")
    option("--database", choices=["postgres", "sqlite"], default="postgres", help="(default: postgres)")
    option("--without", choices=["limit", "generation"], help="remove this check from a copy of the take")
    return parser.parse_args()


def enter_sandbox(options):
    for name in [name for name in os.environ if name.startswith("SLUICEWAY_TEST_")]:
        del os.environ[name]  # Or a run that a test has started would join that test's sandbox.
    os.environ.update(SLUICEWAY_TEST_DATABASE=options.database, DJANGO_SETTINGS_MODULE="tests.settings")

    from tests.chaos import mutants
    from tests.harness import sandbox

    sandbox.enter()
    os.environ["SLUICEWAY_MODULES"] = "tests.chaos.tasks"
    if options.without:
        sys.path.insert(0, str(mutants.copy_without(options.without, sandbox.folder())))
        os.environ["PYTHONPATH"] = os.pathsep.join([sys.path[0], os.environ["PYTHONPATH"]])
    django.setup()


def listing(counts):
    return (
        ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in sorted(counts.items())) or "none"
    )


def report(storm, judge, seconds):
    faults, operator = storm.faults, storm.operator
    print(f"{operator.actions_started:,} actions in {len(operator.started):,} processes, in {seconds:.0f} s")
    print(f"{faults.struck.total()} faults, {faults.overlapping} of them before another's repair")
    print(f"  {listing(faults.struck)}")
    print(f"{len(storm.book.runs):,} runs, {sum(not run.ended for run in storm.book.runs)} of them cut short")
    print(f"Interrupted, and seen to: {listing(Counter(decision.verb for decision in operator.decisions))}")
    print(f"  {judge.unbegun} of them had not begun")
    print(f"Rightly repeated: {listing(judge.repeats)}")
    for promise in PROMISES:
        problems = judge.problems.get(promise, [])
        print(f"{promise}: {len(problems):,}", *problems[:EXAMPLES], sep="\n  ")


def main():
    options = parse()
    enter_sandbox(options)
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    from rich.console import Console
    from rich.progress import Progress

    from tests.chaos.storm import Storm

    logs = Path(tempfile.mkdtemp(prefix="sluiceway-chaos-"))
    mutation = f", without the {options.without} check" if options.without else ""
    print(f"Seed {options.seed} on {options.database}{mutation}. Logs: {logs}", flush=True)
    with Storm(options.seed, options.actions, options.faults, logs) as storm:
        storm.set_up()
        began = time.monotonic()
        with Progress(console=Console(stderr=True), transient=True, refresh_per_second=1) as bar:
            line = bar.add_task("", total=options.actions)
            unsettled = storm.blow(
                lambda runs, faults: bar.update(line, completed=runs, description=f"{faults} faults")
            )
        seconds = time.monotonic() - began
        judge = storm.judge(unsettled)
    report(storm, judge, seconds)
    if judge.problems:
        sys.exit("Failed. The logs are kept.")
    shutil.rmtree(logs)
    print("Passed.")


main()
