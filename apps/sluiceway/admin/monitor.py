"""Live actions, as one list and grouped by queue type, and the approvals among them."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.text import Truncator

from sluiceway.admin import action_verbs, queue_verbs
from sluiceway.admin.action_filters import ByQueue
from sluiceway.admin.actions import ActionAdmin
from sluiceway.admin.base import View
from sluiceway.admin.display import moment, url
from sluiceway.admin.filters import by_choice
from sluiceway.admin.listing import ListAdmin
from sluiceway.admin.queue_types import slots_in_use, status_badge
from sluiceway.admin.scope import actor_of, may
from sluiceway.operations import actions, live
from sluiceway.processes.models import Action, Approval, Monitor
from sluiceway.queues.models import QueueType
from sluiceway.states import LIVE_ACTION, ActionState

RUNNING_SHOWN = 500


class PartOfActions(ActionAdmin):
    def pages(self) -> dict[str, tuple[str, View]]:
        return ListAdmin.pages(self)  # Its rows lead to the one action page.


@admin.register(Monitor)
class MonitorAdmin(PartOfActions):
    when_empty = "No action is running, waiting or sleeping."
    verbs = [action_verbs.RunNow, action_verbs.IgnoreQueue, action_verbs.Skip, action_verbs.ExportActions]
    list_filter = [by_choice("state", "state", [(s, s.capitalize()) for s in LIVE_ACTION]), ByQueue]
    ordering = ["state", "queue_type_id", "id"]  # The index's own order, which puts running before waiting.

    def pages(self) -> dict[str, tuple[str, View]]:
        return super().pages() | {"grouped": ("by-queue-type/", self.grouped_view)}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(state__in=LIVE_ACTION)

    def _tabs(self, request: HttpRequest) -> list[tuple[str, str, bool]]:
        views = {"Live actions": url(Monitor), "By queue type": url(Monitor, "grouped")}
        tabs = [(label, address, address == request.path) for label, address in views.items()]
        return tabs if may(request, "view_queuetype") else []

    def list_context(self, request: HttpRequest, rows: list[Any]) -> dict[str, Any]:
        return super().list_context(request, rows) | {"tabs": self._tabs(request)}

    def grouped_view(self, request: HttpRequest) -> Any:
        actor = actor_of(request)
        actor.require("view_queuetype")
        queue_types = list(actor.visible(QueueType))
        states = live.states(queue_types)
        running = super().get_queryset(request).filter(state=ActionState.RUNNING)[:RUNNING_SHOWN]
        verbs = [queue_verbs.StartQueue, queue_verbs.StopQueue, queue_verbs.Modify]
        groups = [
            {
                "queue_type": row,
                "state": states[row.pk],
                "status": status_badge(states[row.pk]),
                "slots": slots_in_use(states[row.pk]),
                "running": [action for action in running if action.queue_type_id == row.pk],
                "buttons": [
                    verb.button(request, QueueType, row) for verb in verbs if verb.offered(request, row)
                ],
            }
            for row in queue_types
            if row.pk in states
        ]
        context = {"groups": groups, "tabs": self._tabs(request)}
        return self.live_page(request, "sluiceway/monitor.html", "Monitor", context)


class ApproveInRow(action_verbs.Approve):
    short_label = "Approve"


class RejectInRow(action_verbs.Reject):
    short_label = "Reject"


@admin.register(Approval)
class ApprovalAdmin(PartOfActions):
    lead = "What waits for the decision of a group that you belong to."
    when_empty = "Nothing waits for your decision."
    verbs = [ApproveInRow, RejectInRow]
    list_display = ["number", "question", "of_process", "group", "since", "expires"]
    list_filter = []
    ordering = ["id"]

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_view_permission(request) or action_verbs.Approve.allowed(request)

    def has_module_permission(self, request: HttpRequest) -> bool:
        """A host's own staff find this in their menu only while something waits for them."""
        return self.may(request, "view") or (
            self.has_view_permission(request) and self.get_queryset(request).exists()
        )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        waiting = actions.approvals(actor_of(request)).values("pk")
        return super().get_queryset(request).filter(pk__in=waiting)

    def enrich(self, request: HttpRequest, rows: list[Any]) -> None:
        inputs = dict(Action.objects.filter(pk__in=[row.pk for row in rows]).values_list("pk", "input"))
        for row in rows:
            row.message = (inputs.get(row.pk) or {}).get("message") or str(row)

    @admin.display(description="message")
    def question(self, action: Any) -> str:
        return format_html('<span class="sw-text">{}</span>', Truncator(action.message).chars(300))

    def group(self, action: Action) -> str:
        return action.awaited

    def since(self, action: Action) -> str:
        return moment(action.started_at or action.executable_at)

    def expires(self, action: Action) -> str:
        return moment(action.wake_at)
