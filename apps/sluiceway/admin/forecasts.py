"""How an expected time is written."""

from datetime import datetime

from django.utils import timezone
from django.utils.html import format_html

from sluiceway.admin.display import moment, span
from sluiceway.dispatcher.forecasting.prospects import Prospect, Unknown
from sluiceway.dispatcher.forecasting.survey import Basis
from sluiceway.processes.models import Process


def expected(when: datetime | None, basis: Basis, unknown: Unknown | None = None, short: bool = False) -> str:
    """With `short`, the reason why it is unknown shows only on pointing at it."""
    if when is None:
        reason = unknown.message if unknown else ""
        if short:
            return format_html('<span class="sw-quiet" title="{}">Unknown</span>', reason)
        return format_html('Unknown. <span class="sw-quiet">{}</span>', reason)
    return format_html(
        '{}{} <span class="sw-quiet">in&nbsp;{}</span>',
        "Not before " if basis is Basis.PART else "",
        moment(when),
        span(when - timezone.now()),
    )


def facts(process: Process, prospect: Prospect | None) -> dict[str, str]:
    if prospect is None:
        return {}
    to_start = prospect.starts_at and not process.started_at
    return {
        "expected_start": expected(prospect.starts_at, prospect.basis) if to_start else "",
        "expected_finish": expected(prospect.finishes_at, prospect.basis, prospect.unknown),
    }
