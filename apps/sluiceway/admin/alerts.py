"""Alert recipients, and the messages sent to them."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join

from sluiceway.admin.display import NOTHING, badge, moment
from sluiceway.admin.editing import Delete, EditableAdmin
from sluiceway.admin.filters import by_choice
from sluiceway.admin.listing import ListAdmin
from sluiceway.admin.verbs import Answer, Point, Reach, Verb
from sluiceway.dispatcher.alerts import sending
from sluiceway.operations import alerts
from sluiceway.operations.access import Actor
from sluiceway.operations.report import count
from sluiceway.queues.models import Alert, Incident, Recipient


def delivery(alert: Alert) -> str:
    retrying = alert.state == Alert.State.PENDING and alert.error
    return format_html(
        '{} {} <div class="sw-quiet sw-text">{}</div>',
        badge("attention", "Will retry") if retrying else badge(alert.state),
        moment(alert.due_at or alert.tried_at),
        alert.error,
    )


class SendTest(Verb):
    name, label, short_label, permission = "test", "Send a test", "Send a test", "change_recipient"
    reach = Reach.ONE

    def run(self, values: dict[str, Any]) -> Answer:
        alert = alerts.send_test(self.actor, self.row)
        if alert.error:
            raise ValidationError(alerts.describe(alert))
        return alerts.describe(alert)


class DeleteRecipients(Delete):
    permission = "delete_recipient"

    def explain(self) -> list[Point]:
        return [Point("Their alerts go too, also those that have not been delivered.", tone="bad")]

    def run(self, values: dict[str, Any]) -> Answer:
        number = self.rows.count()
        alerts.delete(self.actor, self.rows)
        return f"Deleted {count(number, 'alert recipient')}."


@admin.register(Recipient)
class RecipientAdmin(EditableAdmin):
    lead = "Each is told of an incident once, by email or webhook. A burst is gathered into one message."
    when_empty = "Nobody is told of incidents yet."
    verbs = [SendTest, DeleteRecipients]
    fieldsets = [(None, {"fields": ["name", "address"]}), ("Told of", {"fields": [*Incident.Kind.values]})]
    list_display = ["name", "by", "told_of", "last_alert"]

    def store(self, actor: Actor, row: Any, form: Any) -> None:
        try:
            alerts.save(actor, row)
        except PermissionDenied as refusal:
            raise ValidationError({"address": str(refusal)}) from None

    def enrich(self, request: HttpRequest, rows: list[Any]) -> None:
        latest = alerts.latest(rows)
        for row in rows:
            row.latest = latest.get(row.pk)

    def by(self, recipient: Recipient) -> str:
        return "Webhook" if recipient.is_webhook else f"Email to {recipient.address}"

    def told_of(self, recipient: Recipient) -> str:
        return ", ".join(kind.label.capitalize() for kind in recipient.kinds) or NOTHING

    def last_alert(self, recipient: Any) -> str:
        return delivery(recipient.latest) if recipient.latest else NOTHING


@admin.register(Alert)
class AlertAdmin(ListAdmin):
    live = True
    lead = "The messages of the last 30 days. One that is not delivered is tried again for about a day."
    when_empty = "No alert has been sent."
    list_display = ["raised", "to", "message", "status", "attempts"]
    list_display_links = None
    list_filter = [by_choice("state", "state", Alert.State.choices)]
    ordering = ["-id"]
    sortable_by = []

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).prefetch_related("recipient")

    def raised(self, alert: Alert) -> str:
        return moment(alert.created_at)

    def to(self, alert: Alert) -> str:
        return alert.recipient.name

    def message(self, alert: Alert) -> str:
        lines = format_html_join("", '<div class="sw-text">{}</div>', zip(sending.lines(alert)))
        return format_html('<details id="alert-{}"><summary>{}</summary>{}</details>', alert.pk, alert, lines)

    def status(self, alert: Alert) -> str:
        return delivery(alert)
