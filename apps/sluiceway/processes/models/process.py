from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone

from sluiceway.data import JSONText
from sluiceway.queues.models import Client, QueueType
from sluiceway.states import LIVE_PROCESS, Entry, Place, Priority, ProcessState
from sluiceway.workflows.models import Workflow, WorkflowVersion

# For rows that are written by the thousand: the target is never deleted from under them, and an index
# or a constraint would be paid for on every insert.
UNCHECKED: dict[str, Any] = {"on_delete": models.DO_NOTHING, "db_constraint": False, "db_index": False}

HOLDS_KEY = (
    Q(key__isnull=False) & ~Q(state=ProcessState.CANCELLED.value) & ~Q(state=ProcessState.REMOVED.value)
)


class Process(models.Model):
    """One run of a workflow. Anyone may insert one, as `queued`; only the dispatcher changes it."""

    client = models.ForeignKey(Client, related_name="processes", **UNCHECKED)
    workflow = models.ForeignKey(Workflow, models.PROTECT, db_index=False, related_name="processes")
    version = models.ForeignKey(WorkflowVersion, related_name="processes", **UNCHECKED)
    state = models.CharField(max_length=12, choices=ProcessState.choices(), default=ProcessState.QUEUED.value)
    priority = models.PositiveSmallIntegerField(choices=Priority.choices(), default=Priority.MEDIUM.value)
    key = models.CharField(max_length=200, null=True, blank=True)  # noqa: DJ001
    input = JSONText(default=dict)
    # Transition name to queue type id, for this process alone.
    queues = JSONText(null=True)
    # The queue type that its workflow names as its own, and the one of the transition that called it.
    queue_type = models.ForeignKey(QueueType, null=True, related_name="processes", **UNCHECKED)
    inherited_queue_type = models.ForeignKey(QueueType, null=True, related_name="+", **UNCHECKED)

    entry = models.CharField(max_length=10, choices=Entry.choices(), default=Entry.NORMAL.value)
    lane = models.CharField(max_length=120)  # A `sluiceway.lanes.Lane`.
    parent = models.ForeignKey("self", null=True, related_name="children", **UNCHECKED)
    parent_action = models.ForeignKey("Action", null=True, related_name="children", **UNCHECKED)
    depth = models.PositiveSmallIntegerField(default=0)
    started_by = models.CharField(max_length=254, blank=True)

    stopped = models.BooleanField(default=False)
    place = models.CharField(max_length=6, choices=Place.choices(), default=Place.NONE.value)
    # The dispatcher's tally of each decided transition. Read it through `sluiceway.processes.tally`.
    steps = JSONText(default=dict)
    expanding = models.BooleanField(default=False)  # A loop of it has items that have no action yet.
    needs_attention = models.BooleanField(default=False)
    error = models.TextField(blank=True)

    created_at = models.DateTimeField(default=timezone.now)
    scheduled_for = models.DateTimeField(null=True)
    promoted_at = models.DateTimeField(null=True)
    admitted_at = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name_plural = "processes"
        default_permissions = ("add", "view")
        permissions = [
            ("override_queues", "Can choose other queue types when starting a process"),
            ("cancel_process", "Can cancel a process"),
            ("stop_process", "Can stop and resume a process"),
            ("retry_process", "Can retry a process or an action"),
            ("prioritise_process", "Can change a process's priority"),
            ("signal_process", "Can send signals and events"),
            ("export_process", "Can export processes and actions"),
        ]
        indexes = [
            models.Index(fields=["client", "id"], name="sluiceway_process_client"),
            models.Index(fields=["workflow", "id"], name="sluiceway_process_workflow"),
            # With the client, a backlog is counted without reading its rows.
            models.Index(fields=["state", "id", "client"], name="sluiceway_process_state"),
            models.Index(
                fields=["lane", "priority", "id"],
                condition=Q(state=ProcessState.QUEUED.value, stopped=False),
                name="sluiceway_process_line",
            ),
            models.Index(
                fields=["priority", "id"],
                condition=Q(place=Place.WANTED.value),
                name="sluiceway_process_returns",
            ),
            models.Index(
                fields=["id"], condition=Q(needs_attention=True), name="sluiceway_process_attention"
            ),
            models.Index(fields=["id"], condition=Q(expanding=True), name="sluiceway_process_expanding"),
            models.Index(fields=["key"], condition=Q(key__isnull=False), name="sluiceway_process_by_key"),
            models.Index(
                fields=["parent"], condition=Q(parent__isnull=False), name="sluiceway_process_parent"
            ),
            models.Index(
                fields=["parent_action"],
                condition=Q(parent_action__isnull=False),
                name="sluiceway_process_caller",
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["workflow", "key"], condition=HOLDS_KEY, name="sluiceway_process_key"
            ),
            models.CheckConstraint(
                condition=Q(finished_at__isnull=False)
                | Q(*[("state", state.value) for state in LIVE_PROCESS], _connector=Q.OR),
                name="sluiceway_process_finish_time",
            ),
        ]

    def __str__(self) -> str:
        return f"Process {self.pk}"
