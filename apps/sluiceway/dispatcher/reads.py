"""The statements with which a tick reads. They are plain SQL because they run for every action."""

import json
from collections.abc import Collection
from math import inf
from typing import Any

import orjson

from sluiceway import sql
from sluiceway.dispatcher.records import Act, Run
from sluiceway.lanes import Lane
from sluiceway.policy.order import Order
from sluiceway.processes.models import Action, Process, Signal
from sluiceway.processes.models import Order as OrderRow
from sluiceway.processes.tally import unpack
from sluiceway.queues.models import Engine
from sluiceway.states import ActionState, Place, ProcessState
from sluiceway.workflows.plan import plan_of

ACTIONS, PROCESSES, SIGNALS = Action._meta.db_table, Process._meta.db_table, Signal._meta.db_table
SHORT_INPUT = 2000

_ACT = (
    'id, process_id, version_id, transition, "index", state, queue_type_id, "key", priority, "rank", '
    "ticket, attempt, failures, sleep, dying, " + sql.in_seconds("executable_at")
)
_RUN = (
    "id, version_id, lane, state, place, steps, queues, priority, stopped, needs_attention, expanding, "
    'started_at IS NOT NULL, inherited_queue_type_id, parent_action_id, depth, "key", '
    "CAST(created_at AS text), CAST(scheduled_for AS text), "
    f"CASE WHEN length(input) <= {SHORT_INPUT} THEN input END"
)
_ACTION_STATES = {state.value: state for state in ActionState}
_PROCESS_STATES = {state.value: state for state in ProcessState}
_PLACES = {place.value: place for place in Place}
_IN_LINE = f"state = 'waiting' AND {sql.flag('parked', False)}"
_QUEUED = f"state = 'queued' AND {sql.flag('stopped', False)}"
# Nothing is admitted by settings that have been replaced, such as those from before Disable workflows.
_SAME_SETTINGS = f"(SELECT revision FROM {Engine._meta.db_table} WHERE id = 1) = ?"


class Unreadable(Exception):
    """A row that cannot be made sense of, with the process that it belongs to."""

    def __init__(self, process_id: int) -> None:
        self.process_id = process_id


def acts(where: str, parameters: sql.Row = (), index: str = "") -> list[Act]:
    found = []
    source = f"{ACTIONS} {sql.using(index)}" if index else ACTIONS
    rows = sql.fetch(f"SELECT {_ACT} FROM {source} WHERE {where}", parameters)
    for pk, process_id, version_id, name, position, state, queue_id, key, priority, rank, *rest in rows:
        try:
            plan = plan_of(version_id)
            step = plan.steps[name]
        except (LookupError, ValueError, TypeError) as error:
            raise Unreadable(process_id) from error
        order = priority, rank, pk
        found.append(
            Act(pk, process_id, plan, step, position, _ACTION_STATES[state], queue_id, key, order, *rest)
        )
    return found


def runs(ids: Collection[int]) -> list[Run]:
    found = []
    for pk, version_id, lane, state, place, steps, queues, *rest in sql.fetch(
        f"SELECT {_RUN} FROM {PROCESSES} WHERE id {sql.among(ids)}"
    ):
        try:
            tallies = unpack(orjson.loads(steps)) if steps != "{}" else {}
            where = Lane.parse(lane), _PROCESS_STATES[state], _PLACES[place]
            found.append(
                Run(pk, plan_of(version_id), *where, tallies, json.loads(queues) if queues else {}, *rest)
            )
        except (LookupError, ValueError, TypeError) as error:
            raise Unreadable(pk) from error
    return found


def inbox() -> tuple[int, bool, bool]:
    """The settings' revision, and whether there are orders to carry out and signals to deliver."""
    ((revision, orders, signals),) = sql.fetch(
        f"SELECT revision, EXISTS (SELECT 1 FROM {OrderRow._meta.db_table} WHERE state = 'pending'), "
        f"EXISTS (SELECT 1 FROM {SIGNALS} WHERE state = 'new') FROM {Engine._meta.db_table} WHERE id = 1"
    )
    return revision, orders, signals


def waiting(queue_id: int, after: Order, count: int, but: Collection[tuple[int, str]]) -> list[Act]:
    """The next actions in a queue type's line, leaving out these (version, transition)."""
    return acts(
        f"""{_IN_LINE} AND queue_type_id = ? AND (priority, "rank", id) > (?, ?, ?)"""
        + " AND NOT (version_id = ? AND transition = ?)" * len(but)
        + f' ORDER BY priority, "rank", id LIMIT {count:d}',
        (queue_id, *after, *(part for pair in but for part in pair)),
        "sluiceway_action_line",
    )


def due(now: float, count: int) -> list[Act]:
    return acts(f"wake_at <= ? ORDER BY wake_at LIMIT {count:d}", [sql.stamp(now)], "sluiceway_action_wake")


def next_wake() -> float:
    found = sql.fetch(f"SELECT wake_at FROM {ACTIONS} WHERE wake_at IS NOT NULL ORDER BY wake_at LIMIT 1")
    return sql.seconds(found[0][0]) if found else inf


def of_step(process_id: int, name: str, where: str, count: int) -> list[Act]:
    return acts(
        f'process_id = ? AND superseded = 0 AND transition = ? AND {where} ORDER BY COALESCE("index", -1) '
        f"LIMIT {count:d}",
        (process_id, name),
        "sluiceway_action_once",
    )


def fill_inputs(actions: Collection[Act]) -> None:
    missing = {}
    for act in actions:
        act.input = act.input or act.step.constant_json
        if act.input is None:
            missing[act.id] = act
    if missing:
        for pk, text in sql.fetch(f"SELECT id, input FROM {ACTIONS} WHERE id {sql.among(missing)}"):
            missing[pk].input = text


def long_input(process_id: int) -> Any:
    return sql.fetch(f"SELECT input FROM {PROCESSES} WHERE id = ?", [process_id])[0][0]


def lane_heads(revision: int) -> list[tuple[str, int, int]]:
    """Each lane with a queued process, and its first one's priority and id. It skips from lane to lane."""
    queued = f"FROM {PROCESSES} {sql.using('sluiceway_process_line')} WHERE {_QUEUED}"
    return sql.fetch(
        f"WITH RECURSIVE lanes (name) AS (SELECT (SELECT lane {queued} ORDER BY lane LIMIT 1) UNION ALL "
        f"SELECT (SELECT lane {queued} AND lane > name ORDER BY lane LIMIT 1) "
        "FROM lanes WHERE name IS NOT NULL) "
        f"SELECT name, (SELECT priority {queued} AND lane = name ORDER BY priority, id LIMIT 1), "
        f"(SELECT id {queued} AND lane = name ORDER BY priority, id LIMIT 1) "
        f"FROM lanes WHERE name IS NOT NULL AND {_SAME_SETTINGS}",
        [revision],
    )


def lane_of(process_id: int, name: str) -> Lane:
    try:
        return Lane.parse(name)
    except ValueError as error:
        raise Unreadable(process_id) from error


def queued(lane: str, after: tuple[int, int], count: int, revision: int) -> list[tuple[int, int]]:
    return sql.fetch(
        f"SELECT priority, id FROM {PROCESSES} {sql.using('sluiceway_process_line')} WHERE {_QUEUED} "
        f"AND lane = ? AND (priority, id) > (?, ?) AND {_SAME_SETTINGS} "
        f"ORDER BY priority, id LIMIT {count:d}",
        (lane, *after, revision),
    )
