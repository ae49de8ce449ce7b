"""Start process, with a form that is made from the workflow's input schema."""

import json
from functools import cached_property
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponseRedirect
from django.utils.html import escape

from sluiceway.admin.display import url
from sluiceway.admin.verbs import Answer, Point, Reach, Verb
from sluiceway.errors import Conflict
from sluiceway.operations import starting
from sluiceway.processes.models import Process
from sluiceway.queues.models import QueueType
from sluiceway.states import SLEEPING_KINDS, Kind, Priority
from sluiceway.workflows.files.writing import write
from sluiceway.workflows.form_fields import Box, DataField, TextField
from sluiceway.workflows.models import Workflow, WorkflowVersion
from sluiceway.workflows.plan import plan_of

MOST_FIELDS = 40  # Past this many properties or transitions, one text area takes their place.
INPUT, QUEUE = "input.", "queue."


def field_for(name: str, schema: Any, required: bool) -> forms.Field:
    """The field only has to give a value of the right type. The schema itself judges it afterwards."""
    schema = schema if isinstance(schema, dict) else {}
    kind = schema.get("type")
    common = {
        "label": schema.get("title") or name,
        "help_text": escape(schema.get("description", "")),
        "required": required,
        "initial": schema.get("default"),
    }
    if (values := schema.get("enum")) or kind == "boolean":
        choices = [(json.dumps(value), _spell(value)) for value in values or (True, False)]
        common["initial"] = json.dumps(schema["default"]) if "default" in schema else None
        return forms.TypedChoiceField(
            choices=[("", ""), *choices], coerce=json.loads, empty_value=None, **common
        )
    if kind == "string":
        return TextField(empty_value=None, widget=forms.TextInput({"class": "vTextField"}), **common)
    if kind == "integer":
        return forms.IntegerField(**common)
    if kind == "number":
        return NumberField(**common)
    field = DataField(widget=Box(), **common)
    field.empty_values = [None]  # Django would take an empty list for a missing value.
    field.help_text = f"{field.help_text} As YAML or JSON.".strip()
    field.widget.attrs["placeholder"] = write(_outline(schema))[:500]
    return field


def _outline(schema: Any) -> Any:
    """The shape of a value, with the names of types in place of the parts."""
    if not isinstance(schema, dict):
        return "any"
    if properties := schema.get("properties"):
        return {name: _outline(part) for name, part in properties.items()}
    return [_outline(schema.get("items"))] if schema.get("type") == "array" else schema.get("type", "any")


def _spell(value: Any) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return value if isinstance(value, str) else json.dumps(value)


class NumberField(forms.FloatField):
    """Keeps 5 a whole number, as JSON would."""

    def to_python(self, value: Any) -> Any:
        number = super().to_python(value)
        return int(value) if number is not None and str(value).strip().lstrip("-").isdecimal() else number


class StartProcess(Verb):
    name, label, short_label, permission = "start", "Start process", "Start process", "add_process"
    reach, asks, primary = Reach.ONE, True, True

    @staticmethod
    def applies(row: Workflow) -> bool:
        return row.current_version_id is not None

    @cached_property
    def version(self) -> WorkflowVersion:
        version: WorkflowVersion | None = self.row.current_version
        if version is None:
            raise Conflict(f'Workflow "{self.row}" is only a draft. Deploy it first.')
        return version

    def explain(self) -> list[Point]:
        points = [Point(f"It runs version {self.version.number}, and keeps it to its end.")]
        if self.row.stopped:
            points.append(
                Point(
                    "The workflow is stopped, so the process stays queued until it is resumed.", tone="wait"
                )
            )
        return points

    def fields(self) -> dict[str, forms.Field]:
        levels = [(Priority(level).word, label) for level, label in Priority.choices()]
        return {
            **self._input_fields(),
            "priority": forms.ChoiceField(required=False, choices=[("", "The workflow's own"), *levels]),
            "key": forms.CharField(
                required=False, help_text="With a key that is taken, nothing starts twice."
            ),
            **(self._queue_fields() if self.actor.may("override_queues") else {}),
        }

    def _input_fields(self) -> dict[str, forms.Field]:
        schema = self.version.definition.get("input", {})
        properties = schema.get("properties", {})
        if not 0 < len(properties) <= MOST_FIELDS:
            return {"input": DataField(required=False, widget=Box(5), help_text="As YAML or JSON.")}
        required = schema.get("required", ())
        fields = {INPUT + name: field_for(name, part, name in required) for name, part in properties.items()}
        if schema.get("additionalProperties") is not False:
            hint = "What the schema does not name, as YAML or JSON."
            fields["input"] = DataField(label="Further input", required=False, widget=Box(2), help_text=hint)
        return fields

    def _queue_fields(self) -> dict[str, forms.Field]:
        steps = plan_of(self.version.pk).steps.values()
        queued = [step for step in steps if step.kind not in SLEEPING_KINDS or step.kind is Kind.WORKFLOW]
        if len(queued) > MOST_FIELDS:
            hint = "One a line, as in resize: images."
            return {"queues": DataField(required=False, widget=Box(), help_text=hint)}
        choices = [("", "As deployed"), *self.actor.visible(QueueType).values_list("name", "name")]
        return {
            QUEUE + step.name: forms.ChoiceField(label=step.name, required=False, choices=choices)
            for step in queued
        }

    def section_of(self, field: str) -> str | None:
        if field.startswith("queue"):
            return "Other queue types, for this process alone"
        return "Input" if field.startswith("input") else "Process"

    def run(self, values: dict[str, Any]) -> Answer:
        def part(prefix: str) -> dict[str, Any]:
            given = {name: value for name, value in values.items() if value not in (None, "")}
            return {
                name.removeprefix(prefix): value for name, value in given.items() if name.startswith(prefix)
            }

        given = values.get("input")
        if named := part(INPUT):
            if not isinstance(given, dict | None):
                raise ValidationError({"input": "Write names and values, as in colour: red."})
            given = {**(given or {}), **named}
        queues = part(QUEUE) or values.get("queues")
        request = starting.Request(
            self.row.name, given, values["priority"] or None, values["key"] or None, queues
        )
        try:
            process, created = starting.submit(self.actor, request)
        except ValidationError as refusal:
            raise _beside_fields(refusal, values) from None
        answer = (
            f"Started process {process.pk}."
            if created
            else f"Process {process.pk} has this key, so nothing was started."
        )
        if not self.actor.may("view_process"):
            return answer
        messages.add_message(self.request, messages.SUCCESS if created else messages.WARNING, answer)
        return HttpResponseRedirect(url(Process, "change", process.pk))


def _beside_fields(refusal: ValidationError, values: dict[str, Any]) -> ValidationError:
    """The schema's complaints begin with a path, such as `input.parcels[0]`, which names their field."""
    if "input" not in getattr(refusal, "error_dict", ()):
        return refusal
    by_field: dict[str, list[str]] = {}
    for text in refusal.messages:
        named = (
            name
            for name in values
            if name.startswith(INPUT) and text.startswith((f"{name}:", f"{name}.", f"{name}["))
        )
        by_field.setdefault(
            next(named, "" if any(name.startswith(INPUT) for name in values) else "input"), []
        ).append(text)
    return ValidationError(by_field)
