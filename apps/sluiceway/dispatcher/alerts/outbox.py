"""Each recipient's messages: at most one a minute, in order, with all that has happened since the last."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from sluiceway.dispatcher.alerts import sending
from sluiceway.queues.models import Alert, Incident, Recipient

PAUSE = timedelta(minutes=1)
KEPT = timedelta(days=30)
LISTED = 20  # Of each kind, in one message.


def add(recipient: Recipient, kind: Incident.Kind, number: int, first: list[dict[str, Any]]) -> None:
    """Put incidents into the recipient's next message. `first` describes the first few of them."""
    now, own = timezone.now(), recipient.alerts.exclude(counts={}).order_by("pk")
    alert = own.select_for_update().last()
    if alert is None or alert.attempts:
        due_at = max(now, alert.tried_at + PAUSE) if alert and alert.tried_at else now
        alert = Alert(client_id=recipient.client_id, recipient=recipient, created_at=now, due_at=due_at)
        recipient.alerts.filter(created_at__lt=now - KEPT).delete()
    alert.incidents += first[: max(0, LISTED - alert.counts.get(kind, 0))]
    alert.counts[kind.value] = alert.counts.get(kind, 0) + number
    alert.save()


def deliver() -> None:
    """Try each recipient's oldest message, if it is due. The next one waits behind it, and gathers."""
    pending = Alert.objects.filter(state=Alert.State.PENDING).exclude(due_at=None).defer("incidents")
    oldest = {alert.recipient_id: alert for alert in pending.order_by("-pk")}
    for alert in oldest.values():
        if alert.due_at and alert.due_at <= timezone.now():
            # From this write on nothing is added to it, so what is read next is all that it will hold.
            claimed = Alert.objects.filter(pk=alert.pk)
            claimed.update(attempts=alert.attempts + 1, tried_at=timezone.now())
            for whole in claimed.select_related("recipient", "client"):
                sending.attempt(whole)
