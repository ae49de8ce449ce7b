"""The Overview: what runs, what waits and until when, and whether anything is wrong."""

from datetime import timedelta
from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from sluiceway.admin import charts, queue_verbs
from sluiceway.admin.base import View
from sluiceway.admin.budget import Budget
from sluiceway.admin.display import NOTHING, span, url
from sluiceway.admin.listing import ListAdmin
from sluiceway.admin.overview_health import health
from sluiceway.admin.paging import bounded_count
from sluiceway.admin.queue_types import slots_in_use, status_badge
from sluiceway.admin.scope import actor_of, may
from sluiceway.admin.verbs import Button
from sluiceway.dispatcher.backlog import oldest_waits
from sluiceway.operations import engine, forecast, live, traffic
from sluiceway.processes.models import NeedsAttention, Overview, Process
from sluiceway.queues.models import Engine, QueueType, Recipient
from sluiceway.workflows.models import Workflow

ATTENTION_SHOWN = 5


class Kill(queue_verbs.KillWorker):
    short_label = "Kill"


@admin.register(Overview)
class OverviewAdmin(ListAdmin):
    def pages(self) -> dict[str, tuple[str, View]]:
        return {"changelist": ("", self.overview_view)}

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may(request, "view_process") or may(request, "view_queuetype")

    def overview_view(self, request: HttpRequest) -> Any:
        context: dict[str, Any] = {
            "buttons": [Button("All pages", f"{reverse('admin:index')}?all")],
            "health": health(request),
            "now": timezone.now(),
            "first_steps": _first_steps(request),
            "may": {name: may(request, f"view_{name}") for name in ("action", "engine")},
        }
        if may(request, "view_process"):
            context |= self._processes(request)
        if may(request, "view_queuetype"):
            queue_types = list(actor_of(request).visible(QueueType).select_related("client"))
            context |= {"budget": Budget.now(), "queues": _queues(request, queue_types)}
            context |= _charts(request, queue_types) | {"oversees": actor_of(request).oversees}
        return self.live_page(request, "sluiceway/overview.html", str(self.opts.verbose_name_plural), context)

    def _processes(self, request: HttpRequest) -> dict[str, Any]:
        lister: Any = self.admin_site.get_model_admin(NeedsAttention)
        flagged = lister.get_queryset(request)
        latest = list(flagged.order_by("-pk")[:ATTENTION_SHOWN])
        lister.enrich(request, latest)
        return {
            "counts": engine.counts(actor_of(request)),
            "limit": Engine.get().process_limit,
            "attention_count": bounded_count(flagged),
            "attention": [(row, lister.status(row), lister.problem(row)) for row in latest],
        }


def _queues(request: HttpRequest, queue_types: list[QueueType]) -> list[dict[str, Any]]:
    states = live.states(queue_types)
    waits, clearings = oldest_waits(states), forecast.of_queue_types(actor_of(request))
    verbs = [queue_verbs.StartQueue, queue_verbs.StopQueue, Kill]
    return [
        {
            "queue_type": row,
            "state": states[row.pk],
            "status": status_badge(states[row.pk]),
            "slots": slots_in_use(states[row.pk]),
            "wait": span(wait) if (wait := timedelta(seconds=waits[row.pk])) else NOTHING,
            "overdue": row.wait_alert_after and wait >= row.wait_alert_after,
            "clearing": clearings.get(row.pk),
            "buttons": [
                Button("Traffic", f"?queue_type={row.pk}#traffic"),
                *(
                    verb.button(request, QueueType, row, short=True)
                    for verb in verbs
                    if verb.offered(request, row)
                ),
            ],
        }
        for row in queue_types
    ]


def _charts(request: HttpRequest, queue_types: list[QueueType]) -> dict[str, Any]:
    """Of the queue type and the period that the address names, and else of all in the last hour."""
    chosen = next((row for row in queue_types if str(row.pk) == request.GET.get("queue_type")), None)
    period = charts.PERIODS.get(request.GET.get("period", ""), charts.PERIODS["hour"])
    history = traffic.history(
        [row.pk for row in ([chosen] if chosen else queue_types)], period.span, period.bars
    )
    kept: dict[str, Any] = {"queue_type": chosen.pk} if chosen else {}
    return {
        "charts": [charts.Throughput(history, period), charts.Waiting(history, period)],
        "charted": chosen,
        "periods": [
            (each.label, url(Overview, period=name, **kept), each is period)
            for name, each in charts.PERIODS.items()
        ],
    }


def _first_steps(request: HttpRequest) -> dict[str, Any] | None:
    """The way to a first process, until there has been one."""
    actor = actor_of(request)
    if not may(request, "view_workflow") or actor.visible(Process).exists():
        return None
    workflows = actor.visible(Workflow)
    deployed = workflows.exclude(current_version=None).first()
    addable = {"workflow": Workflow, "queuetype": QueueType, "recipient": Recipient}
    return {
        "deployed": deployed,
        "workflow": deployed or workflows.first(),
        "add": {name: url(model, "add") for name, model in addable.items() if may(request, f"add_{name}")},
    }
