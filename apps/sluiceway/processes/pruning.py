"""Deleting old processes with all that belongs to them, in transactions too short to hold up dispatch.

A process goes together with its children, and only when all of them have ended for good. One that failed
or was interrupted has not: a person may still retry it.
"""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Model, QuerySet
from django.utils import timezone

from sluiceway import sql
from sluiceway.processes.models import Action, Attempt, Event, LogChunk, Order, Process, Signal
from sluiceway.queues.models import Engine, Leadership
from sluiceway.states import ENDED_PROCESS
from sluiceway.workflows.models import SeenEvent, SeenFile, Workflow

logger = logging.getLogger(__name__)

BATCH = 500
# SQLite has no line for its writers: one that finds it locked sleeps, and would never find a gap.
PAUSE_ON_SQLITE = 0.02
# A short period for bulky processes must not take the audit trail, or let a redelivered event start again.
RECORDS_KEPT_AT_LEAST = timedelta(days=90)


def cutoffs(
    workflows: QuerySet[Workflow], now: datetime, period: timedelta | None = None
) -> dict[int, datetime]:
    """By workflow: what ended before this is due. Its own period wins, then `period`, then the engine's."""
    general = Engine.get().keep_finished if period is None else period
    periods = {
        pk: general if own is None else own for pk, own in workflows.values_list("pk", "keep_finished")
    }
    return {pk: now - kept for pk, kept in periods.items() if kept is not None}


def due(cutoffs: dict[int, datetime]) -> Iterator[list[int]]:
    """The ids of the processes to delete, some families at a time, children before their parents."""
    for workflow, cutoff in cutoffs.items():
        roots = Process.objects.filter(
            workflow=workflow, parent=None, state__in=ENDED_PROCESS, finished_at__lt=cutoff
        )
        after = 0
        while ids := list(roots.filter(pk__gt=after).order_by("pk").values_list("pk", flat=True)[:BATCH]):
            after = ids[-1]
            yield _families(ids, cutoffs)


def prune(cutoffs: dict[int, datetime]) -> Iterator[int]:
    """Each step is one transaction, and gives how many processes it deleted. It may be left at any step."""
    for family_members in due(cutoffs):
        for ids in sql.chunks(family_members, BATCH):
            actions = Action.objects.filter(process__in=ids).values_list("pk", flat=True)
            while some := list(actions[:BATCH]):
                with _step():
                    Leadership.objects.filter(last_action_id__lt=max(some)).update(last_action_id=max(some))
                    _delete(some, (LogChunk, "action_id"), (Attempt, "action_id"), (Action, "id"))
                yield 0
            with _step():
                _delete(ids, (Signal, "process_id"), (Event, "process_id"), (Process, "id"))
            yield len(ids)


def prune_what_is_due() -> None:
    """For every client, by the periods that are set."""
    if total := sum(prune(cutoffs(Workflow.objects.all(), timezone.now()))):
        logger.info("Pruned finished processes: %d.", total)


def prune_records() -> None:
    """What belongs to no process: the reports, the orders, and the events and files that have been seen."""
    period = Engine.get().keep_finished
    if period is None:
        return
    cutoff = timezone.now() - max(period, RECORDS_KEPT_AT_LEAST)
    cited = Event.objects.filter(order__isnull=False).values("order")
    for old in (
        Event.objects.filter(process=None, at__lt=cutoff),
        Order.objects.filter(finished_at__lt=cutoff).exclude(pk__in=cited),
        SeenEvent.objects.filter(seen_at__lt=cutoff),
        SeenFile.objects.filter(seen_at__lt=cutoff),
    ):
        while ids := list(old.values_list("pk", flat=True)[:BATCH]):
            with _step():
                _delete(ids, (old.model, "id"))


@contextmanager
def _step() -> Iterator[None]:
    with transaction.atomic():
        yield
    time.sleep(PAUSE_ON_SQLITE if sql.is_sqlite() else 0)


def _families(roots: list[int], cutoffs: dict[int, datetime]) -> list[int]:
    root_of = {pk: pk for pk in roots}
    spared, generation = set(), roots
    while generation:
        parents, generation = generation, []
        for ids in sql.chunks(parents, BATCH):
            children = Process.objects.filter(parent__in=ids)
            for pk, parent, workflow, state, ended in children.values_list(
                "pk", "parent", "workflow", "state", "finished_at"
            ):
                root_of[pk] = root_of[parent]
                generation.append(pk)
                if not (
                    state in ENDED_PROCESS and ended and workflow in cutoffs and ended < cutoffs[workflow]
                ):
                    spared.add(root_of[pk])
    # A cancelled action keeps its slot until its worker is seen to be dead.
    dying = Action.objects.filter(dying=True).values_list("process", flat=True)
    spared.update(root_of[pk] for pk in dying if pk in root_of)
    return [pk for pk in reversed(root_of) if root_of[pk] not in spared]


def _delete(ids: list[int], *columns: tuple[type[Model], str]) -> None:
    """The ORM would read every row first, inputs and outputs too."""
    for model, column in columns:
        sql.fetch(f"DELETE FROM {model._meta.db_table} WHERE {column} {sql.among(ids)}")
