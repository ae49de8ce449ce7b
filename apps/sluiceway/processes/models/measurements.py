from django.db import models

from sluiceway.data import JSONText
from sluiceway.processes.models.process import UNCHECKED
from sluiceway.queues.models import QueueType
from sluiceway.workflows.models import Workflow


class Runtime(models.Model):
    """How many seconds a transition's last successful actions took, oldest first."""

    workflow = models.ForeignKey(Workflow, models.CASCADE, db_index=False, related_name="runtimes")
    transition = models.CharField(max_length=100)
    seconds = JSONText(default=list)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["workflow", "transition"], name="sluiceway_runtime_once")
        ]

    def __str__(self) -> str:
        return self.transition


class RecentStart(models.Model):
    """A start that still counts against its queue type's rate limit."""

    queue_type = models.ForeignKey(QueueType, models.CASCADE, db_index=False, related_name="recent_starts")
    at = models.FloatField()  # Seconds since 1970.

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["queue_type", "at"], name="sluiceway_recent_start")]

    def __str__(self) -> str:
        return f"Start at {self.at}"


class Traffic(models.Model):
    """What passed through a queue type in one period. An attempt counts when it starts and when it ends."""

    # The periods' lengths in seconds. The last `KEPT` of each are kept, and one row counts for ever.
    MINUTE, HALF_HOUR, THREE_HOURS, EVER = 60, 1800, 10_800, 0
    KEPT = 60
    OUTCOMES = ("succeeded", "failed", "interrupted", "cancelled")

    queue_type = models.ForeignKey(QueueType, related_name="+", **UNCHECKED)
    span = models.PositiveIntegerField()
    began = models.BigIntegerField()  # Seconds since 1970.
    started = models.BigIntegerField(default=0)
    succeeded = models.BigIntegerField(default=0)
    failed = models.BigIntegerField(default=0)
    interrupted = models.BigIntegerField(default=0)
    cancelled = models.BigIntegerField(default=0)
    waited = models.FloatField(default=0)  # Seconds, of those that started.
    ran = models.FloatField(default=0)  # Seconds, of those that ended.

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["span", "began", "queue_type"], name="sluiceway_traffic_once")
        ]

    def __str__(self) -> str:
        return f"Traffic from {self.began}"
