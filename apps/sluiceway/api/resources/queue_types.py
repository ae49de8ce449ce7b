from functools import partial
from typing import Any

from django.http import HttpResponseBase
from django.urls import path
from django_filters import rest_framework as filters
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from sluiceway.api import verbs
from sluiceway.api.base import Listing, Resource, route
from sluiceway.api.fields import Id, ModelShape, Moment, Shape, TextOrNull
from sluiceway.operations import exports, live, queue_types, queues
from sluiceway.queues.models import QueueType


class InForceShape(Shape):
    max_slots = serializers.IntegerField()
    priority = serializers.IntegerField()
    modified = serializers.BooleanField()
    until = Moment(allow_null=True, help_text="The next window boundary.")


class QueueTypeShape(ModelShape):
    client = serializers.IntegerField(source="client_id", read_only=True)
    rate_limit = TextOrNull(max_length=30, help_text='Starts per period, as in "10/5s".')
    status = serializers.ChoiceField(live.Status.choices(), source="live.status", read_only=True)
    limit = serializers.IntegerField(source="live.limit", read_only=True)
    live_workers = serializers.IntegerField(source="live.live_workers", read_only=True)
    used_slots = serializers.IntegerField(source="live.used_slots", read_only=True)
    hold = serializers.IntegerField(source="live.hold", read_only=True)
    waiting = serializers.IntegerField(source="live.waiting", read_only=True)
    in_force = InForceShape(source="live", read_only=True, help_text="After time windows and Modify.")

    class Meta:
        model = QueueType
        fields = (
            *("id", "client", "name", "is_default", "workers", "execution_priority", "max_slots", "priority"),
            *("consider_ert", "exclusive", "rate_limit", "max_per_key", "timezone", "wait_alert_after"),
            *("status", "limit", "live_workers", "used_slots", "hold", "waiting", "in_force"),
        )


class QueueTypeFilter(filters.FilterSet):  # type: ignore[misc]
    name = filters.CharFilter(lookup_expr="iexact")
    stopped = filters.BooleanFilter()


class QueueTypeResource(Resource):
    queryset = QueueType.objects.all()
    shape = QueueTypeShape

    def complete(self, rows: list[Any]) -> list[Any]:
        states = live.states(rows)
        for row in rows:
            row.live = states[row.pk]
        return rows


class QueueTypes(QueueTypeResource, Listing):
    filterset_class = QueueTypeFilter
    orderings = tuple(sign + by for by in ("id", "name", "workers", "priority") for sign in ("", "-"))
    export = exports.queue_types

    @route("queue-types", "List queue types with their live state", needs="view_queuetype")
    def get(self, request: Request) -> HttpResponseBase:
        return self.page()

    @route(
        "queue-types-create",
        "Create a queue type",
        needs="add_queuetype",
        body=QueueTypeShape,
        example={"name": "labels", "workers": 2, "rate_limit": "10/5s"},
        answers={201: QueueTypeShape},
    )
    def post(self, request: Request) -> Response:
        return self.show(queue_types.create(self.actor, **self.body()), 201)


class OneQueueType(QueueTypeResource):
    @route("queue-type", "Read a queue type", needs="view_queuetype", answers={200: QueueTypeShape})
    def get(self, request: Request, **_: Any) -> Response:
        return self.show(self.row())

    @route(
        "queue-type-edit",
        "Edit a queue type. Its workers only while workflows are disabled and nothing runs",
        needs="change_queuetype",
        body=QueueTypeShape,
        example={"max_slots": 1},
        answers={200: QueueTypeShape},
    )
    def patch(self, request: Request, **_: Any) -> Response:
        return self.show(queue_types.edit(self.actor, self.row(), **self.body()))

    @route("queue-type-delete", "Delete a queue type", needs="delete_queuetype", answers={204: None})
    def delete(self, request: Request, **_: Any) -> Response:
        queue_types.delete(self.actor, self.row())
        return Response(status=204)


class IdsShape(Shape):
    ids = serializers.ListField(child=Id(), allow_empty=False, max_length=verbs.MOST_IDS)


class DeleteMany(QueueTypeResource):
    @route(
        "queue-types-delete",
        "Delete several queue types, all or none",
        needs="delete_queuetype",
        body=IdsShape,
        example={"ids": [2, 3]},
        answers={204: None},
    )
    def post(self, request: Request) -> Response:
        queue_types.delete(self.actor, self.body()["ids"])
        return Response(status=204)


class ResizeShape(Shape):
    workers = serializers.IntegerField(min_value=0)


class Resize(QueueTypeResource):
    @route(
        "queue-types-resize",
        "Change the number of workers on a live system",
        needs="resize_queuetype",
        body=ResizeShape,
        example={"workers": 3},
        answers={200: QueueTypeShape},
    )
    def post(self, request: Request, **_: Any) -> Response:
        return self.show(queue_types.resize(self.actor, self.row(), **self.body()))


class KillShape(Shape):
    stop = serializers.BooleanField(default=False, help_text="Stop the queue too.")


class ModifyShape(Shape):
    max_slots = serializers.IntegerField(required=False, allow_null=True)
    priority = serializers.IntegerField(required=False, allow_null=True)


verb = partial(verbs.verb, "queue-types", QueueTypes)

urlpatterns = [
    *verb("start", queues.start, "Start queue", needs="start_queuetype"),
    *verb("stop", queues.stop, "Stop queue", needs="stop_queuetype"),
    *verb(
        "kill-workers",
        queues.kill,
        "Kill the workers, and interrupt their actions",
        needs="kill_queuetype",
        body=KillShape,
        example={"stop": True},
    ),
    *verb(
        "modify",
        queues.modify,
        "Override max slots and priority until the next window boundary. Neither clears the override",
        bulk=False,
        needs="modify_queuetype",
        body=ModifyShape,
        example={"max_slots": 1, "priority": 10},
    ),
    path("queue-types/", QueueTypes.as_view(), name="queue-types"),
    path("queue-types/delete/", DeleteMany.as_view(), name="queue-types-delete"),
    path("queue-types/<id>/", OneQueueType.as_view(), name="queue-type"),
    path("queue-types/<id>/resize/", Resize.as_view(), name="queue-types-resize"),
]
