"""What recent work says about the work to come."""

from collections import defaultdict
from contextlib import suppress
from statistics import fmean, median, mode
from typing import NamedTuple

import orjson

from sluiceway import sql
from sluiceway.dispatcher.reads import ACTIONS, PROCESSES
from sluiceway.policy.estimates import SAMPLES
from sluiceway.processes.tally import Tally, unpack

# Seconds between two actions on one worker: when none was measured, and the most that is the engine's doing.
USUAL_OVERHEAD, MOST_OVERHEAD = 0.002, 0.1
HANDOVERS = 100


class Past(NamedTuple):
    """What a transition's recent successful actions had in common."""

    queue_id: int
    attempts: float
    seconds: float


class History:
    """A workflow's processes on either side of its oldest live one. The newest may all be queued."""

    def __init__(self, workflow_id: int, oldest_live: int) -> None:
        side = (
            f"SELECT * FROM (SELECT id, steps FROM {PROCESSES} {sql.using('sluiceway_process_workflow')} "
            f"WHERE workflow_id = {workflow_id:d} AND id {{}} {oldest_live:d} "
            f"ORDER BY id {{}} LIMIT {SAMPLES}) AS side"
        )
        rows = sql.fetch(f"{side.format('<', 'DESC')} UNION ALL {side.format('>=', 'ASC')}")
        self._ids = [pk for pk, _ in rows]
        self._tallies: dict[str, list[Tally]] = defaultdict(list)
        self._pasts: dict[str, Past | None] = {}
        for _, steps in rows:
            with suppress(LookupError, ValueError, TypeError):  # One that the dispatcher could not read.
                for name, tally in unpack(orjson.loads(steps)).items():
                    self._tallies[name].append(tally)

    def items(self, name: str) -> int | None:
        sizes = [tally.total for tally in self._tallies[name] if tally.loop]
        return round(fmean(sizes)) if sizes else None

    def share_that_runs(self, name: str) -> float:
        made = sum(tally.made for tally in self._tallies[name])
        return 1 - sum(tally.skipped for tally in self._tallies[name]) / made if made else 1

    def past(self, name: str) -> Past | None:
        if name not in self._pasts:
            self._pasts[name] = self._read_past(name) if any(t.passed for t in self._tallies[name]) else None
        return self._pasts[name]

    def _read_past(self, name: str) -> Past | None:
        rows = sql.fetch(
            f"SELECT queue_type_id, attempt, started_at, finished_at FROM {ACTIONS} "
            f"{sql.using('sluiceway_action_once')} WHERE process_id {sql.among(self._ids)} "
            f"AND superseded = 0 AND transition = ? AND state = 'succeeded' LIMIT {SAMPLES}",
            [name],
        )
        if not rows:
            return None
        queues, attempts, _, _ = zip(*rows, strict=True)
        seconds = median(sql.seconds(end) - sql.seconds(start or end) for _, _, start, end in rows)
        return Past(mode(queues), fmean(attempts), seconds)


def overhead(queue_id: int) -> float:
    """How long the queue type's workers have lately stood idle between an action's turn and its start."""
    rows = sql.fetch(
        f"SELECT worker, started_at, executable_at, finished_at FROM {ACTIONS} "
        f"{sql.using('sluiceway_action_state')} WHERE state = 'succeeded' AND queue_type_id = ? "
        f"ORDER BY id DESC LIMIT {HANDOVERS}",
        [queue_id],
    )
    ran = sorted((worker, *map(sql.seconds, times)) for worker, *times in rows if worker and all(times))
    free_since: dict[object, float] = {}
    gaps = []
    for worker, started, executable, finished in ran:
        if worker in free_since:
            gaps.append(started - max(executable, free_since[worker]))
        free_since[worker] = finished
    return fmean([max(gap, 0) for gap in gaps if gap < MOST_OVERHEAD] or [USUAL_OVERHEAD])
