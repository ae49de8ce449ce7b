"""A workflow's deployed versions."""

from functools import cached_property
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from sluiceway.admin import workflow_graph
from sluiceway.admin.base import View
from sluiceway.admin.display import badge, moment, url
from sluiceway.admin.listing import ListAdmin
from sluiceway.admin.scope import actor_of
from sluiceway.admin.verbs import Answer, Point, Reach, Verb
from sluiceway.admin.workflow_verbs import ShowsDiff, announce, download
from sluiceway.admin.workflows import tabs
from sluiceway.operations import workflows
from sluiceway.workflows.models import Workflow, WorkflowVersion


class PublishAgain(ShowsDiff):
    name, label, short_label, permission = "publish", "Publish again", "Publish again", "deploy_workflow"

    @staticmethod
    def applies(row: WorkflowVersion) -> bool:
        return row.pk != row.workflow.current_version_id

    @cached_property
    def diff(self) -> str:
        return workflows.diff(self.actor, self.row.workflow, new=self.row.number)

    def explain(self) -> list[Point]:
        return [
            Point(f"What version {self.row.number} says is deployed as a new version, with these changes.")
        ]

    def run(self, values: dict[str, Any]) -> Answer:
        return announce(self.request, workflows.publish_again(self.actor, self.row))


class ExportVersion(Verb):
    name, label, short_label, permission = "export", "Export", "Export", "view_workflow"
    reach = Reach.ONE

    def run(self, values: dict[str, Any]) -> Answer:
        return download(
            self.row.workflow.name, workflows.export(self.actor, self.row.workflow, self.row.number)
        )


@admin.register(WorkflowVersion)
class VersionAdmin(ListAdmin):
    when_empty = "Nothing has been deployed yet."
    verbs = [PublishAgain, ExportVersion]
    list_display = ["__str__", "status", "deployed", "deployed_by"]
    lookups = ["workflow"]
    ordering = ["-id"]
    sortable_by = []

    def codename(self, verb: str) -> str:
        return f"{verb}_workflow"

    def has_module_permission(self, request: HttpRequest) -> bool:
        return False  # Versions are reached from their workflow.

    def pages(self) -> dict[str, tuple[str, View]]:
        return super().pages() | {"change": ("<object_id>/change/", self.version_view)}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).select_related("workflow").defer("definition")

    def list_context(self, request: HttpRequest, rows: list[Any]) -> dict[str, Any]:
        context = super().list_context(request, rows)
        if chosen := request.GET.get("workflow"):
            workflow = actor_of(request).get(Workflow, int(chosen))
            context |= {"title": str(workflow), "tabs": tabs(request, workflow, "Versions")}
        return context

    def version_view(self, request: HttpRequest, object_id: str) -> Any:
        actor, version = actor_of(request), self.get_object(request, object_id)
        workflow, number = version.workflow, version.number
        diff = workflows.diff(actor, workflow, number - 1, number) if number > 1 else ""
        context = {
            "version": version,
            "trail": [("Workflows", url(Workflow)), (workflow, url(Workflow, "change", workflow.pk))],
            "marks": [self.status(version)],
            "buttons": self.row_buttons(request, version),
            "tabs": tabs(request, workflow, "Versions"),
            "graph": workflow_graph.of_definition(workflows.definition(actor, workflow, number)),
            "diff": workflow_graph.diff_lines(diff),
            "text": workflows.export(actor, workflow, number),
        }
        return self.page(request, "sluiceway/version.html", str(version), context)

    def status(self, version: WorkflowVersion) -> str:
        return badge("current" if version.pk == version.workflow.current_version_id else "earlier")

    def deployed(self, version: WorkflowVersion) -> str:
        return moment(version.deployed_at)
