"""What a trigger does when it fires, whatever its kind."""

from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from sluiceway import data
from sluiceway.processes.models import Event
from sluiceway.processes.starting import Start
from sluiceway.states import Entry
from sluiceway.workflows.expressions import ExpressionError, expression
from sluiceway.workflows.models import ArmedTrigger
from sluiceway.workflows.plan import plan_of
from sluiceway.workflows.words import SAVES, Overlap, TriggerKind


class Misfire(Exception):
    """A trigger cannot start its workflow with this input."""


def armed(kind: TriggerKind) -> QuerySet[ArmedTrigger]:
    triggers = ArmedTrigger.objects.filter(kind=kind).select_related("workflow__current_version__workflow")
    return triggers.defer("workflow__current_version__definition")


def sequence_of(trigger: ArmedTrigger) -> str:
    return f"trigger-{trigger.pk}"


def prepare(trigger: ArmedTrigger, value: Any, scheduled_for: datetime | None = None) -> Start | None:
    """The process that the trigger starts for this input, or nothing if its `when` is false."""
    version, definition = trigger.workflow.current_version, trigger.definition
    assert version, "Only Deploy arms a trigger."
    when = definition.get("when", True)
    try:
        text = data.encode(value)
        if not expression.value(SAVES.get(when, when)).evaluate({"input": value}):
            return None
        plan_of(version.pk).check_input(value)
    except data.BadData as error:
        raise Misfire(f"The input {error}.") from None
    except ExpressionError as error:
        raise Misfire(str(error)) from None
    except ValidationError as error:
        raise Misfire(" ".join(error.messages)) from None
    in_sequence = definition.get("in_sequence", False)
    in_turn = trigger.kind == TriggerKind.CRON and definition.get("overlap") != Overlap.ALLOW
    return Start(
        version,
        text,
        entry=Entry.SEQUENCE if in_sequence else Entry.NORMAL,
        sequence=sequence_of(trigger) if in_sequence or in_turn else "",
        started_by=str(trigger)[:254],
        scheduled_for=scheduled_for,
    )


def report(trigger: ArmedTrigger, what: str, message: str, **fields: Any) -> None:
    Event.objects.create(
        client_id=trigger.workflow.client_id,
        workflow=trigger.workflow,
        what=what,
        message=data.storable(f'The trigger "{trigger}" {message}'),
        **fields,
    )


def note_outcome(trigger: ArmedTrigger, error: str = "") -> None:
    """Keep the trigger's last error up to date. One that repeats is reported once."""
    error = data.storable(error)
    if error != trigger.error:
        trigger.error = error
        ArmedTrigger.objects.filter(pk=trigger.pk).update(error=error)
        if error:
            report(trigger, "misfired", f"started nothing. {error}")
