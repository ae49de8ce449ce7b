"""The Overview's line of lamps: the dispatcher, Redis, the hosts and the alerts."""

from datetime import timedelta
from typing import NamedTuple

from django.http import HttpRequest

from sluiceway.admin.display import badge, span, url
from sluiceway.admin.scope import actor_of, may
from sluiceway.broker import bell
from sluiceway.operations import alerts
from sluiceway.operations.report import count
from sluiceway.queues.models import Host, Recipient

SLOW_TICK = timedelta(seconds=2)


class Part(NamedTuple):
    name: str
    mark: str
    detail: str = ""
    address: str = ""


def health(request: HttpRequest) -> list[Part]:
    redis = bell.redis_answers()
    parts = [
        _dispatcher(bell.dispatcher_pulse() if redis else {}, redis),
        Part("Redis", badge("serving", "Answers") if redis else badge("down", "No answer")),
    ]
    if may(request, "view_host"):
        parts.append(_hosts())
    if may(request, "view_recipient"):
        parts.append(_alerts(list(actor_of(request).visible(Recipient))))
    return parts


def _dispatcher(pulse: dict[str, str], redis: bool) -> Part:
    if not pulse:
        return Part("Dispatcher", badge("down", "None leads" if redis else "Needs Redis"))
    lag = timedelta(seconds=float(pulse["lag"]))
    mark = badge("waiting", "Slow") if lag > SLOW_TICK else badge("serving", "Leads")
    return Part("Dispatcher", mark, f"lag {span(lag)}")


def _hosts() -> Part:
    draining = list(Host.objects.values_list("draining", flat=True))
    serving = draining.count(False)
    mark = badge("serving", f"{serving} serving") if serving else badge("down", "None serves")
    return Part("Hosts", mark, f"{sum(draining)} draining" if any(draining) else "", url(Host))


def _alerts(recipients: list[Recipient]) -> Part:
    if missed := sum(bool(alert.error) for alert in alerts.latest(recipients).values()):
        mark = badge("attention", f"{count(missed, 'recipient')} not reached")
    elif alerts.mail_stays_here() and not all(each.is_webhook for each in recipients):
        mark = badge("attention", "Email is not set up")
    else:
        mark = (
            badge("serving", count(len(recipients), "recipient")) if recipients else badge("", "No recipient")
        )
    return Part("Alerts", mark, address=url(Recipient))
