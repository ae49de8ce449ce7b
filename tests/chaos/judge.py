"""Holds the actions' own records against the promises, and then SQL against the records."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from tests.chaos.book import Run
from tests.chaos.limits import Limit
from tests.chaos.tasks import total
from tests.chaos.workload import QUEUES, STEPS, Job


class Row(NamedTuple):
    state: str
    attempt: int
    output: int | None


@dataclass
class Evidence:
    jobs: dict[int, Job]  # By process.
    runs: list[Run]
    living: set[int]  # Workers, at the end.
    decisions: list
    results_seen: dict
    limits: dict[str, Limit]
    rows: dict[tuple, Row]  # SQL's current actions, at the end.


class Judge:
    """`problems` has a list for each broken promise."""

    def __init__(self, evidence):
        self.evidence = evidence
        self.problems, self.repeats = defaultdict(list), Counter()
        self.runs, self.decisions, self.last_sign = defaultdict(list), defaultdict(list), {}
        self.unbegun = 0  # Actions that were interrupted for fear that they had begun.
        self.in_order = sorted(evidence.runs, key=lambda run: run.began)
        for run in self.in_order:
            self.runs[run.action].append(run)
            self.last_sign[run.worker] = run.last_seen
        for decision in evidence.decisions:
            self.decisions[decision.action].append(decision)

        expected = {
            (process, name, index)
            for process, job in evidence.jobs.items()
            for name in job.input
            for index in job.indexes(name)
        }
        for action in (self.runs.keys() | evidence.rows.keys()) - expected:
            self.problems["SQL disagrees"].append(f"{action} belongs to no process that was started.")
        for action in expected:
            self._check_outcome(action)
            self._check_repeats(action)
            self._check_order(action)
        self._check_limits()
        self._check_results_seen()

    def _was_lost(self, run, by):
        return run.worker not in self.evidence.living and self.last_sign[run.worker] < by

    def _settled_at(self, action):
        """From when its successors may start, if ever."""
        skips = [decision.at for decision in self.decisions[action] if decision.verb == "skip"]
        ends = [run.last_seen for run in self.runs[action][-1:] if run.ended]
        return next(iter(skips + ends), None)

    def _check_outcome(self, action):
        row, runs = self.evidence.rows.get(action), self.runs[action]
        skipped = any(decision.verb == "skip" for decision in self.decisions[action])
        if self._settled_at(action) is None:
            self.problems["lost"].append(f"{action} never ran to its end, and nobody skipped it: {row}.")
        elif skipped and (not row or row.state != "skipped"):
            self.problems["SQL disagrees"].append(f"{action} was skipped, but SQL has {row}.")
        elif not skipped and row != ("succeeded", runs[-1].attempt, runs[-1].began):
            self.problems["SQL disagrees"].append(f"SQL has {row} for {runs[-1]}.")
        since = 0
        for decision in self.decisions[action]:
            begun = [run for run in runs if since < run.began < decision.at]
            self.unbegun += not begun
            for run in begun:
                if not self._was_lost(run, decision.at):
                    self.problems["lost"].append(f"{run} was interrupted, though its worker lived.")
            since = decision.at

    def _check_repeats(self, action):
        retries = [decision.at for decision in self.decisions[action] if decision.verb == "retry"]
        for earlier, later in pairwise(self.runs[action]):
            if any(earlier.began < at < later.began for at in retries):
                self.repeats["by the operator"] += 1
            elif STEPS[action[1]].retries and self._was_lost(earlier, later.began):
                self.repeats["by `retries`"] += 1
            else:
                self.problems["repeated"].append(f"{earlier} was followed by {later}.")

    def _check_order(self, action):
        process, name, _ = action
        job, rows = self.evidence.jobs[process], self.evidence.rows
        before = [(process, step, index) for step in STEPS[name].after for index in job.indexes(step)]
        if not (before and self.runs[action]):
            return
        first = self.runs[action][0]
        if early := [each for each in before if (self._settled_at(each) or first.began) >= first.began]:
            self.problems["out of order"].append(f"{first} began before {early[0]} had settled.")
        recorded = total([rows[each].output for each in before if each in rows])
        for run in self.runs[action]:
            if run.given != recorded:
                self.problems["undone"].append(f"{run} was given results that SQL no longer has.")

    def _check_limits(self):
        running = defaultdict(list)
        for run in self.in_order:
            process, name, index = run.action
            queue = STEPS[name].queue
            running[queue] = [other for other in running[queue] if other.last_seen > run.began] + [run]
            # The take lies somewhere between the worker's last run and this one.
            limit = self.evidence.limits[queue].highest(run.taken_after, run.began)
            if len(running[queue]) > limit:
                self.problems["over a limit"].append(f'"{queue}" allowed {limit}, and ran {running[queue]}.')
            if most := QUEUES[queue].get("max_per_key"):
                key = queue, self.evidence.jobs[process].key(name, index)
                running[key] = [other for other in running[key] if other.last_seen > run.began] + [run]
                if len(running[key]) > most:
                    self.problems["over a limit"].append(f"{key} allowed {most}, and ran {running[key]}.")

    def _check_results_seen(self):
        for action, (output, at) in self.evidence.results_seen.items():
            row = self.evidence.rows.get(action)
            if not row or row.output != output or any(run.began > at for run in self.runs[action]):
                self.problems["undone"].append(f"{action} had succeeded with {output}, and ended as {row}.")
