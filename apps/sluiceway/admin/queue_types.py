"""The queue list, and a queue type's form."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ORDER_VAR, ChangeList
from django.db.models import Case, QuerySet, Value, When
from django.http import HttpRequest
from django.utils.html import format_html

from sluiceway.admin import queue_verbs
from sluiceway.admin.budget import Budget
from sluiceway.admin.display import anchor, badge, meter, url
from sluiceway.admin.editing import EditableAdmin
from sluiceway.admin.listing import Rows
from sluiceway.admin.scope import actor_of, may
from sluiceway.admin.windows import WindowInline
from sluiceway.operations import live, queue_types, windows
from sluiceway.operations.access import Actor, several_clients
from sluiceway.processes.models import Monitor
from sluiceway.queues.models import QueueType

# The columns that show a part of the live state, and that part.
LIVE_COLUMNS = {
    "status": "status",
    "priority_now": "priority",
    "max_slots_now": "max_slots",
    "used_slots": "used_slots",
    "hold": "hold",
    "waiting": "waiting",
}


def status_badge(state: live.QueueState) -> str:
    return badge(state.status, state.status.label)


def slots_in_use(state: live.QueueState) -> str:
    return format_html(
        '<span class="sw-nowrap">{} {} <span class="sw-quiet">of {}</span></span>',
        meter(state.used_slots, state.limit, "wait" if state.used_slots > state.limit else "busy"),
        state.used_slots,
        state.limit,
    )


def _in_force(now: int, own: int) -> str:
    if now == own:
        return str(now)
    hint = "Set by a time window or by Modify"
    return format_html('{} <span class="sw-quiet sw-nowrap" title="{}">(usually {})</span>', now, hint, own)


class QueueRows(Rows):
    def get_ordering(self, request: HttpRequest, queryset: QuerySet[Any]) -> Any:
        # No column holds the live state, so to sort by it the database is told each row's value.
        self.states = live.states(queryset) if self.params.get(ORDER_VAR) else {}
        return super().get_ordering(request, queryset)

    def get_ordering_field(self, field_name: Any) -> Any:
        if (part := LIVE_COLUMNS.get(field_name)) and self.states:
            return Case(*(When(pk=pk, then=Value(getattr(state, part))) for pk, state in self.states.items()))
        return super().get_ordering_field(field_name)


@admin.register(QueueType)
class QueueTypeAdmin(EditableAdmin):
    live = True
    summary_template = "sluiceway/queue_types_summary.html"
    verbs = [
        queue_verbs.StartQueue,
        queue_verbs.StopQueue,
        queue_verbs.Modify,
        queue_verbs.Resize,
        queue_verbs.OpenMonitor,
        queue_verbs.OpenExecutions,
        queue_verbs.OpenReport,
        queue_verbs.ExportQueueTypes,
        queue_verbs.KillWorker,
        queue_verbs.KillAllWorkers,
        queue_verbs.DeleteQueueTypes,
    ]
    list_display = [
        *("name", "status", "staffing", "priority_now", "max_slots_now"),
        *("used_slots", "hold", "waiting", "ert", "id"),
    ]
    list_per_page = 200
    search_fields = ["name"]
    inlines = [WindowInline]
    fieldsets = [
        (None, {"fields": ["name", "workers", "execution_priority"]}),
        ("Slots", {"fields": ["max_slots", "priority", "consider_ert", "exclusive", "timezone"]}),
        ("Further limits", {"fields": ["rate_limit", "max_per_key", "wait_alert_after"]}),
    ]

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return QueueRows

    def get_list_display(self, request: HttpRequest) -> Any:
        columns = list(super().get_list_display(request))
        if actor_of(request).oversees and several_clients():
            columns.insert(len(self.list_display), "client")
        return columns

    def get_list_select_related(self, request: HttpRequest) -> Any:
        return ["client"]

    def enrich(self, request: HttpRequest, rows: list[Any]) -> None:
        states = live.states(rows)
        rows[:] = [row for row in rows if row.pk in states]  # One may have been deleted in between.
        for row in rows:
            row.state, row.monitored = states[row.pk], may(request, "view_action")

    def list_context(self, request: HttpRequest, rows: list[Any]) -> dict[str, Any]:
        parts = ("used_slots", "limit", "hold", "waiting")
        totals = {part: sum(getattr(row.state, part) for row in rows) for part in parts}
        return super().list_context(request, rows) | {"budget": Budget.now(), "totals": totals}

    def form_context(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        state = live.states([row])[row.pk]
        return super().form_context(request, row) | {"marks": [status_badge(state)]}

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        if workers := form.base_fields.get("workers"):
            workers.help_text += f" {Budget.now()}"
            workers.help_text += " To change this while work goes on, use Resize." if obj else ""
        return form

    def store(self, actor: Actor, row: Any, form: Any) -> None:
        """Left to `save_related`, which knows the windows too."""

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        # Each save checks an exclusive queue type against what is stored. So windows go first when it is
        # to be exclusive, and last when it is ceasing to be.
        actor, queue_type = actor_of(request), form.instance
        if not (change and queue_type.exclusive):
            queue_types.save(actor, queue_type)
        for formset in formsets:
            edited = formset.save(commit=False)
            for window in formset.deleted_objects:
                windows.delete(actor, window)
            for window in edited:
                window.queue_type = queue_type
                windows.save(actor, window)
        if change and queue_type.exclusive:
            queue_types.save(actor, queue_type)

    @admin.display(ordering="stopped")
    def status(self, row: Any) -> str:
        return status_badge(row.state)

    @admin.display(description="workers", ordering="workers")
    def staffing(self, row: Any) -> str:
        if row.state.live_workers == row.workers:
            return str(row.workers)
        return format_html(
            '{} <span class="sw-quiet sw-nowrap">({} live)</span>', row.workers, row.state.live_workers
        )

    @admin.display(description="priority", ordering="priority")
    def priority_now(self, row: Any) -> str:
        return _in_force(row.state.priority, row.priority)

    @admin.display(description="max. slots", ordering="max_slots")
    def max_slots_now(self, row: Any) -> str:
        return _in_force(row.state.max_slots, row.max_slots)

    @admin.display(ordering="pk")
    def used_slots(self, row: Any) -> str:
        return slots_in_use(row.state)

    @admin.display(ordering="pk")
    def hold(self, row: Any) -> str:
        return self._monitored(row, row.state.hold)

    @admin.display(ordering="pk")
    def waiting(self, row: Any) -> str:
        return self._monitored(row, row.state.waiting)

    def _monitored(self, row: Any, number: int) -> str:
        text = f"{number:,}"
        return anchor(url(Monitor, queue_type=row.pk), text) if number and row.monitored else text

    @admin.display(description="consider ERT", ordering="consider_ert")
    def ert(self, row: QueueType) -> str:
        return "Yes" if row.consider_ert else "No"
