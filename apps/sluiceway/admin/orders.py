"""The audit trail: every order, and the report of what happened."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html_join

from sluiceway.admin.base import View
from sluiceway.admin.display import NOTHING, anchor, badge, link, moment, url
from sluiceway.admin.filters import ByQueueType, ByWorkflow, by_choice
from sluiceway.admin.listing import ListAdmin
from sluiceway.admin.scope import actor_of, may
from sluiceway.operations import orders
from sluiceway.processes.models import Event, Order, Process, Report
from sluiceway.queues.models import QueueType

SHOWN = 50


@admin.register(Order)
class OrderAdmin(ListAdmin):
    live = True
    lead = "Who asked the engine for what, when, and what came of it."
    list_display = ["order", "at", "ordered_by", "status", "answer"]
    list_filter = [
        by_choice("state", "state", Order.State.choices),
        by_choice("verb", "verb", Order.Verb.choices),
    ]
    search_fields = ["=ordered_by"]
    search_help_text = "By user name."
    ordering = ["-id"]
    sortable_by = ["order"]

    def pages(self) -> dict[str, tuple[str, View]]:
        return super().pages() | {"change": ("<object_id>/change/", self.order_view)}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).defer("targets", "arguments")

    def order_view(self, request: HttpRequest, object_id: str) -> Any:
        order = self.get_object(request, object_id)
        events = actor_of(request).visible(Event).filter(order=order)
        # An order for the whole engine names other clients' queue types and workers.
        targets, arguments = ([], {}) if order.client_id is None else (order.targets, order.arguments)
        context = {
            "order": order,
            "marks": [badge(order.state)],
            "answer": orders.describe(order),
            "targets": ", ".join(map(str, targets[:SHOWN])) + (", …" if targets[SHOWN:] else ""),
            "arguments": arguments,
            "events": events.order_by("pk")[:SHOWN] if may(request, "view_event") else (),
        }
        final = order.state != Order.State.PENDING
        return self.live_page(request, "sluiceway/order.html", str(order), context, final)

    @admin.display(ordering="id")
    def order(self, order: Order) -> str:
        return f"{order.pk}\N{NO-BREAK SPACE}{order.get_verb_display()}"

    @admin.display(description="when")
    def at(self, order: Order) -> str:
        return moment(order.ordered_at)

    @admin.display(description="state")
    def status(self, order: Order) -> str:
        return badge(order.state)

    @admin.display(description="outcome")
    def answer(self, order: Order) -> str:
        return order.outcome or (
            f"{order.done + order.refused:,} so far" if order.done or order.refused else NOTHING
        )


@admin.register(Report)
class ReportAdmin(ListAdmin):
    live = True
    lead = "Starts, stops, changes, kills and window changes, with who and when."
    list_display = ["when", "person", "message", "about"]
    list_display_links = None
    list_filter = [ByQueueType, ByWorkflow]
    list_select_related = ["queue_type", "workflow"]
    lookups = ["process"]
    ordering = ["-id"]
    sortable_by = ["when"]

    def list_context(self, request: HttpRequest, rows: list[Any]) -> dict[str, Any]:
        context = super().list_context(request, rows)
        chosen = request.GET.get("queue_type", "")
        if chosen.isdecimal() and (one := actor_of(request).visible(QueueType).filter(pk=chosen).first()):
            context["title"] = f"Report: {one}"
        return context

    @admin.display(ordering="id")
    def when(self, event: Event) -> str:
        return moment(event.at)

    @admin.display(description="who")
    def person(self, event: Event) -> str:
        return event.who or "The engine"

    def about(self, event: Event) -> str:
        links = [
            link(row) for row in (event.queue_type, event.workflow) if row and not vars(row).get("deleted_at")
        ]
        for model, pk in ((Process, event.process_id), (Order, event.order_id)):
            if pk:
                links.append(
                    anchor(url(model, "change", pk), f"{model._meta.verbose_name}\N{NO-BREAK SPACE}{pk}")
                )
        return format_html_join(", ", "{}", zip(links))
