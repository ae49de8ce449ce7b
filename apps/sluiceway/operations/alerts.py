"""Who is told of a client's incidents."""

from typing import Any

from django.conf import settings
from django.core.mail.backends import console, dummy
from django.db.models import Max, QuerySet
from django.utils.module_loading import import_string

from sluiceway.dispatcher.alerts import sending
from sluiceway.operations import report, saving
from sluiceway.operations.access import Actor, Targets
from sluiceway.queues.models import Alert, Incident, Recipient


def create(actor: Actor, **values: Any) -> Recipient:
    return save(actor, saving.assign(Recipient(), values))


def edit(actor: Actor, target: Recipient | int, **changes: Any) -> Recipient:
    actor.require("change_recipient")
    with saving.locked():
        return save(actor, saving.assign(actor.get(Recipient, target), changes))


def save(actor: Actor, recipient: Recipient) -> Recipient:
    """Store a new or an edited recipient, such as a form's instance."""
    with saving.locked():
        before = saving.authorise(actor, recipient)
        saving.validate(recipient)
        if before is None or before.address != recipient.address:
            _require_reach(actor, recipient)
        recipient.save()
        # The report does not say what changed, since a webhook's URL is often its password.
        what = "changed" if before else "created"
        report.record(actor, what, f'{what.capitalize()} alert recipient "{recipient}".')
        _forget_unheard(actor)
    return recipient


def delete(actor: Actor, targets: Targets[Recipient]) -> None:
    """Delete recipients, with their messages."""
    actor.require("delete_recipient")
    with saving.locked():
        for recipient in Recipient.objects.filter(pk__in=actor.ids(Recipient, targets)):
            report.record(actor, "deleted", f'Deleted alert recipient "{recipient}".')
            recipient.delete()
        _forget_unheard(actor)


def send_test(actor: Actor, target: Recipient | int) -> Alert:
    """Send a message now, from this process, and only once. The result holds its state and error."""
    actor.require("change_recipient")
    recipient = actor.get(Recipient, target)
    _require_reach(actor, recipient)
    alert = recipient.alerts.create(client_id=recipient.client_id, attempts=1)
    sending.attempt(alert, retry=False)
    return alert


def describe(alert: Alert) -> str:
    if alert.error:
        return f'The message did not reach "{alert.recipient}". {alert.error}'
    if mail_stays_here() and not alert.recipient.is_webhook:
        return (
            f'The message to "{alert.recipient}" has not left this machine. Set EMAIL_URL or EMAIL_BACKEND.'
        )
    return f'Sent a message to "{alert.recipient}".'


def mail_stays_here() -> bool:
    """Whether the site's mail backend only prints, stores or drops messages, as a new site's does."""
    if mailers := getattr(settings, "MAILERS", None):  # From Django 6.1 on, in place of EMAIL_BACKEND.
        backend = mailers.get("default", {}).get("BACKEND", "django.core.mail.backends.smtp.EmailBackend")
    else:
        backend = settings.EMAIL_BACKEND
    return issubclass(import_string(backend), console.EmailBackend | dummy.EmailBackend)


def latest(recipients: QuerySet[Recipient] | list[Recipient]) -> dict[int, Alert]:
    """By recipient, the last message that has been tried."""
    tried = Alert.objects.filter(recipient__in=recipients, attempts__gt=0).values("recipient")
    last = Alert.objects.filter(pk__in=tried.annotate(last=Max("pk")).values("last"))
    return {alert.recipient_id: alert for alert in last.select_related("recipient")}


def _require_reach(actor: Actor, recipient: Recipient) -> None:
    if recipient.is_webhook:
        actor.require("write_system_transitions")


def _forget_unheard(actor: Actor) -> None:
    """Nobody watches these kinds any more, so the next who does is told of all that is wrong by then."""
    heard = {kind for recipient in actor.visible(Recipient) for kind in recipient.kinds}
    actor.visible(Incident).exclude(kind__in=heard).delete()
