"""Which incidents are open, kept in the database so that each is reported once, whoever leads."""

from collections.abc import Callable, Collection, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from sluiceway.dispatcher.alerts import outbox
from sluiceway.queues.models import Incident, Recipient

# Given the ids of a few subjects, a sentence about each.
Describe = Callable[[Sequence[int]], dict[int, str]]
BATCH = 2000
OF_QUEUE_TYPES = (Incident.Kind.LONG_WAIT, Incident.Kind.NO_WORKER)


def close_attention(process_ids: Collection[int]) -> None:
    """The dispatcher's own word, since a retried process may fail again before the next look."""
    ids = list(process_ids)
    for start in range(0, len(ids), BATCH):
        of_kind(Incident.Kind.NEEDS_ATTENTION).filter(subject__in=ids[start : start + BATCH]).delete()


def of_kind(kind: Incident.Kind) -> QuerySet[Incident]:
    return Incident.objects.filter(kind=kind)


def close(cleared: QuerySet[Incident]) -> None:
    # Read first: on SQLite even a DELETE that finds nothing holds up the dispatcher while it looks.
    while ids := list(cleared.values_list("pk", flat=True)[:BATCH]):
        Incident.objects.filter(pk__in=ids).delete()


def open_new(kind: Incident.Kind, subjects: Sequence[tuple[int, int]]) -> None:
    """Each as its id and its client's."""
    now = timezone.now()
    for start in range(0, len(subjects), BATCH):
        Incident.objects.bulk_create(
            (
                Incident(kind=kind, subject=subject, client_id=client_id, seen_at=now)
                for subject, client_id in subjects[start : start + BATCH]
            ),
            ignore_conflicts=True,
        )


def keep(kind: Incident.Kind, present: dict[int, int], undecided: Collection[int] = ()) -> None:
    """Make the open incidents those of these subjects, given with their clients. The undecided stay."""
    known = set(of_kind(kind).values_list("subject", flat=True))
    gone = sorted(known.difference(present, undecided))
    for start in range(0, len(gone), BATCH):
        close(of_kind(kind).filter(subject__in=gone[start : start + BATCH]))
    open_new(kind, [each for each in present.items() if each[0] not in known])


def report(kind: Incident.Kind, describe: Describe, after: timedelta = timedelta(0)) -> None:
    """Hand to their recipients the incidents that have lasted this long, and mark them in the same commit."""
    due = of_kind(kind).filter(reported=False, seen_at__lte=timezone.now() - after)
    noun = "queue_type" if kind in OF_QUEUE_TYPES else "process"
    for client_id in set(due.values_list("client", flat=True).distinct()):
        own = due.filter(client=client_id)
        texts = describe(list(own.order_by("subject").values_list("subject", flat=True)[: outbox.LISTED]))
        first = [{"kind": kind.value, noun: subject, "message": text} for subject, text in texts.items()]
        with transaction.atomic():
            if number := own.update(reported=True):
                for recipient in Recipient.objects.select_for_update().filter(
                    client=client_id, **{kind.value: True}
                ):
                    outbox.add(recipient, kind, number, first[:number])
