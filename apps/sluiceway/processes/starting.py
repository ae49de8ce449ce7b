"""The insert that starts processes, whoever asks: a person, a program, a trigger or a parent."""

from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from sluiceway import sql
from sluiceway.lanes import Lane
from sluiceway.processes.models import Process
from sluiceway.states import Entry, Place, Priority, ProcessState
from sluiceway.workflows.models import WorkflowVersion


@dataclass(slots=True)
class Start:
    """One process to be. Whoever makes one has checked its input against the workflow's schema."""

    version: WorkflowVersion  # With its workflow loaded.
    input: str  # From `data.encode`.
    priority: Priority | None = None
    key: str | None = None
    queues: str | None = None  # From `data.encode`: transition name to queue type id.
    entry: Entry = Entry.NORMAL
    sequence: str = ""
    started_by: str = ""
    scheduled_for: datetime | None = None
    parent_id: int | None = None
    parent_action_id: int | None = None
    inherited_queue_type_id: int | None = None
    depth: int = 0


_INSERT = sql.Insert(
    Process,
    "client workflow version priority key input queues queue_type inherited_queue_type entry lane parent "
    "parent_action depth started_by created_at scheduled_for",
    state=f"'{ProcessState.QUEUED}'",
    place=f"'{Place.NONE}'",
    stopped="false",
    expanding="false",
    needs_attention="false",
    steps="'{}'",
    error="''",
)


def priority_of(start: Start) -> int:
    if start.priority is not None:
        return int(start.priority)
    if start.version.priority is not None:
        return start.version.priority
    return int(Priority.REAL_TIME if start.entry is Entry.SERVICE else Priority.MEDIUM)


def insert(starts: list[Start], now: datetime | None = None) -> list[int]:
    """Queue the processes and return their ids in the same order. A key that is taken raises IntegrityError.

    More than one start needs a transaction around the call. The caller rings the bell after the commit.
    """
    created_at = sql.stamp((now or timezone.now()).timestamp())
    rows = []
    for start in starts:
        version = start.version
        rows.append(
            (
                version.workflow.client_id,
                version.workflow_id,
                version.pk,
                priority_of(start),
                start.key,
                start.input,
                start.queues,
                version.queue_type_id,
                start.inherited_queue_type_id,
                start.entry.value,
                str(Lane(version.workflow_id, version.queue_type_id or 0, start.entry, start.sequence)),
                start.parent_id,
                start.parent_action_id,
                start.depth,
                start.started_by,
                created_at,
                sql.stamp(start.scheduled_for.timestamp()) if start.scheduled_for else None,
            )
        )
    return _INSERT.returning_ids(rows)
