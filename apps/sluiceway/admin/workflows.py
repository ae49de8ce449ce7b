"""The list of workflows, and the page of one: its draft, as a graph and as forms."""

from dataclasses import replace
from typing import Any

from django.contrib import admin
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest, HttpResponseRedirect
from django.utils.html import format_html, format_html_join
from django.utils.text import Truncator

from sluiceway.admin import workflow_graph
from sluiceway.admin import workflow_verbs as verbs
from sluiceway.admin.display import NOTHING, badge, url
from sluiceway.admin.editing import EditableAdmin
from sluiceway.admin.graph import Graph
from sluiceway.admin.scope import may
from sluiceway.admin.start_form import StartProcess
from sluiceway.operations import drafts
from sluiceway.operations.access import Actor
from sluiceway.processes.models import Process, Report
from sluiceway.workflows.deploying import has_undeployed_edits
from sluiceway.workflows.drafts import section_of, tree_of
from sluiceway.workflows.files.writing import write
from sluiceway.workflows.models import Workflow, WorkflowVersion

SETTINGS = [
    "queue_type",
    "priority",
    "max_processes",
    "deadline",
    "web_service",
    "input_schema",
    "keep_finished",
]


def marks(workflow: Workflow) -> list[str]:
    version = workflow.current_version
    found: list[str] = [
        badge("deployed", f"Version {version.number}") if version else badge("edited", "Not deployed")
    ]
    if workflow.stopped:
        found.append(badge("stopped"))
    elif version and version.queue_type and version.queue_type.stopped:
        found.append(badge("stopped", "Queue stopped"))
    return found


def tabs(request: HttpRequest, workflow: Workflow, current: str) -> list[tuple[str, str, bool]]:
    views = [
        ("Draft", url(Workflow, "change", workflow.pk), True),
        ("Versions", url(WorkflowVersion, workflow=workflow.pk), True),
        ("Processes", url(Process, workflow=workflow.pk), may(request, "view_process")),
        ("Report", url(Report, workflow=workflow.pk), may(request, "view_event")),
    ]
    return [(label, address, label == current) for label, address, allowed in views if allowed]


def draft_graph(request: HttpRequest, workflow: Workflow) -> Graph:
    linked = may(request, "view_transition") or may(request, "change_transition")
    links = dict(workflow.transitions.values_list("name", "pk")) if linked else {}
    return workflow_graph.of_definition(tree_of(workflow), links)


class DraftAdmin(EditableAdmin):
    """Whoever may not change a row of a draft reads it as a workflow file would have it."""

    readonly_fields = ["definition"]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj and not self.has_change_permission(request, obj):
            return [(None, {"fields": ["definition"]})]
        return super().get_fieldsets(request, obj)

    def definition(self, row: Any) -> str:
        # The admin turns the line ends of a read-only field into <br>, unless it is marked as HTML.
        return format_html('<pre class="sw-code sw-whole">{}</pre>', write(section_of(row)))


@admin.register(Workflow)
class WorkflowAdmin(DraftAdmin):
    when_empty = "No workflow yet. Add one and give it transitions, or import a workflow file."
    verbs = [
        *(StartProcess, verbs.Deploy, verbs.StopWorkflow, verbs.ResumeWorkflow, verbs.ExportDraft),
        *(verbs.DiscardEdits, verbs.SendEvent, verbs.Import, verbs.DeleteWorkflows),
    ]
    list_display = ["name", "status", "started_by", "about"]
    search_fields = ["name"]
    submit_row = {"show_save_and_add_another": False, "show_save_and_continue": False}
    fieldsets = [("Settings", {"fields": ["name", "description", *SETTINGS]})]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        versions = WorkflowVersion.objects.select_related("queue_type").defer("definition")
        return (
            super()
            .get_queryset(request)
            .prefetch_related(Prefetch("current_version", versions), "armed_triggers")
        )

    def form_context(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        row.edited = has_undeployed_edits(row)
        next_step = verbs.Deploy if row.edited else StartProcess
        buttons = [
            replace(each, primary=each.label == next_step.label) for each in self.row_buttons(request, row)
        ]
        pending = [badge("edited", "Undeployed edits")] if row.edited and row.current_version else []
        return {
            "title": str(row),
            "marks": marks(row) + pending,
            "buttons": buttons,
            "tabs": tabs(request, row, "Draft"),
            "summary_template": "sluiceway/workflow_summary.html",
            "graph": draft_graph(request, row),
            "triggers": row.triggers.select_related("calendar"),
            "may_add_transition": may(request, "add_transition"),
            "may_add_trigger": may(request, "add_trigger"),
        }

    def store(self, actor: Actor, row: Any, form: Any) -> None:
        drafts.save_workflow(actor, row)

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> Any:
        self.message_user(request, f'Added workflow "{obj}". Give it transitions, then deploy it.', "SUCCESS")
        return HttpResponseRedirect(url(Workflow, "change", obj.pk))

    def response_change(self, request: HttpRequest, obj: Any) -> Any:
        self.message_user(
            request, f'Saved the draft of "{obj}". It takes effect when you deploy it.', "SUCCESS"
        )
        return HttpResponseRedirect(url(Workflow, "change", obj.pk))

    def status(self, workflow: Workflow) -> str:
        return format_html_join(" ", "{}", zip(marks(workflow)))

    @admin.display(description="triggers")
    def started_by(self, workflow: Workflow) -> str:
        lines = [
            badge("failed", str(each)) if each.error else str(each) for each in workflow.armed_triggers.all()
        ]
        return format_html_join("", "<div>{}</div>", zip(lines)) or NOTHING

    @admin.display(description="description")
    def about(self, workflow: Workflow) -> str:
        return Truncator(workflow.description).chars(100) or NOTHING
