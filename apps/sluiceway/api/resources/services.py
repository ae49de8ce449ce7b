"""Workflows that are published as web services."""

from typing import Any

from django.urls import path
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from sluiceway.api.base import route
from sluiceway.api.resources.processes import ProcessResource, ProcessShape
from sluiceway.operations import services
from sluiceway.states import LIVE_PROCESS, ProcessState


class CallShape(serializers.Serializer[Any]):
    timeout = serializers.IntegerField(
        min_value=0, max_value=300, default=services.TIMEOUT, help_text="Seconds to wait for the outputs."
    )
    key = serializers.CharField(required=False, help_text="A repeat with the same key starts nothing new.")


class Service(ProcessResource):
    @route(
        "service",
        "Call a web service: its outputs, 202 with the process if it takes too long, 422 if it fails",
        needs="add_process",
        query=CallShape,
        body=OpenApiTypes.ANY,
        example={"weight": 2.5},
        answers={200: OpenApiTypes.OBJECT, 202: ProcessShape, 422: ProcessShape},
    )
    def post(self, request: Request, workflow: str) -> Response:
        called = services.call(self.actor, workflow, request.data, **self.query())
        (process,) = self.complete([self.actor.get(self.queryset, called)])
        headers = {"Sluiceway-Process": str(process.pk)}
        if process.state == ProcessState.SUCCEEDED:
            return Response(process.outputs, headers=headers)
        status = 202 if process.state in LIVE_PROCESS else 422
        return Response(ProcessShape(process).data, status, headers=headers)


urlpatterns = [path("services/<workflow>/", Service.as_view(), name="service")]
