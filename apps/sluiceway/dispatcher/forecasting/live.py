"""The bounded reads of live processes and actions."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

from sluiceway import sql
from sluiceway.dispatcher import reads
from sluiceway.dispatcher.reads import ACTIONS, PROCESSES
from sluiceway.dispatcher.records import Run
from sluiceway.processes.tally import Tally
from sluiceway.states import StepState

INPUT_CHARACTERS = 1_000_000  # Of long inputs, over all the processes that are read at once.
_ROW = 'process_id, transition, id, state, queue_type_id, "key", "rank", sleep, started_at, wake_at'


class Row(NamedTuple):
    """An action that has not ended."""

    id: int
    state: str
    queue_id: int
    key: str
    rank: int
    sleep: str
    started_at: Any
    wake_at: Any


Rows = dict[tuple[int, str], list[Row]]  # By process and transition.


def children(callers: Collection[int]) -> list[int]:
    """The live processes that these actions wait for."""
    rows = sql.fetch(
        f"SELECT id FROM {PROCESSES} WHERE parent_action_id {sql.among(callers)} AND finished_at IS NULL"
    )
    return [pk for (pk,) in rows]


def runs(ids: Collection[int]) -> list[Run]:
    """With as many of their long inputs as the budget allows. One that cannot be read is left out."""
    try:
        found = reads.runs(ids) if ids else []
    except reads.Unreadable as error:
        return runs(set(ids) - {error.process_id})
    if long := {run.id: run for run in found if run.short_input is None}:
        statement = f"SELECT id, input FROM {PROCESSES} WHERE id {sql.among(long)} AND length(input) <= ?"
        for pk, text in sql.fetch(statement, [INPUT_CHARACTERS // len(long)]):
            long[pk].short_input = text
    return found


def running() -> Rows:
    return _rows("sluiceway_action_state", "state = 'running'")


def waiting(runs: Collection[Run], most: int) -> Rows:
    """The actions that neither run nor have ended. Of a loop with more than `most`, an even sample."""
    where = "superseded = 0 AND finished_at IS NULL AND state <> 'running'"
    begun = [run for run in runs if run.tallies]
    small = {run.id for run in begun if all(tally.made <= most for tally in run.tallies.values())}
    rows = _rows("sluiceway_action_once", f"process_id {sql.among(small)} AND {where}") if small else {}
    for run in begun:
        for name, tally in () if run.id in small else run.tallies.items():
            if tally.state is StepState.ACTIVE:
                of_step = f"process_id = {run.id:d} AND transition = ? AND {where} {_some(tally, most)}"
                found = _rows("sluiceway_action_once", of_step, [name])
                rows[run.id, name] = found.get((run.id, name), [])[::-1]
    return rows


def _some(tally: Tally, most: int) -> str:
    """A loop's items end roughly in their order, so those that are left are near its end."""
    backwards = f'ORDER BY COALESCE("index", -1) DESC LIMIT {min(tally.live, most):d}'
    if tally.live <= most or tally.idle == tally.live:
        return backwards
    first = tally.made - tally.live
    positions = [first + (2 * number + 1) * tally.live // (2 * most) for number in range(most)]
    return f'AND COALESCE("index", -1) {sql.among(positions)} {backwards}'


def _rows(index: str, where: str, parameters: sql.Row = ()) -> Rows:
    rows: Rows = defaultdict(list)
    statement = f"SELECT {_ROW} FROM {ACTIONS} {sql.using(index)} WHERE {where}"
    for process_id, name, *rest in sql.fetch(statement, parameters):
        rows[process_id, name].append(Row._make(rest))
    return rows
