"""The lists of processes: all of them, the Queue Processor, and Needs attention."""

from typing import Any

from django.contrib import admin
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Left
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join
from django.utils.text import Truncator

from sluiceway.admin import forecasts, process_page, waits
from sluiceway.admin import process_verbs as verbs
from sluiceway.admin.base import View
from sluiceway.admin.display import anchor, badge, moment, since, url
from sluiceway.admin.filters import ByPriority, ByWorkflow, by_choice
from sluiceway.admin.listing import ListAdmin
from sluiceway.admin.scope import actor_of, is_id, may
from sluiceway.admin.verbs import Button
from sluiceway.operations import engine, forecast, why
from sluiceway.processes.models import Action, NeedsAttention, Process, QueueProcessor
from sluiceway.processes.tally import unpack
from sluiceway.queues.models import Engine
from sluiceway.states import ENDED_PROCESS, LIVE_PROCESS, RETRYABLE_ACTION, ActionState, ProcessState

ITS_ACTIONS = Action.objects.filter(process=OuterRef("pk"), superseded=0)


def marks(process: Any) -> list[str]:
    """Its state, and whatever else holds it up."""
    found = [badge(process.state)]
    if process.state in LIVE_PROCESS:
        if process.stopped:
            found.append(badge("stopped"))
        elif process.workflow.stopped:
            found.append(badge("stopped", "Workflow stopped"))
        elif process.queue_type and process.queue_type.stopped:
            found.append(badge("stopped", "Queue stopped"))
        if process.waits_for_slot:
            found.append(badge("waiting", "Waiting for a slot"))
        if process.needs_attention:
            found.append(badge("attention", "Needs attention"))
    return list(found)


@admin.register(Process)
class ProcessAdmin(ListAdmin):
    live = True
    when_empty = "No process yet. Open a deployed workflow and press Start process."
    verbs = [
        *(verbs.Retry, verbs.RetryOnCurrent, verbs.SendSignal, verbs.Prioritise),
        *(verbs.Stop, verbs.Resume, verbs.Cancel, verbs.ExportProcesses),
    ]
    list_display = ["number", "name", "status", "why", "level", "created", "took"]
    list_display_links = None
    list_filter = [
        by_choice(
            "state",
            "state",
            ProcessState.choices(),
            stopped=("Stopped", Q(stopped=True, state__in=LIVE_PROCESS)),
        ),
        ByWorkflow,
        ByPriority,
    ]
    lookups = ["parent", "parent_action"]
    search_fields = ["key"]
    search_help_text = "By ID or by the whole key."
    ordering = ["-id"]
    sortable_by = ["number"]  # Any other order would sort every row there is.

    def pages(self) -> dict[str, tuple[str, View]]:
        return super().pages() | {"change": ("<object_id>/change/", self.process_view)}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        # Fetched apart, since with joins the databases may sort all rows before they take one page.
        rows = super().get_queryset(request).prefetch_related("workflow", "queue_type")
        return rows.defer("input", "queues")

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        if not (term := search_term.strip()):
            return queryset, False
        found = Q(key=term) | Q(pk=term) if is_id(term) else Q(key=term)
        return queryset.filter(pk__in=Process.objects.filter(found).values("pk")), False

    def enrich(self, request: HttpRequest, rows: list[Any]) -> None:
        live = Process.objects.filter(pk__in=[row.pk for row in rows if row.state in LIVE_PROCESS])
        lacking = Exists(ITS_ACTIONS.filter(state__in=[ActionState.WAITING, ActionState.READY]))
        waiting = set(live.filter(lacking).values_list("pk", flat=True))
        for row in rows:
            row.waits_for_slot = row.pk in waiting
        waits.Waits(self, request).attach(rows, why.of_processes(actor_of(request), rows))

    def describe(self, row: Any) -> str:
        return f"{row.workflow} {row.pk}" + (f" ({row.key})" if row.key else "")

    def process_view(self, request: HttpRequest, object_id: str) -> Any:
        process = self.get_object(request, object_id)
        self.enrich(request, [process])
        context = process_page.context(request, process) | waits.note(request, process)
        context |= forecasts.facts(
            process, forecast.of_processes(actor_of(request), [process]).get(process.pk)
        )
        context |= {"marks": marks(process), "buttons": self.row_buttons(request, process)}
        title = f"{process.workflow} {process.pk}"
        return self.live_page(
            request, "sluiceway/process.html", title, context, process.state in ENDED_PROCESS
        )

    @admin.display(description="ID", ordering="id")
    def number(self, process: Process) -> str:
        return anchor(url(Process, "change", process.pk), process.pk)

    @admin.display(description="workflow")
    def name(self, process: Process) -> str:
        name = anchor(url(Process, "change", process.pk), process.workflow)
        return format_html(
            '{} <div class="sw-quiet sw-text">{}</div>', name, Truncator(process.key or "").chars(40)
        )

    def status(self, process: Process) -> str:
        return format_html_join(" ", "{}", zip(marks(process)))

    @admin.display(description="why it waits")
    def why(self, process: Process) -> str:
        return waits.cell(process)

    @admin.display(description="priority", ordering="priority")
    def level(self, process: Process) -> str:
        return process.get_priority_display()

    def created(self, process: Process) -> str:
        return moment(process.created_at)

    @admin.display(description="runtime")
    def took(self, process: Process) -> str:
        return since(process.started_at, process.finished_at)


class PartOfProcesses(ProcessAdmin):
    def pages(self) -> dict[str, tuple[str, View]]:
        return ListAdmin.pages(self)  # Its rows lead to the one process page.


@admin.register(QueueProcessor)
class QueueProcessorAdmin(PartOfProcesses):
    summary_template = "sluiceway/queue_processor_summary.html"
    when_empty = "No process is queued, ready or running."
    verbs = [verbs.Prioritise, verbs.Stop, verbs.Resume, verbs.Cancel, verbs.ExportProcesses, verbs.Cleanup]
    list_display = ["name", "number", "time", "level", "status", "why", "finish"]
    list_filter = [
        by_choice("state", "state", [(state, state.capitalize()) for state in reversed(LIVE_PROCESS)]),
        ByWorkflow,
        ByPriority,
    ]
    ordering = ["id"]
    sortable_by = ["number", "level"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(state__in=LIVE_PROCESS)

    def list_context(self, request: HttpRequest, rows: list[Any]) -> dict[str, Any]:
        context = super().list_context(request, rows)
        if may(request, "view_engine"):
            context["buttons"].insert(1, Button("Engine settings", url(Engine, "change", 1)))
        return context | {"counts": engine.counts(actor_of(request)), "limit": Engine.get().process_limit}

    def enrich(self, request: HttpRequest, rows: list[Any]) -> None:
        super().enrich(request, rows)
        prospects = forecast.of_processes(actor_of(request), rows)
        for row in rows:
            row.prospect = prospects[row.pk]

    @admin.display(description="expected finish")
    def finish(self, process: Any) -> str:
        found = process.prospect
        return forecasts.expected(found.finishes_at, found.basis, found.unknown, short=True)

    def time(self, process: Process) -> str:
        return moment(process.created_at)


class RetryInRow(verbs.Retry):
    short_label = "Retry"


@admin.register(NeedsAttention)
class NeedsAttentionAdmin(PartOfProcesses):
    lead = "Each has a failed or an interrupted action, and stays here until somebody has dealt with it."
    when_empty = "Nothing needs attention."
    verbs = [RetryInRow, verbs.RetryOnCurrent, verbs.Cancel, verbs.ExportProcesses]
    list_display = ["number", "name", "status", "problem", "created"]
    list_filter = [ByWorkflow]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        # As a subquery, or SQLite prefers the index by client, and reads all its processes.
        return super().get_queryset(request).filter(pk__in=Process.objects.filter(needs_attention=True))

    def enrich(self, request: HttpRequest, rows: list[Any]) -> None:
        super().enrich(request, rows)
        broken = ITS_ACTIONS.filter(state__in=RETRYABLE_ACTION).values(text=Left("error", 200))[:1]
        listed = Process.objects.filter(pk__in=[row.pk for row in rows])
        errors = dict(listed.values_list("pk", Subquery(broken)))
        for row in rows:
            # An action that fits no time window has no error. Why it waits is the problem.
            row.first_error = errors.get(row.pk) or row.error or (row.wait.message if row.wait else "")

    def problem(self, process: Any) -> str:
        steps = [name for name, tally in unpack(process.steps).items() if tally.failed or tally.interrupted]
        where = Truncator(", ".join(steps)).chars(60)
        return format_html(
            '<strong>{}</strong> <span class="sw-text">{}</span>',
            where,
            Truncator(process.first_error).chars(140),
        )
