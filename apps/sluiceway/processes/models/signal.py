from django.db import models
from django.db.models import Q
from django.utils import timezone

from sluiceway.data import JSONText
from sluiceway.processes.models.process import Process


class Signal(models.Model):
    """Word from outside for one process. It is kept until an action waits for it."""

    class State(models.TextChoices):
        NEW = "new"
        KEPT = "kept"
        DELIVERED = "delivered"

    process = models.ForeignKey(Process, models.CASCADE, related_name="signals")
    name = models.CharField(max_length=200)
    data = JSONText(null=True)
    sender_id = models.CharField(max_length=200, blank=True)  # A second signal with the same one is ignored.
    state = models.CharField(max_length=10, choices=State, default=State.NEW)
    sent_by = models.CharField(max_length=254, blank=True)
    sent_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["id"], condition=Q(state="new"), name="sluiceway_signal_new")]
        constraints = [
            models.UniqueConstraint(
                fields=["process", "sender_id"], condition=~Q(sender_id=""), name="sluiceway_signal_once"
            )
        ]

    def __str__(self) -> str:
        return self.name
