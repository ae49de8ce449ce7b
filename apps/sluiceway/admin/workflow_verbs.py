"""The verbs on workflows."""

from functools import cached_property
from hashlib import sha256
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.http import content_disposition_header

from sluiceway.admin.display import url
from sluiceway.admin.editing import Delete
from sluiceway.admin.verbs import Answer, Point, Reach, Verb
from sluiceway.admin.workflow_graph import diff_lines
from sluiceway.operations import events, stops, workflows
from sluiceway.operations.report import count
from sluiceway.workflows.deploying import Deployment
from sluiceway.workflows.files.reading import MAX_BYTES
from sluiceway.workflows.form_fields import Box, DataField, TextField
from sluiceway.workflows.models import Workflow


def download(name: str, text: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.yaml")}
    return HttpResponse(text, content_type="application/yaml; charset=utf-8", headers=headers)


def announce(request: HttpRequest, deployment: Deployment) -> str:
    for warning in deployment.warnings():
        messages.warning(request, warning)
    return str(deployment)


class ShowsDiff(Verb):
    reach, asks, template = Reach.ONE, True, "sluiceway/confirm_diff.html"

    @cached_property
    def diff(self) -> str:
        return workflows.diff(self.actor, self.row)

    def context(self) -> dict[str, Any]:
        return {"diff": diff_lines(self.diff)}


class Deploy(ShowsDiff):
    name, label, permission = "deploy", "Deploy", "deploy_workflow"

    def explain(self) -> list[Point]:
        try:
            workflows.validate_draft(self.actor, self.row)
        except ValidationError as refusal:
            self.blocked = True
            return [Point("The draft cannot be deployed yet.", refusal.messages, "bad")]
        if not self.diff:
            return [Point(f"The draft says the same as version {self.row.current_version.number}.")]
        return [Point("New processes start on the new version, which differs as shown. Others keep theirs.")]

    def fields(self) -> dict[str, forms.Field]:
        digest = sha256(self.diff.encode()).hexdigest()
        return {"seen": forms.CharField(widget=forms.HiddenInput, required=False, initial=digest)}

    def run(self, values: dict[str, Any]) -> Answer:
        if values["seen"] not in ("", self.fields()["seen"].initial):
            messages.error(
                self.request, "The draft was edited meanwhile, so nothing was deployed. Look again."
            )
            return HttpResponseRedirect(
                url(Workflow, self.name, self.row.pk, next=url(Workflow, "change", self.row.pk))
            )
        return announce(self.request, workflows.deploy(self.actor, self.row))


class DiscardEdits(ShowsDiff):
    name, label, permission = "discard", "Discard edits", "change_workflow"
    danger = True

    @staticmethod
    def applies(row: Workflow) -> bool:
        return row.current_version_id is not None and vars(row).get("edited", True)

    def explain(self) -> list[Point]:
        return [Point("The draft goes back to the current version, and these edits are lost.", tone="bad")]

    def run(self, values: dict[str, Any]) -> Answer:
        workflows.discard_edits(self.actor, self.row)
        return f'The draft of "{self.row}" is back at version {self.row.current_version.number}.'


class StopWorkflow(Verb):
    name, label, short_label, permission = "stop", "Stop", "Stop", "stop_workflow"

    @staticmethod
    def applies(row: Workflow) -> bool:
        return row.current_version_id is not None and not row.stopped

    def run(self, values: dict[str, Any]) -> Answer:
        return stops.stop_workflows(self.actor, self.rows)


class ResumeWorkflow(Verb):
    name, label, short_label, permission = "resume", "Resume", "Resume", "stop_workflow"

    @staticmethod
    def applies(row: Workflow) -> bool:
        return row.stopped

    def run(self, values: dict[str, Any]) -> Answer:
        return stops.resume_workflows(self.actor, self.rows)


class ExportDraft(Verb):
    name, label, permission = "export", "Export", "view_workflow"
    reach = Reach.ONE

    def run(self, values: dict[str, Any]) -> Answer:
        return download(self.row.name, workflows.export(self.actor, self.row, draft=True))


class Import(Verb):
    name, label, permission = "import", "Import", "deploy_workflow"
    reach, asks = Reach.NO_ROWS, True

    def explain(self) -> list[Point]:
        return [Point("The file creates the workflow of its name, or replaces its draft, and is deployed.")]

    def fields(self) -> dict[str, forms.Field]:
        return {
            "file": forms.FileField(required=False, help_text="YAML or JSON."),
            "text": TextField(label="Or its text", required=False, widget=Box(8)),
            "force": forms.BooleanField(label="Replace edits that were never deployed", required=False),
        }

    def run(self, values: dict[str, Any]) -> Answer:
        if bool(values["file"]) == bool(values["text"]):
            raise ValidationError("Choose a file or paste its text, but not both.")
        if values["file"] and values["file"].size > MAX_BYTES:
            raise ValidationError({"file": f"The file has {values['file'].size:,} bytes; the limit is 2 MB."})
        deployment = workflows.import_file(
            self.actor, values["text"] or values["file"].read(), values["force"]
        )
        messages.success(self.request, announce(self.request, deployment))
        return HttpResponseRedirect(url(Workflow, "change", deployment.workflow.pk))


class SendEvent(Verb):
    name, label, permission = "event", "Send event", "signal_process"
    reach, asks = Reach.NO_ROWS, True

    def explain(self) -> list[Point]:
        return [Point("Each workflow with a trigger for this event starts, with the data as its input.")]

    def fields(self) -> dict[str, forms.Field]:
        return {
            "name": forms.CharField(),
            "data": DataField(required=False, widget=Box(), help_text="As YAML or JSON."),
            "id": forms.CharField(
                label="ID", required=False, help_text="A repeat of the same ID is ignored."
            ),
        }

    def run(self, values: dict[str, Any]) -> Answer:
        started, new = events.publish(self.actor, **values)
        if not new:
            return "An event of this name had this ID before, so nothing was started."
        return f'The event "{values["name"]}" started {count(len(started), "process", "processes")}.'


class DeleteWorkflows(Delete):
    permission = "delete_workflow"

    def explain(self) -> list[Point]:
        if obstacles := list(filter(None, map(workflows.obstacle_to_deleting, self.rows))):
            self.blocked = True
            return [Point("Nothing can be deleted yet.", obstacles, "bad")]
        return [Point("The draft, the triggers and every version are deleted for good.", tone="bad")]

    @transaction.atomic
    def run(self, values: dict[str, Any]) -> Answer:
        for row in self.rows:
            workflows.delete(self.actor, row)
        return f"Deleted {count(len(self.rows), 'workflow')}."
