"""One try at delivering one alert, by email or to a webhook."""

import logging
from datetime import timedelta
from html import escape

import httpx
from django.core.mail import EmailMessage, get_connection
from django.utils import timezone

from sluiceway import data
from sluiceway.policy.retries import retry_delay
from sluiceway.queues.models import Alert, Engine

logger = logging.getLogger(__name__)

TIMEOUT = 10
FIRST_RETRY = 30
MOST_ATTEMPTS = 30  # With the back-off's cap of an hour, about a day.


def attempt(alert: Alert, retry: bool = True) -> None:
    """Send it, and record how that went. A crash between the two repeats the message, under the same id."""
    alert.tried_at, alert.due_at = timezone.now(), None
    try:
        alert.error = _post(alert) if alert.recipient.is_webhook else _mail(alert)
    except Exception as error:  # A mail backend is the site's code, and may raise anything.
        alert.error = data.storable(f"{type(error).__name__}: {error}"[:500])
    if not alert.error:
        alert.state = Alert.State.DELIVERED
    elif retry and alert.attempts < MOST_ATTEMPTS:
        alert.due_at = alert.tried_at + timedelta(seconds=retry_delay([FIRST_RETRY], True, alert.attempts, 0))
    else:
        alert.state = Alert.State.FAILED
    if alert.error:
        logger.warning('Alert %s did not reach "%s". %s', alert.pk, alert.recipient, alert.error)
    # Not save(): its recipient may have been deleted meanwhile, and the row with it.
    outcome = {name: getattr(alert, name) for name in ("state", "tried_at", "due_at", "error")}
    Alert.objects.filter(pk=alert.pk).update(**outcome)


def lines(alert: Alert) -> list[str]:
    if not alert.counts:
        return [f'Alerts reach "{alert.recipient}". Nothing is wrong.']
    more = sum(alert.counts.values()) - len(alert.incidents)
    return [each["message"] for each in alert.incidents] + [f"And {more:,} more."] * bool(more)


def _title(alert: Alert) -> str:
    return f"Sluiceway ({' '.join(alert.client.name.split())}): {alert}"


def _identity(alert: Alert) -> str:
    return f"{Engine.get().installation}-alert-{alert.pk}"


def _mail(alert: Alert) -> str:
    EmailMessage(
        _title(alert),
        "\n\n".join(lines(alert)) + "\n",
        to=[alert.recipient.address],
        headers={"Message-ID": f"<{_identity(alert)}@sluiceway>", "Auto-Submitted": "auto-generated"},
        connection=get_connection(timeout=TIMEOUT),
    ).send()
    return ""


def _post(alert: Alert) -> str:
    identity = _identity(alert)
    body = {
        "id": identity,
        "client": alert.client_id,
        "created_at": alert.created_at.isoformat(),
        "summary": str(alert),
        # What chat services show. Escaped, since they read <...> in an error as a mention or a link.
        "text": escape("\n".join([_title(alert), *lines(alert)]), quote=False),
        "counts": alert.counts,
        "incidents": alert.incidents,
    }
    # The answer's body is never read, so its size cannot hurt, and no page shows what a host said.
    with httpx.stream(
        "POST", alert.recipient.address, json=body, headers={"Idempotency-Key": identity}, timeout=TIMEOUT
    ) as answer:
        return "" if answer.is_success else f"The webhook answered {answer.status_code}."
