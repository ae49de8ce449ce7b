"""The list of actions, which is also a queue's Executions, and the page of one action."""

from typing import Any

from django.contrib import admin
from django.db.models import Prefetch, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.html import format_html

from sluiceway.admin import action_verbs as verbs
from sluiceway.admin import logs, waits
from sluiceway.admin.action_filters import FINISHED, ActionRows, ByQueue, ByState, ByWorkflow
from sluiceway.admin.base import View
from sluiceway.admin.display import NOTHING, action_status, anchor, excerpt, moment, url
from sluiceway.admin.listing import ListAdmin
from sluiceway.admin.scope import actor_of
from sluiceway.admin.timeline import Times
from sluiceway.operations import why
from sluiceway.processes.logs import read_log
from sluiceway.processes.models import Action, Process
from sluiceway.states import SLEEPING_KINDS, ActionState
from sluiceway.workflows.models import WorkflowVersion

SHOWN_CHARACTERS = 20_000
SHOWN_ATTEMPTS = 50


@admin.register(Action)
class ActionAdmin(ListAdmin):
    live = True
    when_empty = "No action yet. Each transition of a process becomes one when it is reached."
    verbs = [
        *(verbs.Retry, verbs.Approve, verbs.Reject, verbs.RunNow),
        *(verbs.IgnoreQueue, verbs.Skip, verbs.ExportActions),
    ]
    list_display = ["number", "name", "queue", "status", "why", "started", "waited", "ran"]
    list_display_links = None
    list_filter = [ByState, ByQueue, ByWorkflow]
    lookups = ["process", "transition"]
    ordering = ["-id"]
    sortable_by = ["number"]  # Any other order would sort every row there is.

    def pages(self) -> dict[str, tuple[str, View]]:
        return super().pages() | {
            "change": ("<object_id>/change/", self.action_view),
            "log": ("<object_id>/log/<int:attempt>/", self.log_view),
            "output": ("<object_id>/output/", self.output_view),
        }

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        versions = WorkflowVersion.objects.select_related("workflow").only("number", "workflow__name")
        rows = super().get_queryset(request).defer("input", "output", "traceback")
        return rows.prefetch_related("queue_type", Prefetch("version", versions))

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ActionRows]:
        return ActionRows

    def enrich(self, request: HttpRequest, rows: list[Any]) -> None:
        waits.Waits(self, request).attach(rows, why.of_actions(actor_of(request), rows))

    def list_context(self, request: HttpRequest, rows: list[Any]) -> dict[str, Any]:
        context = super().list_context(request, rows)
        if (process := request.GET.get("process", "")).isdecimal():
            context["title"] += f" of process {process}"
        elif request.GET.get("state") == FINISHED:
            context["title"] = "Executions"
        return context

    def describe(self, row: Any) -> str:
        return f"{row} of {row.version.workflow} {row.process_id}"

    def action_view(self, request: HttpRequest, object_id: str) -> Any:
        action = self.get_object(request, object_id)
        self.enrich(request, [action])
        texts = {f"{name}_text": excerpt(name, SHOWN_CHARACTERS) for name in ("input", "output")}
        process = (
            f"{action.version.workflow} {action.process_id}",
            url(Process, "change", action.process_id),
        )
        earlier = list(action.earlier_attempts.order_by("-pk")[:SHOWN_ATTEMPTS])
        context = {
            **Action.objects.values("traceback", **texts).get(pk=action.pk),
            **waits.note(request, action),
            "action": action,
            "process": process,
            "trail": [("Processes", url(Process)), process],
            "takes_slot": action.kind not in SLEEPING_KINDS,
            "times": Times.of_attempt(action.kind, action),
            "attempts": [(attempt, Times.of_attempt(action.kind, attempt)) for attempt in earlier],
            "log": logs.tail(action.pk, action.attempt) if action.attempt else None,
            "children": action.children.select_related("workflow")
            .defer("input")
            .order_by("-pk")[:SHOWN_ATTEMPTS],
            "marks": [action_status(action)],
            "buttons": self.row_buttons(request, action),
        }
        final = action.state in (ActionState.SUCCEEDED, ActionState.SKIPPED)
        return self.live_page(request, "sluiceway/action.html", str(action), context, final)

    def log_view(self, request: HttpRequest, object_id: str, attempt: int) -> HttpResponse:
        action = self.get_object(request, object_id)
        if attempt > action.attempt:
            raise Http404(f"Action {action.pk} has no attempt {attempt}.")
        return _plain(read_log(action.pk, attempt).text, "text/plain")

    def output_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        row = Action.objects.filter(pk=self.get_object(request, object_id).pk)
        return _plain(
            row.values_list(excerpt("output", 2**30), flat=True).get() or "null", "application/json"
        )

    @admin.display(description="ID", ordering="id")
    def number(self, action: Action) -> str:
        return anchor(url(Action, "change", action.pk), action.pk)

    @admin.display(description="action")
    def name(self, action: Action) -> str:
        name = anchor(url(Action, "change", action.pk), action)
        return format_html(
            '<span class="sw-text">{}</span> <div class="sw-quiet">of {}</div>', name, self.of_process(action)
        )

    @admin.display(description="process")
    def of_process(self, action: Action) -> str:
        return anchor(
            url(Process, "change", action.process_id),
            f"{action.version.workflow}\N{NO-BREAK SPACE}{action.process_id}",
        )

    @admin.display(description="queue type")
    def queue(self, action: Action) -> str:
        return NOTHING if action.kind in SLEEPING_KINDS else str(action.queue_type)

    def status(self, action: Action) -> str:
        return action_status(action)

    @admin.display(description="why it waits")
    def why(self, action: Action) -> str:
        return waits.cell(action)

    def started(self, action: Action) -> str:
        return moment(action.started_at)

    def waited(self, action: Action) -> str:
        return Times.of_attempt(action.kind, action).waited

    def ran(self, action: Action) -> str:
        return Times.of_attempt(action.kind, action).ran


def _plain(text: str, kind: str) -> HttpResponse:
    # Without the header, and without a host's SecurityMiddleware, a browser might take a log for a page.
    return HttpResponse(
        text, content_type=f"{kind}; charset=utf-8", headers={"X-Content-Type-Options": "nosniff"}
    )
