"""The engine's settings."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponseRedirect

from sluiceway.admin.budget import Budget
from sluiceway.admin.display import url
from sluiceway.admin.editing import EditableAdmin
from sluiceway.admin.scope import may
from sluiceway.admin.verbs import Answer, Button, Reach, Verb
from sluiceway.operations import engine
from sluiceway.operations.access import Actor, several_clients
from sluiceway.queues.models import Client, Engine


class Disable(Verb):
    name, label, permission = "disable_workflows", "Disable workflows", "change_engine"
    reach = Reach.NO_ROWS

    def run(self, values: dict[str, Any]) -> Answer:
        engine.disable(self.actor)
        return "Workflows are disabled. No further process is admitted."


class Enable(Disable):
    name, label = "enable_workflows", "Enable workflows"

    def run(self, values: dict[str, Any]) -> Answer:
        engine.enable(self.actor)
        return "Workflows are enabled. Queued processes are admitted again."


@admin.register(Engine)
class EngineAdmin(EditableAdmin):
    can_add = False
    submit_row = {"show_save_and_continue": False}
    verbs = [Disable, Enable]
    fieldsets = [
        (None, {"fields": ["workflows_disabled", "booked_vcores"]}),
        ("Queue Processor", {"fields": ["process_limit", "promote_after"]}),
        ("History", {"fields": ["keep_finished"]}),
    ]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        return HttpResponseRedirect(url(Engine, "change", 1))

    def form_context(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        buttons = []
        if may(request, "add_client") and not several_clients():
            buttons.append(Button("Add a second client", url(Client, "add")))
        if self.has_change_permission(request) and not row.workflows_disabled:
            buttons.append(self.button(request, Disable))
        return {
            "title": "Engine settings",
            "buttons": buttons,
            "summary_template": "sluiceway/engine_summary.html",
            "budget": Budget.now(),
        }

    def store(self, actor: Actor, row: Any, form: Any) -> None:
        engine.save(actor, row)

    def response_change(self, request: HttpRequest, obj: Any) -> Any:
        self.message_user(request, "The engine's settings were saved, and hold from now on.", "SUCCESS")
        return HttpResponseRedirect(request.path)
