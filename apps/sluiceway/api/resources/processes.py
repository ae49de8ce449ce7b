from functools import partial
from typing import Any

from django.db.models import Case, OuterRef, Q, Subquery, Value, When
from django.db.models.functions import Coalesce
from django.http import HttpResponseBase
from django.urls import path
from django_filters import rest_framework as filters
from drf_spectacular.utils import PolymorphicProxySerializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from sluiceway.api import starts, verbs
from sluiceway.api.base import Listing, Resource, route
from sluiceway.api.fields import Data, ModelShape, PriorityWord, Shape
from sluiceway.api.listing import IdFilter, NameOrIdFilter, StateFilter
from sluiceway.api.waits import ForecastShape, UnknownShape, WaitingReasonShape
from sluiceway.operations import exports, forecast, processes, retries, starting, why
from sluiceway.operations.hints import needing_attention
from sluiceway.processes.models import Action, Process
from sluiceway.processes.outputs import outputs_of
from sluiceway.states import ADMITTED, ActionState, ProcessState


class ProcessShape(ModelShape):
    workflow = serializers.CharField(source="workflow.name", read_only=True)
    version = serializers.IntegerField(source="version.number", read_only=True)
    priority = PriorityWord(read_only=True)
    outputs = serializers.DictField(child=Data(allow_null=True), read_only=True, help_text="By transition.")
    waits_for_slot = serializers.BooleanField(read_only=True)
    waiting_reason = WaitingReasonShape(read_only=True, allow_null=True)
    forecast = ForecastShape(read_only=True, allow_null=True)
    forecast_unknown = UnknownShape(read_only=True, allow_null=True, help_text="Why a live one has none.")

    class Meta:
        model = Process
        fields: tuple[str, ...] = (
            *("id", "workflow", "version", "state", "priority", "key", "outputs", "error", "stopped"),
            *("needs_attention", "waits_for_slot", "parent", "started_by", "scheduled_for", "created_at"),
            *("admitted_at", "started_at", "finished_at", "waiting_reason", "forecast", "forecast_unknown"),
        )
        read_only_fields = fields


class ProcessDetailShape(ProcessShape):
    input = Data(read_only=True, allow_null=True)

    class Meta(ProcessShape.Meta):
        fields = (*ProcessShape.Meta.fields, "input")


class ProcessFilter(filters.FilterSet):  # type: ignore[misc]
    workflow = NameOrIdFilter(help_text="Its name or id.")
    state = StateFilter(choices=ProcessState.choices())
    key = filters.CharFilter(strip=False)
    needs_attention = filters.BooleanFilter(method="flagged")
    parent = IdFilter()

    def flagged(self, rows: Any, _name: str, wanted: bool) -> Any:
        return rows.filter(needing_attention() if wanted else Q(needs_attention=False))


# Asked by exclusion, which no index serves. SQLite would otherwise read the index of all waiting actions.
_WAITING = Action.objects.filter(process=OuterRef("pk"), superseded=0).exclude(
    state__in=[state for state in ActionState if state not in (ActionState.WAITING, ActionState.READY)]
)
# Not EXISTS, which PostgreSQL may answer by reading every action once.
_WAITS = Coalesce(Subquery(_WAITING.values(found=Value(True))[:1]), False)


class ProcessResource(Resource):
    queryset = (
        Process.objects.select_related("workflow", "version")
        .defer("input", "version__definition", "workflow__input_schema")
        .annotate(waits_for_slot=Case(When(state__in=ADMITTED, then=_WAITS), default=False))
    )
    shape: Any = ProcessShape

    def complete(self, rows: list[Any]) -> list[Any]:
        outputs, waits = outputs_of(rows), why.of_processes(self.actor, rows)
        # A start does not wait for a forecast.
        prospects = forecast.of_processes(self.actor, rows, work_out=self.request.method != "POST")
        for row in rows:
            prospect = prospects.get(row.pk)
            row.forecast = prospect if prospect and prospect.finishes_at else None
            row.forecast_unknown = prospect and prospect.unknown
            row.outputs, row.waiting_reason = outputs[row.pk], waits.get(row.pk)
        return rows


def one_or_list(name: str, one: Any, item: Any) -> Any:
    return PolymorphicProxySerializer(name, [one, item(many=True)], None, many=False)


STARTED = one_or_list("ProcessOrList", ProcessShape, starts.StartedShape)


class Processes(ProcessResource, Listing):
    filterset_class = ProcessFilter
    orderings = ("-id", "id")
    export = exports.processes

    @route("processes", "List processes, newest first", needs="view_process")
    def get(self, request: Request) -> HttpResponseBase:
        return self.page()

    @route(
        "processes-start",
        "Start a process, or a list of up to 10,000, all or none. A known key gives that process again",
        needs="add_process",
        body=one_or_list("StartOrList", starts.StartShape, starts.StartShape),
        example={"workflow": "orders", "input": {"id": 7}, "priority": "high", "key": "order-7"},
        answers={201: STARTED, 200: STARTED},
    )
    def post(self, request: Request) -> Response:
        if isinstance(request.data, list):
            return starts.start_list(self.actor, request.data)
        process, created = starting.submit(self.actor, starts.read(request.data))
        return self.show(self.actor.get(self.queryset, process), 201 if created else 200)


class OneProcess(ProcessResource):
    queryset = ProcessResource.queryset.defer(None).defer("version__definition")
    shape = ProcessDetailShape

    @route("process", "Read a process", needs="view_process", answers={200: ProcessDetailShape})
    def get(self, request: Request, **_: Any) -> Response:
        return self.show(self.row())


class VersionChoiceShape(serializers.Serializer[Any]):
    current_version = serializers.BooleanField(
        default=False, help_text="Keep what succeeded, and take the rest from the workflow's current version."
    )


class RetryShape(Shape, VersionChoiceShape):
    pass


class RetryPreviewShape(Shape):
    reruns = serializers.DictField(child=serializers.IntegerField(), help_text="Actions, by transition.")
    follows = serializers.ListField(child=serializers.CharField(), help_text="These are decided anew.")
    handlers = serializers.ListField(child=serializers.CharField(), help_text="These have run already.")


class RetryPreview(ProcessResource):
    @route(
        "processes-retry-preview",
        "See what a retry would rerun",
        needs="retry_process",
        query=VersionChoiceShape,
        answers={200: RetryPreviewShape},
    )
    def get(self, request: Request, **_: Any) -> Response:
        preview = retries.preview(self.actor, self.row(), **self.query())
        return Response(
            {
                "reruns": {named.transition: number for named, number in preview.reruns.items()},
                "follows": [named.transition for named in preview.follows],
                "handlers": [named.transition for named in preview.handlers],
            }
        )


class PrioritiseShape(Shape):
    priority = PriorityWord()


verb = partial(verbs.verb, "processes", Processes)

urlpatterns = [
    *verb("cancel", processes.cancel, "Cancel", needs="cancel_process"),
    *verb("stop", processes.stop, "Stop: running actions finish, the rest are held", needs="stop_process"),
    *verb("resume", processes.resume, "Resume after a stop", needs="stop_process"),
    *verb(
        "retry",
        processes.retry,
        "Rerun what failed or was interrupted, and what follows it",
        needs="retry_process",
        body=RetryShape,
        example={"current_version": False},
    ),
    *verb(
        "prioritise",
        processes.prioritise,
        "Change the priority",
        needs="prioritise_process",
        body=PrioritiseShape,
        example={"priority": "high"},
    ),
    path("processes/", Processes.as_view(), name="processes"),
    path("processes/<id>/", OneProcess.as_view(), name="process"),
    path("processes/<id>/retry/preview/", RetryPreview.as_view(), name="processes-retry-preview"),
]
