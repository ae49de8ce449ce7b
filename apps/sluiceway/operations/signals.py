"""Sending a signal to one process."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from sluiceway.broker import bell
from sluiceway.errors import Conflict
from sluiceway.operations import checks, keys
from sluiceway.operations.access import Actor
from sluiceway.processes.models import Process, Signal
from sluiceway.states import ENDED_PROCESS


def send(
    actor: Actor,
    name: str,
    data: Any = None,
    *,
    process: Process | int | None = None,
    workflow: str | None = None,
    key: str | None = None,
    id: str | None = None,
) -> tuple[Signal, bool]:
    """Signal a process, named directly or by its workflow and key. It is kept until an action waits for it.

    Returns the signal and whether it is new: one whose `id` the process has seen is ignored.
    """
    actor.require("signal_process")
    checks.json_text(data, "data")
    values = {"name": checks.text(name, "name", 200), "data": data, "sent_by": actor.name}
    sender_id = "" if id is None else checks.text(id, "id", 200, blank=True)
    with transaction.atomic():
        target = _addressee(actor, process, workflow, key)
        if sender_id:
            signal, new = target.signals.get_or_create(sender_id=sender_id, defaults=values)
        else:
            signal, new = target.signals.create(**values), True
        # After the insert, so that a repeat of the signal that let the process end is not an error.
        if new and target.state in ENDED_PROCESS:
            raise Conflict(f"{target} has ended as {target.state} and takes no signal. Start a new one.")
        bell.ring_on_commit()
    return signal, new


def _addressee(actor: Actor, process: Process | int | None, workflow: str | None, key: str | None) -> Process:
    processes = Process.objects.only("state")
    if process is not None and workflow is None and key is None:
        try:
            return actor.get(processes, process)
        except Process.DoesNotExist as error:
            raise ValidationError({"process": str(error)}) from None
    if process is not None or workflow is None or key is None:
        raise ValidationError({"process": "Name either a process, or a workflow and a key."})
    named = actor.visible(processes).filter(
        workflow__name=checks.text(workflow, "workflow", 100), key=checks.text(key, "key", keys.LONGEST_KEY)
    )
    # The newest, since a cancelled or removed process has passed its key on.
    if found := max(named, key=lambda each: each.pk, default=None):
        return found
    raise ValidationError(
        {"key": f'Workflow "{workflow}" has no process with the key "{key}". Start it before signalling it.'}
    )
