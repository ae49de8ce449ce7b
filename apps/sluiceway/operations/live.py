"""The live state of queue types, for a whole list in a fixed number of queries."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from math import inf
from typing import Any

from django.db.models import Count, OuterRef, QuerySet
from django.utils import timezone

from sluiceway.dispatcher.health import live_workers
from sluiceway.dispatcher.settings import load_settings, rules_of
from sluiceway.lanes import Lane
from sluiceway.operations.hints import counted
from sluiceway.processes.models import Action, Process
from sluiceway.queues.models import QueueType
from sluiceway.states import ActionState, ProcessState, Word

COUNTED = (ActionState.WAITING, ActionState.HELD, ActionState.READY, ActionState.RUNNING)


class Status(Word):
    START = "start"
    STOP = "stop"
    NO_SLOTS = "no_slots"

    @property
    def label(self) -> str:
        return "0 slots" if self is Status.NO_SLOTS else self.name


@dataclass(frozen=True)
class QueueState:
    status: Status
    # As they stand now, after time windows and Modify, and until the next window boundary.
    max_slots: int
    priority: int
    limit: int
    until: datetime | None
    modified: bool
    live_workers: int
    used_slots: int
    hold: int
    waiting: int


def states(queue_types: Iterable[QueueType]) -> dict[int, QueueState]:
    """By id. The caller has chosen queue types that its actor may see."""
    by_id = {queue_type.pk: queue_type for queue_type in queue_types}
    stopped = {pk: queue_type.stopped for pk, queue_type in by_id.items()}
    rules, now = load_settings().queues, timezone.now().timestamp()
    counts = (counted(Action.objects.filter(state=state, queue_type=OuterRef("pk"))) for state in COUNTED)
    by_state = Counter(
        {
            (state, pk): number
            for pk, *numbers in QueueType.with_deleted.filter(pk__in=by_id).values_list("pk", *counts)
            for state, number in zip(COUNTED, numbers, strict=True)
        }
    )
    dying = _tally(Action.objects.filter(dying=True).exclude(state=ActionState.RUNNING), "queue_type")
    workers = live_workers()
    queued = _queued_processes() if any(stopped.values()) else Counter()

    found = {}
    for pk, queue_type in by_id.items():
        limits = (rules.get(pk) or rules_of(queue_type, [])).at(now)  # The settings omit a deleted one.
        found[pk] = QueueState(
            status=Status.STOP if stopped[pk] else Status.START if limits.max_slots else Status.NO_SLOTS,
            max_slots=limits.max_slots,
            priority=limits.priority,
            limit=limits.limit,
            until=None if limits.until == inf else datetime.fromtimestamp(limits.until, UTC),
            modified=limits.modified,
            live_workers=workers[pk],
            used_slots=by_state[ActionState.RUNNING, pk] + dying[pk,],
            hold=by_state[ActionState.HELD, pk],
            waiting=by_state[ActionState.WAITING, pk]
            + by_state[ActionState.READY, pk]
            + (queued[pk] if stopped[pk] else 0),
        )
    return found


def _tally(rows: QuerySet[Any], *by: str) -> Counter[tuple[Any, ...]]:
    return Counter(
        {tuple(row[:-1]): row[-1] for row in rows.order_by().values_list(*by).annotate(n=Count("*"))}
    )


def _queued_processes() -> Counter[int]:
    """By their workflow's own queue type. Counting by lane reads the admission index and no rows."""
    queued: Counter[int] = Counter()
    line = Process.objects.filter(state=ProcessState.QUEUED, stopped=False)
    for (lane,), number in _tally(line, "lane").items():
        queued[Lane.parse(lane).queue_type_id] += number
    return queued
