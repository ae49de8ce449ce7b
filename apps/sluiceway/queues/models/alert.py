from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import models
from django.db.models import Q
from django.utils import timezone

from sluiceway.data import JSONText
from sluiceway.queues.models.client import Client

WEBHOOK_SCHEMES = ("http://", "https://")


def validate_address(address: str) -> None:
    try:
        if not address.startswith(WEBHOOK_SCHEMES):
            validate_email(address)
        # Django's own check would refuse a host with no domain, which a container's is.
        elif not (parts := urlsplit(address)).hostname or parts.port == 0 or len(address.split()) > 1:
            raise ValueError(address)
    except (ValidationError, ValueError):
        raise ValidationError(
            f'"{address[:60]}" is neither one email address nor a URL that starts with https:// or http://.'
        ) from None


class Incident(models.Model):
    """Something that is wrong now. Its row is what keeps it from being reported twice."""

    class Kind(models.TextChoices):
        NEEDS_ATTENTION = "needs_attention"
        LONG_WAIT = "long_wait"
        NO_WORKER = "no_worker"
        DEADLINE = "deadline"

    client = models.ForeignKey(Client, models.CASCADE, db_index=False, related_name="+")
    kind = models.CharField(max_length=20, choices=Kind)
    subject = models.BigIntegerField()  # The id of a process or of a queue type.
    seen_at = models.DateTimeField()
    reported = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["kind", "subject"], name="sluiceway_incident_once")]

    def __str__(self) -> str:
        return f"{self.kind} {self.subject}"


class Recipient(models.Model):
    """Who hears of a client's incidents. There is a switch for each kind of incident, under its name."""

    client = models.ForeignKey(Client, models.CASCADE, default=Client.FIRST, related_name="recipients")
    name = models.CharField(max_length=100)
    address = models.CharField(
        max_length=2000,
        validators=[validate_address],
        help_text="An email address, or the URL of a webhook, which is sent JSON.",
    )
    needs_attention = models.BooleanField(default=True, help_text="A process needs attention.")
    long_wait = models.BooleanField(
        default=True, help_text="An action has waited for longer than its queue type's Wait alert after."
    )
    no_worker = models.BooleanField(default=True, help_text="A queue type has no live worker.")
    deadline = models.BooleanField(
        default=True, help_text="A process is forecast to miss its workflow's deadline, or has missed it."
    )

    class Meta:
        verbose_name = "alert recipient"
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["client", "name"], name="sluiceway_recipient_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_webhook(self) -> bool:
        return self.address.startswith(WEBHOOK_SCHEMES)

    @property
    def kinds(self) -> list[Incident.Kind]:
        return [kind for kind in Incident.Kind if getattr(self, kind)]


class Alert(models.Model):
    """One message to one recipient. It gathers incidents until it is first tried."""

    class State(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"  # It is not tried again.

    client = models.ForeignKey(Client, models.CASCADE, related_name="+")
    recipient = models.ForeignKey(Recipient, models.CASCADE, related_name="alerts")
    counts = JSONText(default=dict)  # Of incidents, by kind. A test has none.
    incidents = JSONText(default=list)  # The first few of each kind.
    created_at = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    attempts = models.PositiveIntegerField(default=0)
    tried_at = models.DateTimeField(null=True)
    due_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    class Meta:
        default_permissions = ("view",)
        indexes = [models.Index(fields=["id"], condition=Q(state="pending"), name="sluiceway_alert_pending")]

    def __str__(self) -> str:
        words = [
            HEADLINES[kind][number != 1].format(f"{number:,}")
            for kind in Incident.Kind
            if (number := self.counts.get(kind))
        ]
        return "; ".join(words) or "A test of the alerts"


HEADLINES = {
    Incident.Kind.NEEDS_ATTENTION: ("{} process needs attention", "{} processes need attention"),
    Incident.Kind.LONG_WAIT: ("{} queue type has a long wait", "{} queue types have a long wait"),
    Incident.Kind.NO_WORKER: ("{} queue type has no live worker", "{} queue types have no live worker"),
    Incident.Kind.DEADLINE: ("{} process is late", "{} processes are late"),
}
