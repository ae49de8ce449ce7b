"""The filters of the largest table, written so that its few indexes serve them."""

from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest

from sluiceway.admin import filters
from sluiceway.admin.listing import Rows
from sluiceway.admin.scope import actor_of
from sluiceway.operations.hints import Likely
from sluiceway.processes.models import Process
from sluiceway.queues.models import QueueType
from sluiceway.states import LIVE_ACTION, RETRYABLE_ACTION, SLEEPING_KINDS, ActionState
from sluiceway.workflows.models import WorkflowVersion

FINISHED = "finished"
COMMON = (FINISHED, ActionState.SUCCEEDED)  # What most actions are, so that any other filter is the narrower.
FEW_PROCESSES = 2000


class ByState(filters.ChoiceFilter):
    title = parameter_name = "state"
    options = filters.by_choice("state", "state", ActionState.choices()).options | {
        "broken": ("Failed or interrupted", Q(state__in=RETRYABLE_ACTION)),
        FINISHED: ("All finished", Q(state__in=[state for state in ActionState if state not in LIVE_ACTION])),
    }

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if self.value() in COMMON and {"workflow", "process"} & request.GET.keys():
            rows = queryset.filter(Likely(self.options[str(self.value())][1]))
        else:
            rows = super().queryset(request, queryset)
        # What a retry has replaced did run, so it is among the executions, and in no other list.
        return rows if self.value() == FINISHED else rows.filter(superseded=0)


class ByQueue(filters.ByQueueType):
    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        # What only sleeps has a queue type in its row, but never passes through it.
        rows = super().queryset(request, queryset)
        return rows.exclude(kind__in=SLEEPING_KINDS) if self.ids() else rows


class ByWorkflow(filters.ByWorkflow):
    """No index leads from a workflow to its actions, so they are found by process or else by state."""

    by_process = False

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not (ids := self.ids()):
            return queryset
        processes = Process.objects.filter(workflow__in=ids).values("pk")
        state_is_common = request.GET.get("state") in (None, *COMMON)
        self.by_process = state_is_common or not processes[FEW_PROCESSES:].exists()
        if self.by_process:
            return queryset.filter(process__in=processes)
        return queryset.filter(version__in=WorkflowVersion.objects.filter(workflow__in=ids).values("pk"))


class ActionRows(Rows):
    def get_queryset(self, request: HttpRequest, exclude_parameters: Any = None) -> QuerySet[Any]:
        rows = super().get_queryset(request, exclude_parameters)
        if any(isinstance(each, ByWorkflow) and each.by_process for each in self.filter_specs):
            # Process by process, so that a page is full before the rest is read.
            ascending = not str(rows.query.order_by[0]).startswith("-")
            return rows.order_by("process_id", "id") if ascending else rows.order_by("-process_id", "-id")
        if "process" in self.params:
            return rows
        # With every state and queue type named, SQLite reads one page from each run of the index on
        # (state, queue type, id). Otherwise it sorts all that match, or reads past other clients' rows.
        if "queue_type" not in self.params:
            every = actor_of(request).visible(QueueType.with_deleted.all())
            rows = rows.filter(queue_type__in=list(every.values_list("pk", flat=True)))
        return rows if "state" in self.params or self.opts.proxy else rows.filter(state__in=list(ActionState))
