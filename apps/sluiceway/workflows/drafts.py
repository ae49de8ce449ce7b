"""Between a draft's rows and a definition."""

from typing import Any

from django.db.models import Model

from sluiceway.states import Priority
from sluiceway.workflows.models import Transition, Trigger, Workflow
from sluiceway.workflows.words import TriggerKind, kind_of, trigger_kind_of

# A row's fields, and where each stands in its section of a definition.
Places = dict[str, tuple[str, ...]]


def _same(names: str) -> Places:
    return {name: (name,) for name in names.split()}


_WORKFLOW: Places = {
    **_same("name description priority max_processes web_service deadline"),
    "queue_type": ("queue",),
    "input_schema": ("input",),
}
_ANY_TRANSITION: Places = {
    **_same("name description after outcome when for_each max_parallel tolerate until every key"),
    **_same("retries retry_delay timeout estimate secrets"),
    "queue_expression": ("queue",),
    "queue_type": ("queue",),
}


def places_of(row: Model) -> Places:
    if isinstance(row, Transition):
        return {**_ANY_TRANSITION, **Transition.FIELDS_BY_KIND.get(row.kind, {})}  # type: ignore[call-overload]
    if isinstance(row, Trigger) and row.kind in Trigger.FIELDS_BY_KIND:
        return _same(" ".join(Trigger.FIELDS_BY_KIND[TriggerKind(row.kind)]))
    return _WORKFLOW if isinstance(row, Workflow) else {}


def section_of(row: Model) -> dict[str, Any]:
    """The row as a file would have it, not yet checked."""
    section: dict[str, Any] = {}
    for field, (*outer, key) in places_of(row).items():
        owner = section.setdefault(outer[0], {}) if outer else section
        value = getattr(row, field)
        if isinstance(value, Model):
            value = str(value)
        elif field == "priority" and value is not None:
            value = Priority(value).word
        elif field == "retry_delay" and ("," in value or value.startswith("[")):
            value = [delay.strip() for delay in value.strip().strip("[]").split(",")]
        # An empty field is an absent key, unless it is the one that gives the row its kind.
        if value not in (None, "") or (not outer and key == getattr(row, "kind", None)):
            owner[key] = "" if value is None else value
    return section


def tree_of(workflow: Workflow) -> dict[str, Any]:
    return {
        **section_of(workflow),
        "triggers": [section_of(row) for row in workflow.triggers.select_related("calendar")],
        "transitions": [section_of(row) for row in workflow.transitions.select_related("queue_type")],
    }


def replace(workflow: Workflow, definition: dict[str, Any]) -> None:
    """Make the draft say what a checked definition, with its ids, says."""
    _fill(workflow, definition)
    workflow.save()

    # A transition keeps its row, so that an open form or a link to it still works after an import.
    existing = dict(workflow.transitions.values_list("name", "pk"))
    transitions = []
    for position, section in enumerate(definition["transitions"], 1):
        row = Transition(pk=existing.get(section["name"]), workflow=workflow, position=position)
        row.kind = kind_of(section).value
        transitions.append(_fill(row, section))
    workflow.transitions.all().delete()
    Transition.objects.bulk_create(transitions)

    workflow.triggers.all().delete()
    Trigger.objects.bulk_create(
        _fill(Trigger(workflow=workflow, kind=trigger_kind_of(section).value), section)
        for section in definition.get("triggers", [])
    )


def _fill(row: Any, section: dict[str, Any]) -> Any:
    for name, (*outer, key) in places_of(row).items():
        field = row._meta.get_field(name)
        value = (section[outer[0]] if outer else section).get(key)
        if value is None or (key == "queue" and field.is_relation == isinstance(value, str)):
            value = field.get_default()
        elif name == "priority":
            value = Priority.parse(value).value
        elif name == "retry_delay" and isinstance(value, list):
            value = f"[{', '.join(value)}]"
        elif name in ("when", "until", "missed") and not isinstance(value, str):
            value = str(value).lower()
        setattr(row, field.attname, value)
    return row
