from functools import partial
from typing import Any

from django.http import HttpResponse, HttpResponseBase
from django.urls import path
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from sluiceway.api import bodies, verbs
from sluiceway.api.base import Listing, Resource, View, route
from sluiceway.api.fields import ModelShape, Shape
from sluiceway.operations import stops, workflows
from sluiceway.workflows.deploying import Deployment
from sluiceway.workflows.models import Workflow, WorkflowVersion
from sluiceway.workflows.schema import json_schema

EXAMPLE = {"name": "pause", "transitions": [{"name": "wait", "delay": "5s"}]}


class WorkflowShape(ModelShape):
    version = serializers.IntegerField(
        source="current_version.number", read_only=True, allow_null=True, help_text="Null for a mere draft."
    )
    web_service = serializers.BooleanField(source="current_version.web_service", default=False)

    class Meta:
        model = Workflow
        fields: tuple[str, ...] = ("id", "name", "description", "version", "web_service", "stopped")


class DeploymentShape(WorkflowShape):
    changed = serializers.BooleanField(help_text="False when that definition was current already.")
    warnings = serializers.ListField(
        child=serializers.CharField(), help_text="Child workflows, secrets and groups that do not exist yet."
    )

    class Meta(WorkflowShape.Meta):
        fields = (*WorkflowShape.Meta.fields, "changed", "warnings")


class VersionShape(ModelShape):
    class Meta:
        model = WorkflowVersion
        fields = ("number", "deployed_at", "deployed_by")


class WorkflowDetailShape(WorkflowShape):
    definition = serializers.DictField(
        help_text="The current version, or else the draft, as a workflow file."
    )
    versions = VersionShape(source="history", many=True)

    class Meta(WorkflowShape.Meta):
        fields = (*WorkflowShape.Meta.fields, "definition", "versions")


class WorkflowFilter(filters.FilterSet):  # type: ignore[misc]
    name = filters.CharFilter()
    stopped = filters.BooleanFilter()


class ImportShape(serializers.Serializer[Any]):
    force = serializers.BooleanField(default=False, help_text="Overwrite edits that are not deployed yet.")


class WorkflowResource(Resource):
    queryset = Workflow.objects.select_related("current_version").defer("current_version__definition")
    shape: Any = WorkflowShape

    def file(self) -> bytes:
        return self.request.data if isinstance(self.request.data, bytes) else b""

    def deployed(self, deployment: Deployment, status: int = 200) -> Response:
        workflow = self.actor.get(self.queryset, deployment.workflow)
        outcome = {"changed": deployment.changed, "warnings": deployment.warnings()}
        return Response({**WorkflowShape(workflow).data, **outcome}, status)


class Workflows(WorkflowResource, Listing):
    parser_classes = (bodies.JSONFile, bodies.YAMLFile)
    filterset_class = WorkflowFilter
    orderings = ("id", "-id", "name", "-name")

    @route("workflows", "List workflows", needs="view_workflow")
    def get(self, request: Request) -> HttpResponseBase:
        return self.page()

    @route(
        "workflows-import",
        "Create or replace a workflow from its file, and deploy it. An unchanged file makes no new version",
        needs="deploy_workflow",
        query=ImportShape,
        body=OpenApiTypes.OBJECT,
        example=EXAMPLE,
        answers={201: DeploymentShape, 200: DeploymentShape},
    )
    def post(self, request: Request) -> Response:
        deployment = workflows.import_file(self.actor, self.file(), **self.query())
        return self.deployed(deployment, 201 if deployment.created else 200)


class ValidShape(Shape):
    name = serializers.CharField()


class Validate(WorkflowResource):
    parser_classes = Workflows.parser_classes

    @route(
        "workflows-validate",
        "Check a workflow file, and change nothing",
        needs="view_workflow",
        body=OpenApiTypes.OBJECT,
        example=EXAMPLE,
        answers={200: ValidShape},
    )
    def post(self, request: Request) -> Response:
        return Response({"name": workflows.validate(self.actor, self.file()).name})


class FileSchema(View):
    @route("workflows-schema", "Read the JSON Schema of workflow files", answers={200: OpenApiTypes.OBJECT})
    def get(self, request: Request) -> Response:
        return Response(json_schema())


class OneWorkflow(WorkflowResource):
    shape = WorkflowDetailShape

    @route("workflow", "Read a workflow", needs="view_workflow", answers={200: WorkflowDetailShape})
    def get(self, request: Request, **_: Any) -> Response:
        workflow = self.row()
        workflow.definition = workflows.definition(self.actor, workflow)
        workflow.history = workflow.versions.defer("definition")
        return self.show(workflow)

    @route("workflow-delete", "Delete a workflow", needs="delete_workflow", answers={204: None})
    def delete(self, request: Request, **_: Any) -> Response:
        workflows.delete(self.actor, self.row())
        return Response(status=204)


class NumberShape(serializers.Serializer[Any]):
    version = serializers.IntegerField(min_value=1, max_value=2**31 - 1, required=False)


class ExportShape(NumberShape):
    draft = serializers.BooleanField(default=False)


class Export(WorkflowResource):
    @route(
        "workflow-export",
        "Read a workflow as a YAML file: its current version, another, or its draft",
        needs="view_workflow",
        query=ExportShape,
        answers={(200, "application/yaml"): OpenApiTypes.OBJECT},
    )
    def get(self, request: Request, **_: Any) -> HttpResponse:
        text = workflows.export(self.actor, self.row(), **self.query())
        return HttpResponse(text, content_type="application/yaml; charset=utf-8")


class DeployShape(Shape, NumberShape):
    pass


class Deploy(WorkflowResource):
    @route(
        "workflow-deploy",
        "Deploy the draft, or publish an older version again",
        needs="deploy_workflow",
        body=DeployShape,
        example={"version": 1},
        answers={200: DeploymentShape},
    )
    def post(self, request: Request, **_: Any) -> Response:
        workflow, number = self.row(), self.body().get("version")
        if number is None:
            return self.deployed(workflows.deploy(self.actor, workflow))
        if version := workflow.versions.filter(number=number).first():
            return self.deployed(workflows.publish_again(self.actor, version))
        raise serializers.ValidationError({"version": [f'Workflow "{workflow}" has no version {number}.']})


verb = partial(verbs.verb, "workflows", Workflows, needs="stop_workflow")

urlpatterns = [
    *verb("stop", stops.stop_workflows, "Stop: running actions finish, and nothing further starts"),
    *verb("resume", stops.resume_workflows, "Resume after a stop"),
    path("workflows/", Workflows.as_view(), name="workflows"),
    path("workflows/validate/", Validate.as_view(), name="workflows-validate"),
    path("workflows/schema/", FileSchema.as_view(), name="workflows-schema"),
    path("workflows/<id>/", OneWorkflow.as_view(), name="workflow"),
    path("workflows/<id>/export/", Export.as_view(), name="workflow-export"),
    path("workflows/<id>/deploy/", Deploy.as_view(), name="workflow-deploy"),
]
