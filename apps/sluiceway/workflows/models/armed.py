from django.db import models
from django.utils import timezone

from sluiceway.data import JSONText
from sluiceway.queues.models import Calendar, Client
from sluiceway.workflows.models.workflow import Workflow
from sluiceway.workflows.schedule import Schedule
from sluiceway.workflows.words import TriggerKind


class ArmedTrigger(models.Model):
    """A trigger of a workflow's current version, with what it remembers between firings."""

    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="armed_triggers")
    kind = models.CharField(max_length=5, choices=TriggerKind.choices())
    subject = models.TextField()  # The cron line, the event's name, the model's label or the file pattern.
    definition = JSONText()
    calendar = models.ForeignKey(Calendar, models.PROTECT, null=True, related_name="armed_triggers")
    # A schedule's earliest time that has been neither fired nor dropped, whatever its calendar says of it.
    due_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)  # Why it last failed to fire. Its next firing clears this.

    class Meta:
        ordering = ["id"]
        default_permissions = ()
        indexes = [
            models.Index(fields=["kind"], name="sluiceway_armed_kind"),
            models.Index(fields=["due_at"], name="sluiceway_armed_due"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.subject}"

    def schedule(self) -> Schedule:
        return Schedule(self.subject, self.definition.get("timezone", "UTC"), self.calendar)


class SeenEvent(models.Model):
    """The id of an event that was published, so that a second delivery starts nothing."""

    client = models.ForeignKey(Client, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=200)
    sender_id = models.CharField(max_length=200)
    seen_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["client", "name", "sender_id"], name="sluiceway_event_once")
        ]

    def __str__(self) -> str:
        return f"{self.name} {self.sender_id}"


class SeenFile(models.Model):
    """A file, in one state, for which a workflow's file trigger has fired."""

    # Not the trigger's, so that editing a pattern does not fire again for the files that both match.
    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="+", db_index=False)
    fingerprint = models.CharField(max_length=64)  # Of its path, size and time of change.
    path = models.TextField()
    seen_at = models.DateTimeField(default=timezone.now)  # Renewed daily for as long as the file is there.

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["workflow", "fingerprint"], name="sluiceway_file_once")
        ]

    def __str__(self) -> str:
        return self.path
