"""The bodies that start processes. They are read by hand, since a serializer is slow on 10,000 of them."""

from typing import Any

from rest_framework import serializers
from rest_framework.response import Response

from sluiceway.api.fields import Data, PriorityWord, Shape, refuse_unknown
from sluiceway.operations import starting
from sluiceway.operations.access import Actor
from sluiceway.states import Priority, ProcessState
from sluiceway.workflows.models import WorkflowVersion

MOST_STARTS = 10_000


class StartShape(Shape):
    workflow = serializers.CharField(max_length=100)
    input = Data(required=False, allow_null=True, help_text="Up to 10 MB of JSON.")
    priority = PriorityWord(required=False)
    key = serializers.CharField(max_length=200, required=False, allow_null=True)
    queues = serializers.DictField(
        child=serializers.CharField(), required=False, help_text="Queue types' names, by transition."
    )


class StartedShape(Shape):
    id = serializers.IntegerField()
    workflow = serializers.CharField()
    version = serializers.IntegerField()
    state = serializers.ChoiceField(ProcessState.choices())
    priority = PriorityWord()
    key = serializers.CharField(allow_null=True)
    created = serializers.BooleanField(help_text="False when its key named a process that exists.")


def read(body: Any) -> starting.Request:
    if not isinstance(body, dict) or "workflow" not in body:
        problem = 'Name the workflow to start, as in {"workflow": "orders", "input": {"id": 7}}.'
        raise serializers.ValidationError({"workflow": [problem]})
    refuse_unknown(body, StartShape._declared_fields)
    return starting.Request(**body)


def start_list(actor: Actor, items: list[Any]) -> Response:
    if len(items) > MOST_STARTS:
        raise serializers.ValidationError(
            f"The list has {len(items):,} starts; the limit is {MOST_STARTS:,}. Send it in parts."
        )
    requests = []
    for position, item in enumerate(items):
        try:
            requests.append(read(item))
        except serializers.ValidationError as error:
            raise starting.in_item(error.detail, position, len(items)) from None
    started = starting.submit_many(actor, requests)
    versions = WorkflowVersion.objects.filter(pk__in={process.version_id for process, _ in started})
    named = {
        pk: (name, number) for pk, name, number in versions.values_list("pk", "workflow__name", "number")
    }
    rows = [
        {
            "id": process.pk,
            "workflow": named[process.version_id][0],
            "version": named[process.version_id][1],
            "state": process.state,
            "priority": Priority(process.priority).word,
            "key": process.key,
            "created": created,
        }
        for process, created in started
    ]
    return Response(rows, 201 if any(created for _, created in started) else 200)
