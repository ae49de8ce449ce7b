"""Models as the commands print them. The fields have the names that they have in the REST API."""

from collections.abc import Iterable
from typing import Any

from django.db.models import F, Model, QuerySet

from sluiceway.operations import live
from sluiceway.processes.models import Action, Event, Process
from sluiceway.processes.tally import Tally, unpack
from sluiceway.queues.models import QueueType
from sluiceway.states import Priority
from sluiceway.workflows.models import Workflow
from sluiceway.workflows.plan import plan_of

Row = dict[str, Any]

QUEUE_TYPE_SETTINGS = (
    "workers execution_priority max_slots priority consider_ert exclusive rate_limit max_per_key timezone "
    "wait_alert_after"
)
ACTION_COLUMNS = "id transition index queue_type state attempt started_at finished_at error"


def pick(source: Model | live.QueueState, names: str) -> Row:
    return {name: getattr(source, name) for name in names.split()}


def queue_types(rows: Iterable[QueueType]) -> list[Row]:
    """`max_slots` and `priority` are as configured; `limit` is what holds now."""
    listed = list(rows)
    states = live.states(listed)
    return [
        {
            **pick(row, f"id name {QUEUE_TYPE_SETTINGS}"),
            **pick(state, "status limit live_workers used_slots hold waiting"),
            "client": row.client_id,
        }
        for row in listed
        if (state := states.get(row.pk))
    ]


def workflows(rows: QuerySet[Workflow]) -> list[Row]:
    numbered = rows.annotate(
        version=F("current_version__number"), deployed_at=F("current_version__deployed_at")
    )
    return _values(numbered, "id name version queue_type__name stopped deployed_at description")


def processes(rows: QuerySet[Process]) -> list[Row]:
    found = _values(
        rows,
        "id workflow__name version__number state priority key stopped needs_attention error started_by "
        "created_at started_at finished_at",
    )
    return [row | {"priority": Priority(row["priority"]).word} for row in found]


def transitions(process: Process) -> list[Row]:
    """How far each has come. One that is not yet decided has no state."""
    tallies, undecided = unpack(process.steps), Tally()
    return [
        {"transition": name, "kind": step.kind, "state": tallies[name].state if name in tallies else None}
        | {"actions": tally.made, "succeeded": tally.passed, "failed": tally.failed + tally.interrupted}
        for name, step in plan_of(process.version_id).steps.items()
        for tally in [tallies.get(name, undecided)]
    ]


def actions(rows: QuerySet[Action]) -> list[Row]:
    return _values(
        rows,
        "id process transition index kind queue_type__name state attempt worker error started_at finished_at",
    )


def events(rows: QuerySet[Event], limit: int) -> list[Row]:
    return _values(rows.order_by("-pk")[:limit], "at who what message")


def _values(rows: QuerySet[Any], lookups: str) -> list[Row]:
    """Only these columns, since the others may hold megabytes. A related row's field is named after it."""
    names = [lookup.partition("__")[0] for lookup in lookups.split()]
    return [dict(zip(names, row, strict=True)) for row in rows.values_list(*lookups.split())]
