from django.db import models
from django.db.models import Q
from django.db.models.functions import Coalesce

from sluiceway.data import JSONText
from sluiceway.processes.models.process import UNCHECKED, Process
from sluiceway.queues.models import Client, QueueType
from sluiceway.states import LIVE_ACTION, ActionState, Kind, Priority, Sleep
from sluiceway.workflows.models import WorkflowVersion

WAITING = Q(state=ActionState.WAITING.value)


class AttemptFields(models.Model):
    state = models.CharField(max_length=12, choices=ActionState.choices())
    attempt = models.PositiveIntegerField(default=0)  # 0 until the first one starts.
    worker = models.CharField(max_length=300, blank=True)
    error = models.TextField(blank=True)
    traceback = models.TextField(blank=True)
    executable_at = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True


class Action(AttemptFields):
    """One run of a transition in a process, with its latest attempt. Only the dispatcher writes its state."""

    client = models.ForeignKey(Client, related_name="actions", **UNCHECKED)
    process = models.ForeignKey(Process, models.CASCADE, db_index=False, related_name="actions")
    version = models.ForeignKey(WorkflowVersion, related_name="+", **UNCHECKED)
    transition = models.CharField(max_length=100)
    index = models.PositiveIntegerField(null=True)  # Its item's position, in a loop.
    kind = models.CharField(max_length=10, choices=Kind.choices())
    queue_type = models.ForeignKey(QueueType, related_name="actions", **UNCHECKED)
    key = models.CharField(max_length=200, blank=True)
    input = JSONText(null=True)
    output = JSONText(null=True)
    progress = JSONText(null=True)  # Written by the worker: {"done", "total", "message"}.

    # A queue type's line is ordered by priority, rank and id.
    priority = models.PositiveSmallIntegerField(choices=Priority.choices(), default=Priority.MEDIUM.value)
    rank = models.BigIntegerField(default=0)
    # Set aside while its key is at its limit, so that the line is not read past it on every tick.
    parked = models.BooleanField(default=False)
    # Counts offers. A report that names an older one changes nothing.
    ticket = models.PositiveIntegerField(default=0)
    failures = models.PositiveIntegerField(default=0)  # Retries spent since a person last retried it.
    # Cancelled while running: it keeps its slot until its worker is seen to be dead.
    dying = models.BooleanField(default=False)

    sleep = models.CharField(max_length=10, choices=Sleep.choices(), blank=True)
    awaited = models.CharField(max_length=200, blank=True)  # A signal's name, or an approval's group.
    wake_at = models.DateTimeField(null=True)
    # 0 while it counts. Its own id once a Retry has made it history, which frees its name in the process.
    superseded = models.BigIntegerField(default=0)

    class Meta:
        default_permissions = ("view",)
        permissions = [
            ("skip_action", "Can skip an action"),
            ("run_now_action", "Can cut an action's delay short"),
            ("ignore_queue", "Can start an action past its queue's stop and limit"),
        ]
        indexes = [
            models.Index(fields=["state", "queue_type", "id"], name="sluiceway_action_state"),
            models.Index(
                fields=["queue_type", "priority", "rank", "id"],
                condition=WAITING & Q(parked=False),
                name="sluiceway_action_line",
            ),
            models.Index(
                fields=["queue_type", "key", "parked", "priority", "rank", "id"],
                condition=WAITING & Q(key__gt=""),
                name="sluiceway_action_key",
            ),
            models.Index(
                fields=["wake_at"], condition=Q(wake_at__isnull=False), name="sluiceway_action_wake"
            ),
            models.Index(fields=["id"], condition=Q(dying=True), name="sluiceway_action_dying"),
        ]
        constraints = [
            models.UniqueConstraint(
                "process", "superseded", "transition", Coalesce("index", -1), name="sluiceway_action_once"
            ),
            models.CheckConstraint(
                condition=Q(finished_at__isnull=False)
                | Q(*[("state", state.value) for state in LIVE_ACTION], _connector=Q.OR),
                name="sluiceway_action_finish_time",
            ),
        ]

    def __str__(self) -> str:
        return self.transition if self.index is None else f"{self.transition}[{self.index}]"


class Attempt(AttemptFields):
    """An attempt that was followed by another. The latest is on the action itself."""

    action = models.ForeignKey(Action, models.CASCADE, related_name="earlier_attempts")

    class Meta:
        ordering = ["id"]
        default_permissions = ()

    def __str__(self) -> str:
        return f"Attempt {self.attempt}"


class LogChunk(models.Model):
    """A piece of an attempt's log. The log is its pieces in the order of their positions."""

    action = models.ForeignKey(Action, related_name="log_chunks", **UNCHECKED)
    attempt = models.PositiveIntegerField()
    position = models.BigIntegerField()
    text = models.TextField()

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["action", "attempt", "position"], name="sluiceway_log_order")]

    def __str__(self) -> str:
        return f"Log of action {self.action_id}, from {self.position}"
