from dataclasses import asdict
from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from sluiceway.api import verbs
from sluiceway.api.base import View, route
from sluiceway.api.fields import Id, ModelShape, Shape
from sluiceway.api.resources.queue_types import KillShape
from sluiceway.operations import engine, queues
from sluiceway.queues.models import Engine


class EngineShape(ModelShape):
    max_workers = serializers.IntegerField(read_only=True, help_text="As many as the booked vCores allow.")
    assigned_workers = serializers.IntegerField(read_only=True, help_text="Over all queue types.")
    queued = serializers.IntegerField(read_only=True, source="counts.queued")
    ready = serializers.IntegerField(read_only=True, source="counts.ready")
    running = serializers.IntegerField(read_only=True, source="counts.running")

    class Meta:
        model = Engine
        fields = (
            *("booked_vcores", "process_limit", "workflows_disabled", "promote_after", "keep_finished"),
            *("max_workers", "assigned_workers", "queued", "ready", "running"),
        )


class EngineView(View):
    @route("engine", "Read the settings and the counts", needs="view_engine", answers={200: EngineShape})
    def get(self, request: Request) -> Response:
        return self.show(Engine.get())

    @route(
        "engine-edit",
        "Change the settings, or disable workflows",
        needs="change_engine",
        body=EngineShape,
        example={"booked_vcores": 28},
        answers={200: EngineShape},
    )
    def patch(self, request: Request) -> Response:
        return self.show(engine.edit(self.actor, **self.body()))

    def show(self, settings: Any) -> Response:
        settings.counts = engine.counts(self.actor)
        return Response(EngineShape(settings).data)


class KillAll(View):
    @route(
        "engine-kill-workers",
        "Kill the workers of every queue type",
        needs="kill_all_workers",
        body=KillShape,
        example={"stop": False},
        answers=verbs.ORDER_ANSWERS,
    )
    def post(self, request: Request) -> Response:
        return verbs.answer(queues.kill_all(self.actor, **self.body()))


class ReachShape(serializers.Serializer[Any]):
    every_client = serializers.BooleanField(default=False)


class CleanupShape(Shape, ReachShape):
    through = Id(required=False, help_text="From the preview, to spare what was started since.")


class CleanupPreviewShape(Shape):
    queued = serializers.IntegerField()
    ready = serializers.IntegerField()
    by_workflow = serializers.DictField(child=serializers.IntegerField())
    through = serializers.IntegerField()


class Cleanup(View):
    @route(
        "engine-cleanup-preview",
        "See what Cleanup Now would remove",
        needs="cleanup",
        query=ReachShape,
        answers={200: CleanupPreviewShape},
    )
    def get(self, request: Request) -> Response:
        return Response(asdict(engine.preview_cleanup(self.actor, **self.query())))

    @route(
        "engine-cleanup",
        "Cleanup Now: remove the queued and ready processes",
        needs="cleanup",
        body=CleanupShape,
        example={"through": 1200},
        answers=verbs.ORDER_ANSWERS,
    )
    def post(self, request: Request) -> Response:
        return verbs.answer(engine.cleanup(self.actor, **self.body()))


urlpatterns = [
    path("engine/", EngineView.as_view(), name="engine"),
    path("engine/kill-workers/", KillAll.as_view(), name="engine-kill-workers"),
    path("engine/cleanup/", Cleanup.as_view(), name="engine-cleanup"),
]
