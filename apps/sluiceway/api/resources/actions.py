from functools import partial
from typing import Any

from django.db.models import F, Min, OuterRef, Subquery
from django.http import HttpResponse, HttpResponseBase
from django.urls import path
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from sluiceway.api import verbs
from sluiceway.api.base import Listing, Resource, View, route
from sluiceway.api.fields import Data, ModelShape, PriorityWord, Shape
from sluiceway.api.listing import IdFilter, NameOrIdFilter, StateFilter
from sluiceway.api.waits import WaitingReasonShape
from sluiceway.dispatcher.backlog import in_order
from sluiceway.operations import actions, exports, why
from sluiceway.operations.access import LARGEST_ID
from sluiceway.operations.hints import likely
from sluiceway.processes.logs import read_log
from sluiceway.processes.models import Action, Attempt
from sluiceway.queues.models import QueueType
from sluiceway.states import ActionState, Sleep

OF_AN_ATTEMPT = ("attempt", "state", "worker", "error", "executable_at", "started_at", "finished_at")


class ActionShape(ModelShape):
    queue_type_name = serializers.CharField(source="queue_type.name", read_only=True)
    priority = PriorityWord(read_only=True)
    sleep = serializers.ChoiceField(["", *Sleep], read_only=True, help_text="What it sleeps for, if it does.")
    waiting_reason = WaitingReasonShape(read_only=True, allow_null=True)

    class Meta:
        model = Action
        fields: tuple[str, ...] = (
            *("id", "process", "transition", "index", "kind", "queue_type", "queue_type_name", "key"),
            *(
                "priority",
                *OF_AN_ATTEMPT,
                "output",
                "progress",
                "sleep",
                "awaited",
                "wake_at",
                "waiting_reason",
            ),
        )
        read_only_fields = fields


class AttemptShape(ModelShape):
    class Meta:
        model = Attempt
        fields = read_only_fields = (*OF_AN_ATTEMPT, "traceback")


class ActionDetailShape(ActionShape):
    input = Data(read_only=True, allow_null=True)
    earlier_attempts = AttemptShape(many=True, read_only=True)

    class Meta(ActionShape.Meta):
        fields = (*ActionShape.Meta.fields, "input", "traceback", "earlier_attempts")


class ActionFilter(filters.FilterSet):  # type: ignore[misc]
    process = IdFilter()
    queue_type = NameOrIdFilter(help_text="Its name or id.")
    state = StateFilter(choices=ActionState.choices())
    transition = filters.CharFilter()
    sleep = filters.ChoiceFilter(choices=Sleep.choices(), method="sleeping")

    def filter_queryset(self, queryset: Any) -> Any:
        rows, given = super().filter_queryset(queryset), self.form.cleaned_data
        if given["process"] is not None:
            # Of a sum, which PostgreSQL cannot look for by walking the primary key from the oldest row.
            first = Action.objects.filter(process=given["process"]).aggregate(first=Min(F("pk") + 0))["first"]
            return rows.filter(likely(pk__gte=first or 0))
        if given["sleep"] or not (given["state"] or given["queue_type"]):
            return rows
        queue_types = self.request.actor.visible(QueueType.with_deleted.all())
        if given["queue_type"]:
            queue_types = queue_types.filter(pk__in=self.filters["queue_type"].ids(given["queue_type"]))
        if not given["state"]:
            rows = rows.filter(state__in=list(ActionState))  # The index by queue type begins with the state.
        # The index says where the list begins, so that the history before that is not read.
        heads = (Subquery(in_order(state, OuterRef("pk"))[:1]) for state in given["state"] or ActionState)
        firsts = [pk for row in queue_types.values_list(*heads) for pk in row if pk]
        return rows.filter(pk__gte=min(firsts)) if firsts else rows.none()

    def sleeping(self, rows: Any, _name: str, sleep: str) -> Any:
        return rows.filter(state=ActionState.SLEEPING, sleep=sleep)


class ActionResource(Resource):
    def complete(self, rows: list[Any]) -> list[Any]:
        waits = why.of_actions(self.actor, rows)
        for row in rows:
            row.waiting_reason = waits.get(row.pk)
        return rows


class Actions(ActionResource, Listing):
    queryset = Action.objects.filter(superseded=0).select_related("queue_type").defer("input", "traceback")
    shape = ActionShape
    filterset_class = ActionFilter
    export = exports.actions

    @route("actions", "List actions, oldest first", needs="view_action")
    def get(self, request: Request) -> HttpResponseBase:
        return self.page()


class OneAction(ActionResource):
    queryset = Action.objects.select_related("queue_type")
    shape = ActionDetailShape

    @route("action", "Read an action and its attempts", needs="view_action", answers={200: ActionDetailShape})
    def get(self, request: Request, **_: Any) -> Response:
        return self.show(self.row())


class LogPartShape(serializers.Serializer[Any]):
    attempt = serializers.IntegerField(
        min_value=1, max_value=2**31 - 1, required=False, help_text="The latest unless given."
    )
    after = serializers.IntegerField(
        min_value=-1,
        max_value=LARGEST_ID,
        default=-1,
        help_text="An earlier answer's position, to follow on.",
    )


class LogShape(Shape):
    attempt = serializers.IntegerField()
    text = serializers.CharField(allow_blank=True)
    position = serializers.IntegerField()


class Log(View):
    queryset = Action.objects.only("attempt")

    @route(
        "action-log",
        "Read a log as text, with its position in the Sluiceway-Position header, or as JSON on request",
        needs="view_action",
        query=LogPartShape,
        answers={(200, "text/plain"): OpenApiTypes.STR, 200: LogShape},
    )
    def get(self, request: Request, **_: Any) -> HttpResponseBase:
        action, part = self.row(), self.query()
        attempt = part.get("attempt", action.attempt)
        text, position = read_log(action.pk, attempt, part["after"])
        if "application/json" in request.headers.get("Accept", ""):
            return Response({"attempt": attempt, "text": text, "position": position})
        headers = {"Sluiceway-Position": position, "X-Content-Type-Options": "nosniff"}
        return HttpResponse(text, content_type="text/plain; charset=utf-8", headers=headers)


class IgnorePreviewShape(Shape):
    breaks_lock = serializers.BooleanField()
    message = serializers.CharField()


class IgnorePreview(View):
    queryset = Action.objects.only("pk")

    @route(
        "actions-ignore-queue-preview",
        "See what Ignore queue would pass over, and whether it breaks a lock",
        needs="ignore_queue",
        answers={200: IgnorePreviewShape, 409: None},
    )
    def get(self, request: Request, **_: Any) -> Response:
        return Response(IgnorePreviewShape(actions.preview_ignore_queue(self.actor, self.row())).data)


class DecisionShape(Shape):
    comment = serializers.CharField(required=False, allow_blank=True, max_length=actions.LONGEST_COMMENT)


verb = partial(verbs.verb, "actions", Actions)
decision = partial(verb, body=DecisionShape, example={"comment": "Checked with the customer."})

urlpatterns = [
    *verb("retry", actions.retry, "Retry a failed or interrupted action", needs="retry_process"),
    *verb("skip", actions.skip, "Go on as if it had succeeded, with no output", needs="skip_action"),
    *verb("run-now", actions.run_now, "Cut a delay short", needs="run_now_action"),
    *verb(
        "ignore-queue",
        actions.ignore_queue,
        "Start a waiting action now, past a stop and past the limit",
        bulk=False,
        needs="ignore_queue",
    ),
    *decision("approve", actions.approve, "Approve, as a member of the approval's group"),
    *decision("reject", actions.reject, "Reject, as a member of the approval's group"),
    path("actions/", Actions.as_view(), name="actions"),
    path("actions/<id>/", OneAction.as_view(), name="action"),
    path("actions/<id>/log/", Log.as_view(), name="action-log"),
    path("actions/<id>/ignore-queue/preview/", IgnorePreview.as_view(), name="actions-ignore-queue-preview"),
]
