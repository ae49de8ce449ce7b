from django.db import models
from django.utils import timezone

from sluiceway.data import JSONText
from sluiceway.queues.models.queue_type import QueueType


class Host(models.Model):
    """One running supervisor. Its row goes when it stops, or when the dispatcher finds it lost."""

    name = models.CharField(max_length=255)
    pid = models.PositiveIntegerField()
    token = models.CharField(max_length=32, blank=True)  # Names the lock file that it holds while it lives.
    started_at = models.DateTimeField(default=timezone.now)
    # Its lease, on PostgreSQL; none once the dispatcher has judged it lost. On SQLite the lock file decides.
    expires_at = models.DateTimeField(null=True)
    queue_names = JSONText(default=list)  # The queue types that it serves; none means all.
    max_workers = models.PositiveIntegerField(null=True)
    draining = models.BooleanField(default=False)

    class Meta:
        ordering = ["name", "id"]
        default_permissions = ("view",)
        permissions = [("drain_host", "Can drain a host, resume it and reload its workers")]

    def __str__(self) -> str:
        return self.name


class Worker(models.Model):
    """A seat: the right of one operating-system process to serve one queue type."""

    class Status(models.TextChoices):
        SERVING = "serving"
        RETIRING = "retiring"  # It ends after its present action.
        KILLED = "killed"  # Its supervisor is to kill it now.
        DOWN = "down"  # Killed while workflows were disabled; the seat stays empty until they are not.
        WANTED = "wanted"  # A one-off seat that no host has taken yet.

    queue_type = models.ForeignKey(QueueType, models.CASCADE, related_name="seats")
    host = models.ForeignKey(Host, models.CASCADE, null=True, related_name="seats")
    status = models.CharField(max_length=10, choices=Status, default=Status.SERVING)
    one_off = models.BooleanField(default=False)  # It runs one action for Ignore queue.
    pid = models.PositiveIntegerField(null=True)  # Set once the process is up and may take actions.
    born_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        default_permissions = ()

    def __str__(self) -> str:
        return f"Worker {self.pk}"
