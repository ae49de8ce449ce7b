"""Publishing a named event to every workflow that has a trigger for it."""

import json
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction

from sluiceway.broker import bell
from sluiceway.operations import checks
from sluiceway.operations.access import Actor
from sluiceway.processes import firing, starting
from sluiceway.workflows.models import SeenEvent
from sluiceway.workflows.words import TriggerKind


class Published(NamedTuple):
    process_ids: list[int]
    new: bool  # False when an event of this name had this id before.


def publish(actor: Actor, name: str, data: Any = None, id: str | int | None = None) -> Published:
    """Start the workflows that listen for the event, on its data, in the caller's transaction.

    One workflow that cannot take the data does not hold back the others. If none can, the event is refused.
    """
    actor.require("signal_process")
    name = checks.text(name, "name", 200)
    sender_id = "" if id is None else checks.text(id, "id", 200, blank=True)
    value = json.loads(checks.json_text({} if data is None else data, "data"))
    with transaction.atomic():
        if sender_id:
            _, new = SeenEvent.objects.get_or_create(
                client_id=actor.client_id, name=name, sender_id=sender_id
            )
            if not new:
                return Published([], new=False)
        starts, refusals = [], []
        for trigger in firing.armed(TriggerKind.EVENT).filter(subject=name, workflow__client=actor.client_id):
            try:
                if start := firing.prepare(trigger, value):
                    starts.append(start)
                    firing.note_outcome(trigger)
            except firing.Misfire as error:
                refusals.append(f'Workflow "{trigger.workflow}" cannot take it. {error}')
                firing.note_outcome(trigger, str(error))
        if refusals and not starts:
            raise ValidationError({"data": refusals})
        bell.ring_on_commit()
        return Published(starting.insert(starts) if starts else [], new=True)
