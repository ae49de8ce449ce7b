"""The forms of a draft's transitions and triggers. Each shows only the fields of the kind chosen in it."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Max
from django.http import Http404, HttpRequest, HttpResponseRedirect

from sluiceway import registry
from sluiceway.admin.display import url
from sluiceway.admin.editing import Delete
from sluiceway.admin.forms import CheckBoxes, OwnedForm
from sluiceway.admin.scope import actor_of, is_id
from sluiceway.admin.verbs import Answer, Point, Reach
from sluiceway.admin.workflows import DraftAdmin, draft_graph
from sluiceway.operations import drafts, workflows
from sluiceway.operations.access import Actor
from sluiceway.workflows.models import Transition, Trigger, Workflow


def _fields_of_kinds(model: Any) -> list[str]:
    return list(dict.fromkeys(name for names in model.FIELDS_BY_KIND.values() for name in names))


def _may_write(request: HttpRequest, kind: str) -> bool:
    try:
        workflows.require_kind(actor_of(request), kind)
    except PermissionDenied:
        return False
    return True


class PartForm(OwnedForm):
    workflow: Workflow

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.instance.workflow = self.workflow
        for name, field in self.fields.items():
            if kinds := [kind for kind, names in self.instance.FIELDS_BY_KIND.items() if name in names]:
                field.widget.attrs["data-kinds"] = " ".join(kinds)
            elif name == "kind":
                field.widget.attrs["data-chooses-kind"] = True

    def clean(self) -> None:
        # What was left in a field of another kind is out of sight, so it must not hold up the save.
        own = self.instance.FIELDS_BY_KIND.get(self.cleaned_data.get("kind"), ())
        for name in set(_fields_of_kinds(self.instance)).difference(own):
            self.errors.pop(name, None)


class TransitionForm(PartForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "after" not in self.fields:
            return
        others = self.workflow.transitions.exclude(pk=self.instance.pk).values_list("name", flat=True)
        names = dict.fromkeys([*others, *(self.instance.after or ())])
        self.fields["after"] = forms.MultipleChoiceField(
            required=False,
            choices=[(name, name) for name in names],
            widget=CheckBoxes,
            help_text="The transitions that it waits for." if names else "This is the first transition.",
        )
        tasks = dict.fromkeys(["", *registry.names(), self.instance.task])
        self.fields["task"].widget = forms.Select({"data-kinds": "call"}, [(name, name) for name in tasks])
        self.fields["task"].help_text = "A Python function that is registered with @sluiceway.task."

    def clean_after(self) -> list[str] | None:
        chosen: list[str] = self.cleaned_data["after"]
        # The check boxes have an order of their own, which must not count as an edit.
        return (self.instance.after if set(chosen) == set(self.instance.after or ()) else chosen) or None


class DeletePart(Delete):
    reach = Reach.ONE

    def explain(self) -> list[Point]:
        points = [Point("It is deleted from the draft. Deployed versions keep it.", tone="bad")]
        if isinstance(self.row, Transition) and (followers := drafts.followers(self.row)):
            place = f"after {', '.join(self.row.after)}" if self.row.after else "first"
            points.append(Point(f"In its place, these will come {place}:", followers))
        return points

    def run(self, values: dict[str, Any]) -> Answer:
        drafts.delete_part(self.actor, self.row)
        messages.success(self.request, f'Deleted "{self.row}" from the draft.')
        return HttpResponseRedirect(url(Workflow, "change", self.row.workflow_id))


class PartAdmin(DraftAdmin):
    form = PartForm

    def has_module_permission(self, request: HttpRequest) -> bool:
        return False  # They are reached from their workflow.

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_change_permission(request) and (obj is None or _may_write(request, obj.kind))

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        return HttpResponseRedirect(url(Workflow))

    def workflow_of(self, request: HttpRequest, part: Any) -> Workflow:
        if part:
            return actor_of(request).get(Workflow, part.workflow_id)
        chosen = request.GET.get("workflow") or request.POST.get("workflow", "")
        if not is_id(chosen):
            raise Http404(f"Open a workflow, and add the {self.opts.verbose_name} there.")
        return actor_of(request).get(Workflow, int(chosen))

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        form.workflow = self.workflow_of(request, obj)
        if kind := form.base_fields.get("kind"):
            allowed = [choice for choice in kind.choices if _may_write(request, choice[0])]
            if len(allowed) < len(list(kind.choices)):
                kind.help_text = (
                    "Kinds that run programs or reach files and hosts need a permission of their own."
                )
            kind.choices = allowed
        return form

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        workflow = self.workflow_of(request, context["original"])
        context["trail"] = [("Workflows", url(Workflow)), (workflow, url(Workflow, "change", workflow.pk))]
        context |= {
            "summary_template": "sluiceway/part_summary.html",
            **self.summary(request, workflow, context["original"]),
        }
        return super().render_change_form(request, context, *args, **kwargs)

    def summary(self, request: HttpRequest, workflow: Workflow, part: Any) -> dict[str, Any]:
        return {}

    def store(self, actor: Actor, row: Any, form: Any) -> None:
        drafts.save_part(actor, row)

    def response_change(self, request: HttpRequest, obj: Any) -> Any:
        self.message_user(
            request, f'Saved "{obj}" in the draft. It takes effect when you deploy it.', "SUCCESS"
        )
        if "_continue" in request.POST:
            return HttpResponseRedirect(url(self.model, "change", obj.pk))
        if "_addanother" in request.POST:
            return HttpResponseRedirect(url(self.model, "add", workflow=obj.workflow_id))
        return HttpResponseRedirect(url(Workflow, "change", obj.workflow_id))

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> Any:
        return self.response_change(request, obj)


class DeleteTransition(DeletePart):
    permission = "delete_transition"


@admin.register(Transition)
class TransitionAdmin(PartAdmin):
    form = TransitionForm
    verbs = [DeleteTransition]
    fieldsets = [
        (
            None,
            {"fields": ["name", "description", "after", "kind", *_fields_of_kinds(Transition), "secrets"]},
        ),
        (
            "Queue and retry",
            {
                "fields": [
                    "queue_type",
                    "queue_expression",
                    "key",
                    "retries",
                    "retry_delay",
                    "timeout",
                    "estimate",
                ]
            },
        ),
        (
            "Conditions and loops",
            {"fields": ["outcome", "when", "for_each", "max_parallel", "tolerate", "until", "every"]},
        ),
    ]

    def summary(self, request: HttpRequest, workflow: Workflow, part: Any) -> dict[str, Any]:
        return {"graph": draft_graph(request, workflow), "chosen": part and part.name}

    def store(self, actor: Actor, row: Any, form: Any) -> None:
        if row._state.adding:
            row.position = row.workflow.transitions.aggregate(last=Max("position", default=-1))["last"] + 1
        super().store(actor, row, form)


class DeleteTrigger(DeletePart):
    permission = "delete_trigger"


@admin.register(Trigger)
class TriggerAdmin(PartAdmin):
    verbs = [DeleteTrigger]
    fieldsets = [
        (None, {"fields": ["kind", *sorted(_fields_of_kinds(Trigger), key=["when", "in_sequence"].count)]})
    ]

    def summary(self, request: HttpRequest, workflow: Workflow, part: Any) -> dict[str, Any]:
        return {"firings": part.next_firings() if part else []}
