"""What has passed through queue types. The caller has chosen ones that its actor may see."""

from collections.abc import Collection
from datetime import UTC, datetime

from django.db.models import Sum
from django.utils import timezone

from sluiceway.dispatcher.traffic import PARTS, Counts, beginning
from sluiceway.processes.models import Traffic


def totals(queue_ids: Collection[int]) -> dict[int, Counts]:
    """Each one's counts since it was made. Pruning does not lower them."""
    rows = Traffic.objects.filter(span=Traffic.EVER, queue_type__in=queue_ids)
    stored = {pk: Counts(*values) for pk, *values in rows.values_list("queue_type", *PARTS)}
    return {pk: stored.get(pk, Counts()) for pk in queue_ids}


def history(queue_ids: Collection[int], span: int, periods: int) -> list[tuple[datetime, Counts]]:
    """Their counts together in the last periods of `span` seconds, oldest first. The last has not ended."""
    last = beginning(timezone.now().timestamp(), span)
    beginnings = range(last - (periods - 1) * span, last + 1, span)
    rows = Traffic.objects.filter(span=span, began__gte=beginnings[0], queue_type__in=queue_ids)
    summed = rows.values_list("began").annotate(*(Sum(part) for part in PARTS))
    sums = {began: Counts(*values) for began, *values in summed}
    return [(datetime.fromtimestamp(began, UTC), sums.get(began, Counts())) for began in beginnings]
