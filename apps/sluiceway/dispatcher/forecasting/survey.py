"""Reads the backlog at a size that can be simulated while somebody waits for a page.

A longer one is sampled: a loop is cut into a few jobs of many items each, and of a run of like processes
one stands for all. Beyond that it is cut off.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice, pairwise
from random import Random
from typing import NamedTuple

import orjson

from sluiceway.dispatcher.forecasting import history, live
from sluiceway.dispatcher.forecasting.census import Census, Shape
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
MOST_CHILDREN = 2000


class Basis(StrEnum):
    WHOLE = "whole"  # Every action was simulated.
    SAMPLE = "sample"
    PART = "part"  # Only the oldest work was, so every time is the earliest that may be hoped for.


Kin = tuple[int, str, int, bool, frozenset[str]]  # Version, lane, priority, stopped, transitions decided.


class Group(NamedTuple):
    """Like processes, in the order of their ids."""

    ids: list[int]
    weight: int  # How many each stands for.


@dataclass(frozen=True)
class Survey:
    backlog: Backlog
    basis: Basis = Basis.WHOLE
    # For each process that was read, the one that is simulated in its name.
    stand_ins: dict[int, int] = field(default_factory=dict)
    sampled: dict[Kin, list[int]] = field(
        default_factory=dict
    )  # Those read of a kind that was not read whole.
    newest: int = 0  # The highest id of a live process.
    size: int = 0  # Processes read and jobs made: what it cost.

    def stand_in(self, pk: int, kin: Kin | None) -> int:
        if pk not in self.stand_ins and pk <= self.newest and kin and (ids := self.sampled.get(kin)):
            pk = ids[min(bisect_left(ids, pk), len(ids) - 1)]
        return self.stand_ins.get(pk, pk)


def survey(settings: Settings, now: float, jobs: int) -> Survey:
    """`jobs` is the number aimed at. The backlog has at most half as many again."""
    census = Census()
    if not census.groups:
        return Survey(Backlog(settings, now, []))
    running, groups, sampled = live.running(), list[Group](), dict[Kin, list[int]]()
    busy, oldest_live = {process_id for process_id, _ in running}, dict[int, int]()
    for (columns, weight), ids in islice(census.groups.items(), jobs):
        shape = Shape._make(columns)
        workflow_id = Lane.parse(shape.lane).workflow_id
        if workflow_id in settings.workflows:
            oldest_live[workflow_id] = min(ids[0], oldest_live.get(workflow_id, ids[0]))
            # A running action holds one real slot, so it cannot stand for others.
            alone = busy.intersection(ids) if weight == 1 else set()
            groups += [Group([pk], 1) for pk in alone]
            if others := [pk for pk in ids if pk not in alone]:
                groups.append(Group(others, weight))
            if weight > 1:
                kin = *shape[:3], bool(shape.stopped), frozenset(orjson.loads(shape.steps))
                sampled[kin] = sorted(sampled.get(kin, []) + ids)

    courses = Courses(settings, now, oldest_live)
    courses.estimates.load(set(oldest_live))
    cohorts = dict(_cohorts(courses, groups, jobs))
    runs = _read(courses, list(cohorts), running)
    courses.room, built = jobs * 3 // 2, list[Course]()
    with suppress(Spent):
        for run in sorted(runs, key=lambda run: run.id):
            built.append(courses.course(run, len(cohorts[run.id].ids) * cohorts[run.id].weight))
    stand_ins = {pk: course.id for course in built for pk in cohorts[course.id].ids}
    if not census.covers_all or len(census.groups) > jobs or courses.room < 0:
        basis = Basis.PART
    else:
        basis = Basis.SAMPLE if courses.cut or sampled or len(stand_ins) > len(built) else Basis.WHOLE
    overhead = {pk: history.overhead(pk) for pk in courses.queue_ids}
    backlog = Backlog(settings, now, built, _starts(settings, now), overhead)
    return Survey(
        backlog, basis, stand_ins, sampled, census.newest, census.size + jobs * 3 // 2 - courses.room
    )


def _cohorts(courses: Courses, groups: list[Group], jobs: int) -> Iterator[tuple[int, Group]]:
    """Each process to simulate, with those that it stands for. It also settles how finely loops are cut."""
    sizes = {run.id: list(courses.sizes(run)) for run in live.runs([group.ids[0] for group in groups])}
    groups = [group for group in groups if group.ids[0] in sizes]
    fewest = max(FEWEST_SAMPLES, *(2 * rules.workers for rules in courses.settings.queues.values()))

    def cost_of_one(group: Group) -> int:
        return max(1, sum(min(size, courses.pieces) * each for size, each in sizes[group.ids[0]]))

    def cost(group: Group) -> int:
        return len(group.ids) * cost_of_one(group)

    courses.pieces = jobs
    while courses.pieces > FEWEST_PIECES and sum(map(cost, groups)) > jobs:
        courses.pieces = max(FEWEST_PIECES, courses.pieces // 2)
    chance = Random(0)  # A fixed place in each cohort would fall in step with a pattern in the inputs.
    for done, group in enumerate(sorted(groups, key=cost)):
        ids = group.ids
        kept = min(len(ids), max(fewest, jobs // (len(groups) - done) // cost_of_one(group)))
        jobs -= kept * cost_of_one(group)
        for start, end in pairwise(len(ids) * edge // kept for edge in range(kept + 1)):
            yield ids[chance.randrange(start, end)], Group(ids[start:end], group.weight)


def _read(courses: Courses, ids: list[int], running: live.Rows) -> list[Run]:
    """Read these processes and their actions, then the children that those wait for, and so on down."""
    runs = [run for run in live.runs(ids) if run.state in LIVE_PROCESS]
    waiting = live.waiting(runs, courses.pieces)
    for name in {(run.id, step) for run in runs for step in run.tallies}:
        courses.rows[name] = running.get(name, []) + waiting.get(name, [])
    if callers := [row.id for rows in waiting.values() for row in rows if row.sleep == Sleep.CHILD]:
        room = max(0, MOST_CHILDREN - len(courses.children))
        for child in _read(courses, live.children(callers)[:room], running):
            courses.children[child.parent_action_id or 0] = child
    return runs


def _starts(settings: Settings, now: float) -> dict[int, list[float]]:
    starts: dict[int, list[float]] = defaultdict(list)
    if periods := {pk: rules.rate[1] for pk, rules in settings.queues.items() if rules.rate}:
        recent = RecentStart.objects.filter(queue_type__in=periods, at__gt=now - max(periods.values()))
        for pk, at in recent.values_list("queue_type", "at")[:MOST_STARTS]:
            starts[pk].append(at)
    return starts
