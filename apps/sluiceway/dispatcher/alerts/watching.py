"""The look that the leading dispatcher takes every few seconds, for each kind of incident."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Exists, F, OuterRef, Subquery, TextField, Value
from django.db.models.functions import Concat, Left

from sluiceway.dispatcher import backlog, health
from sluiceway.dispatcher.alerts import incidents, outbox
from sluiceway.processes.models import Action, Process
from sluiceway.queues.models import Incident, QueueType, Recipient
from sluiceway.states import RETRYABLE_ACTION

Kind = Incident.Kind
# Workers are away for a moment at each restart, and after Kill worker.
NO_WORKER_FOR = timedelta(seconds=30)
MOST_AT_ONCE = 100_000


def watch() -> None:
    recipients = list(Recipient.objects.all())
    if not recipients:
        return
    try:
        for kind, look in LOOKS.items():
            if clients := {each.client_id for each in recipients if kind in each.kinds}:
                look(clients)
    finally:
        outbox.deliver()


def _attention(clients: set[int]) -> None:
    flagged, known = Process.objects.filter(needs_attention=True), incidents.of_kind(Kind.NEEDS_ATTENTION)
    incidents.close(known.exclude(Exists(flagged.filter(pk=OuterRef("subject")))))
    new = flagged.exclude(Exists(known.filter(subject=OuterRef("pk"))))
    # A sum keeps SQLite from reading all of a client's processes through the index by client.
    new = new.alias(owner=F("client") + 0).filter(owner__in=clients)
    incidents.open_new(Kind.NEEDS_ATTENTION, list(new.values_list("pk", "client")[:MOST_AT_ONCE]))
    incidents.report(Kind.NEEDS_ATTENTION, _problems)


def _problems(process_ids: Sequence[int]) -> dict[int, str]:
    broken = Action.objects.filter(process=OuterRef("pk"), superseded=0, state__in=RETRYABLE_ACTION)
    problem = Concat("transition", Value(": "), Left("error", 300), output_field=TextField())
    rows = Process.objects.filter(pk__in=process_ids).order_by("pk")
    return {
        pk: f"{name} {pk} needs attention. {error or own}".strip()
        for pk, name, own, error in rows.values_list(
            "pk",
            "workflow__name",
            Left("error", 300),
            Subquery(broken.values(text=problem)[:1]),
        )
    }


def _long_waits(clients: set[int]) -> None:
    watched = QueueType.objects.filter(client__in=clients).exclude(wait_alert_after=None).in_bulk()
    waits = {pk: timedelta(seconds=seconds) for pk, seconds in backlog.oldest_waits(watched).items()}
    over = {
        pk: row for pk, row in watched.items() if row.wait_alert_after and waits[pk] >= row.wait_alert_after
    }
    incidents.keep(Kind.LONG_WAIT, {pk: row.client_id for pk, row in over.items()})

    def describe(pk: int) -> str:
        wait = timedelta(seconds=round(waits[pk].total_seconds()))
        text = f'An action of queue type "{over[pk]}" has waited {wait} for a slot.'
        return text + " The queue is stopped." * over[pk].stopped

    incidents.report(Kind.LONG_WAIT, lambda ids: {pk: describe(pk) for pk in ids})


def _no_workers(clients: set[int]) -> None:
    alive = [*health.live_workers()]
    bare = QueueType.objects.filter(client__in=clients, workers__gt=0).exclude(pk__in=alive).in_bulk()
    incidents.keep(Kind.NO_WORKER, {pk: row.client_id for pk, row in bare.items()})
    text = 'Queue type "{}" has no live worker. Check that a host serves it.'
    incidents.report(Kind.NO_WORKER, lambda ids: {pk: text.format(bare[pk]) for pk in ids}, NO_WORKER_FOR)


LOOKS = {
    Kind.NEEDS_ATTENTION: _attention,
    Kind.LONG_WAIT: _long_waits,
    Kind.NO_WORKER: _no_workers,
}
