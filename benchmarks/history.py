"""A million actions, written straight into the tables as the dispatcher would have left them."""

import json
import time
from typing import Any

from django.db import connection, transaction
from django.db.models import Model

from benchmarks.site import in_a_row
from sluiceway import sql
from sluiceway.dispatcher.traffic import Counters, Counts
from sluiceway.lanes import Lane
from sluiceway.operations import clients, queue_types, workflows
from sluiceway.operations.access import Actor
from sluiceway.processes.models import Action, Event, Order, Process
from sluiceway.processes.tally import Tally, pack
from sluiceway.queues.models import QueueType
from sluiceway.states import Entry, StepState

RARE, FINISHED, BACKLOG, QUEUED, ITEMS = 20, 266_660, 100_000, 50_000, 100_000
# Ids, oldest first: a rare workflow, months of orders, the loop, the backlog, and what is still queued.
LOOP = RARE + FINISHED + 1
FAILED = 1000  # Every so many orders, one has failed at its last step.
NAP = {"command": ["sleep", "3600"], "estimate": "2s"}


def fill() -> None:
    ours = Actor.system()
    theirs = Actor.system(clients.create(ours, "second"))
    queues = {name: queue_types.create(ours, name=name, workers=1).pk for name in ("rare", "backlog")}
    their_queue = theirs.visible(QueueType).get().pk
    rare = _deploy(ours, "rare", in_a_row(NAP | {"queue": "rare"}))
    orders, their_orders = (_deploy(actor, "orders", in_a_row(NAP, NAP, NAP)) for actor in (ours, theirs))
    loop = _deploy(ours, "loop", in_a_row(NAP | {"for_each": "{{ input.items }}"}))
    backlog = _deploy(ours, "backlog", in_a_row(NAP | {"queue": "backlog"}, NAP))

    began, now = _quoted(sql.stamp(time.time() - 3600)), _quoted(sql.stamp(time.time()))
    admitted = {"created_at": began, "admitted_at": began}
    ended = admitted | {"state": "'succeeded'", "started_at": began, "finished_at": now}
    # Every tenth order is the second client's.
    either = {
        name: f"CASE WHEN n % 10 = 5 THEN {their_orders[name]} ELSE {orders[name]} END" for name in orders
    }
    failed, done = f"n % {FAILED} = 0", Tally(StepState.SUCCEEDED, made=1, passed=1)
    good, bad = (_steps(done, done, last) for last in (done, Tally(StepState.FAILED, made=1, failed=1)))
    half = Tally(loop=True, total=ITEMS, made=ITEMS, passed=ITEMS // 2 - 50, failed=50)

    with transaction.atomic():
        _insert(Process, 1, RARE, **rare, **ended, steps=_steps(done))
        _insert(
            Process,
            RARE + 1,
            FINISHED,
            **either,
            **ended | {"state": f"CASE WHEN {failed} THEN 'failed' ELSE 'succeeded' END"},
            key="'order-' || n",
            needs_attention=failed,
            steps=f"CASE WHEN {failed} THEN {bad} ELSE {good} END",
        )
        live = admitted | {"place": "'taken'"}
        items = _quoted(json.dumps({"items": list(range(ITEMS))}))
        _insert(
            Process,
            LOOP,
            1,
            **loop,
            **live,
            state="'running'",
            started_at=began,
            steps=_steps(half),
            input=items,
        )
        _insert(Process, LOOP + 1, BACKLOG, **backlog, **live, state="'ready'", steps=_steps(Tally(made=1)))
        _insert(Process, LOOP + 1 + BACKLOG, QUEUED, **backlog, created_at=now)

        last = 0

        def actions(number: int, workflow: dict[str, Any], **values: Any) -> None:
            nonlocal last
            owner = {"client": workflow["client"], "version": workflow["version"]}
            usual = {"transition": "'s0'", "kind": "'command'", "executable_at": began, "rank": "n"}
            given = _quoted(json.dumps({"command": NAP["command"], "env": {}}))
            _insert(Action, last + 1, number, **owner | usual | values, input=given)
            last += number

        ran = {"attempt": 1, "started_at": began, "finished_at": now, "state": "'succeeded'"}
        actions(RARE, rare, **ran, process="n", queue_type=queues["rare"])
        process, step = f"({RARE} + 1 + i / 3)", "i % 3"
        broken = f"{process} % {FAILED} = 0 AND {step} = 2"
        actions(
            3 * FINISHED,
            {name: value.replace("n % 10", f"{process} % 10") for name, value in either.items()},
            **ran | {"state": f"CASE WHEN {broken} THEN 'failed' ELSE 'succeeded' END"},
            process=process,
            transition=f"'s' || ({step})",
            queue_type=f"CASE WHEN {process} % 10 = 5 THEN {their_queue} ELSE 1 END",
        )
        outcome = {"state": "CASE WHEN i % 1000 = 999 THEN 'failed' ELSE 'succeeded' END"}
        actions(ITEMS // 2, loop, **ran | outcome, process=LOOP, index="i", queue_type=1)
        actions(ITEMS // 2, loop, state="'waiting'", process=LOOP, index=f"{ITEMS // 2} + i", queue_type=1)
        actions(BACKLOG, backlog, state="'waiting'", process=f"{LOOP} + 1 + i", queue_type=queues["backlog"])

        told = {
            "client": 1,
            "at": now,
            "what": "'cancel'",
            "message": "'Cancelled.'",
            "process": f"{RARE} + i",
        }
        _insert(Event, 1000, 100_000, **told)
        _insert(
            Order, 1000, 20_000, client=1, verb="'cancel'", state="'done'", ordered_at=now, finished_at=now
        )
        _traffic([1, their_queue, *queues.values()])
    if connection.vendor == "postgresql":
        sql.fetch("VACUUM ANALYZE")  # As autovacuum would have, over the months.


def _deploy(actor: Actor, name: str, transitions: list[dict[str, Any]]) -> dict[str, Any]:
    """The columns that its processes share."""
    deployed = workflows.import_file(actor, json.dumps({"name": name, "transitions": transitions}))
    lane = _quoted(str(Lane(deployed.workflow.pk, 0, Entry.NORMAL)))
    return {
        "client": actor.client_id,
        "workflow": deployed.workflow.pk,
        "version": deployed.version.pk,
        "lane": lane,
    }


def _steps(*tallies: Tally) -> str:
    return _quoted(json.dumps(pack({f"s{number}": tally for number, tally in enumerate(tallies)})))


def _quoted(text: str) -> str:
    return f"'{text}'"


def _insert(model: type[Model], first: int, number: int, **values: Any) -> None:
    """Values are SQL, in which `n` is the row's id and `i` counts from 0. The rest take their defaults."""
    columns, parameters = {}, []
    for field in model._meta.concrete_fields:
        value = "n" if field.primary_key else values.get(field.name)
        if value is None:
            parameters.append(field.get_db_prep_save(field.get_default(), connection))
        columns[f'"{field.column}"'] = "%s" if value is None else str(value).replace("%", "%%")
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH RECURSIVE numbers (i, n) AS (SELECT 0, {first} UNION ALL SELECT i + 1, n + 1 FROM numbers "
            f"WHERE i + 1 < {number}) INSERT INTO {model._meta.db_table} ({', '.join(columns)}) "
            f"SELECT {', '.join(columns.values())} FROM numbers",
            parameters,
        )


def _traffic(queue_ids: list[int]) -> None:
    counters = Counters()
    for minutes in [*range(7 * 24 * 60, 60, -30), *range(60, 0, -1)]:
        counters.update(
            {pk: Counts(started=100, succeeded=99, failed=1, waited=5, ran=9) for pk in queue_ids}
        )
        counters.save(time.time() - 60 * minutes)
