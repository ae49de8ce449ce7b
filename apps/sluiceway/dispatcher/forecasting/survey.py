"""Reads the backlog at a size that can be simulated while somebody waits for a page.

A longer one is sampled: a loop is cut into a few jobs of many items each, and of a run of like processes
one stands for all. Beyond that it is cut off.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice, pairwise
from random import Random
from typing import Any

from sluiceway.dispatcher.forecasting import history, live
from sluiceway.dispatcher.forecasting.courses import Courses, Spent
from sluiceway.dispatcher.records import Run
from sluiceway.lanes import Lane
from sluiceway.policy.forecast.backlog import Backlog, Course
from sluiceway.policy.settings import Settings
from sluiceway.processes.models import RecentStart
from sluiceway.states import LIVE_PROCESS, Sleep

FEWEST_PIECES = 24
FEWEST_SAMPLES = 24  # Of like processes, so that they can still fill the slots.
MOST_STARTS = 10_000


class Basis(StrEnum):
    WHOLE = "whole"  # Every action was simulated.
    SAMPLE = "sample"
    PART = "part"  # Only the oldest work was, so every time is the earliest that may be hoped for.


@dataclass(frozen=True)
class Survey:
    backlog: Backlog
    basis: Basis
    stand_ins: dict[int, int]  # For each process that was read, the one that is simulated in its name.
    newest: int  # The highest id that was read.
    size: int  # Processes read and jobs made: what it cost.


def survey(settings: Settings, now: float, jobs: int) -> Survey:
    """`jobs` is the number aimed at. The backlog has at most half as many again."""
    rows, complete = live.processes()
    rows = [row for row in rows if Lane.parse(row[3]).workflow_id in settings.workflows]
    if not rows:
        return Survey(Backlog(settings, now, []), Basis.WHOLE, {}, 0, 0)
    oldest_live = {Lane.parse(row[3]).workflow_id: row[0] for row in sorted(rows, reverse=True)}
    courses, running = Courses(settings, now, oldest_live), live.running()
    courses.estimates.load(set(oldest_live))

    busy = {process_id for process_id, _ in running}
    groups: dict[Any, list[int]] = defaultdict(list)
    for row in rows:
        if row[1] is None:
            groups[row[0] if row[0] in busy else row[2:]].append(row[0])
    cohorts = dict(_cohorts(courses, list(islice(groups.values(), jobs)), jobs))
    runs = _read(courses, list(cohorts), {row[1]: row[0] for row in rows if row[1]}, running)

    courses.room, built = jobs * 3 // 2, list[Course]()
    with suppress(Spent):
        for run in sorted(runs, key=lambda run: run.id):
            built.append(courses.course(run, len(cohorts[run.id])))
    stand_ins = {pk: course.id for course in built for pk in cohorts[course.id]}
    if not complete or len(groups) > jobs or courses.room < 0:
        basis = Basis.PART
    else:
        basis = Basis.SAMPLE if courses.cut or len(stand_ins) > len(built) else Basis.WHOLE
    overhead = {pk: history.overhead(pk) for pk in courses.queue_ids}
    backlog = Backlog(settings, now, built, _starts(settings, now), overhead)
    return Survey(
        backlog, basis, stand_ins, max(row[0] for row in rows), len(rows) + jobs * 3 // 2 - courses.room
    )


def _cohorts(courses: Courses, groups: list[list[int]], jobs: int) -> Iterator[tuple[int, list[int]]]:
    """Each process to simulate, with those that it stands for. It also settles how finely loops are cut."""
    sizes = {run.id: list(courses.sizes(run)) for run in live.runs([group[0] for group in groups])}
    groups = [group for group in groups if group[0] in sizes]

    def cost(group: list[int]) -> int:
        return max(1, sum(min(size, courses.pieces) * each for size, each in sizes[group[0]]))

    courses.pieces = jobs
    while courses.pieces > FEWEST_PIECES and sum(len(group) * cost(group) for group in groups) > jobs:
        courses.pieces = max(FEWEST_PIECES, courses.pieces // 2)
    chance = Random(0)  # A fixed place in each cohort would fall in step with a pattern in the inputs.
    for done, group in enumerate(sorted(groups, key=lambda group: len(group) * cost(group))):
        kept = min(len(group), max(FEWEST_SAMPLES, jobs // (len(groups) - done) // cost(group)))
        jobs -= kept * cost(group)
        for start, end in pairwise(len(group) * edge // kept for edge in range(kept + 1)):
            yield group[chance.randrange(start, end)], group[start:end]


def _read(courses: Courses, ids: list[int], child_of: dict[int, int], running: live.Rows) -> list[Run]:
    """Read these processes and their actions, then the children that those wait for, and so on down."""
    runs = [run for run in live.runs(ids) if run.state in LIVE_PROCESS]
    waiting = live.waiting(runs, courses.pieces)
    for name in {(run.id, step) for run in runs for step in run.tallies}:
        courses.rows[name] = running.get(name, []) + waiting.get(name, [])
    callers = [row.id for rows in waiting.values() for row in rows if row.sleep == Sleep.CHILD]
    if children := [child_of[pk] for pk in callers if pk in child_of]:
        for child in _read(courses, children, child_of, running):
            courses.children[child.parent_action_id or 0] = child
    return runs


def _starts(settings: Settings, now: float) -> dict[int, list[float]]:
    starts: dict[int, list[float]] = defaultdict(list)
    if periods := {pk: rules.rate[1] for pk, rules in settings.queues.items() if rules.rate}:
        recent = RecentStart.objects.filter(queue_type__in=periods, at__gt=now - max(periods.values()))
        for pk, at in recent.values_list("queue_type", "at")[:MOST_STARTS]:
            starts[pk].append(at)
    return starts
