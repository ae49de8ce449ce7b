from django.db import models

from sluiceway.data import JSONText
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
