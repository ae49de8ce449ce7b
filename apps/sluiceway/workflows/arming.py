"""Keeps a workflow's armed triggers in step with its current version."""

from datetime import datetime
from typing import Any

from django.dispatch import Signal
from django.utils import timezone

from sluiceway.workflows.models import ArmedTrigger, Workflow
from sluiceway.workflows.words import TriggerKind, trigger_kind_of

triggers_changed = Signal()


def arm(workflow: Workflow, triggers: list[dict[str, Any]], now: datetime | None = None) -> None:
    """An edited trigger keeps its row where it can, since its processes' order and overlap hang on that."""
    spare = list(workflow.armed_triggers.all())
    unmatched = []
    for definition in triggers:
        if same := next((armed for armed in spare if armed.definition == definition), None):
            spare.remove(same)
        else:
            unmatched.append(definition)
    for definition in unmatched:
        kind = trigger_kind_of(definition)
        subject = definition[kind].lower() if kind is TriggerKind.MODEL else definition[kind]
        alike = sorted((armed for armed in spare if armed.kind == kind), key=lambda a: a.subject != subject)
        armed = (
            spare.pop(spare.index(alike[0])) if alike else ArmedTrigger(workflow=workflow, kind=kind.value)
        )
        same_times = armed.subject == subject and armed.definition.get("timezone") == definition.get(
            "timezone"
        )
        armed.subject, armed.definition, armed.error = subject, definition, ""
        armed.calendar_id = definition.get("calendar")
        if kind is TriggerKind.CRON and not (same_times and armed.due_at):
            armed.due_at = armed.schedule().next_after(now or timezone.now())
        armed.save()
    workflow.armed_triggers.filter(pk__in=[armed.pk for armed in spare]).delete()
    triggers_changed.send(ArmedTrigger)
