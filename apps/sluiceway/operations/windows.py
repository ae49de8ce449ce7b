"""A queue type's time windows. They are part of it, and need the permission to change it."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError

from sluiceway.operations import report, saving
from sluiceway.operations.access import Actor
from sluiceway.queues.models import Calendar, QueueType, TimeWindow

MAX_WINDOWS = 100


def save(actor: Actor, window: TimeWindow) -> TimeWindow:
    """Store a new or an edited window, such as a form's instance."""
    actor.require("change_queuetype")
    with saving.locked():
        window.queue_type = queue_type = actor.get(QueueType, window.queue_type_id)
        before = None if window._state.adding else actor.get(TimeWindow, window)
        if window.calendar_id and not actor.visible(Calendar).filter(pk=window.calendar_id).exists():
            raise ValidationError({"calendar": f"There is no calendar {window.calendar_id}."})
        if before is None and queue_type.windows.count() >= MAX_WINDOWS:
            raise ValidationError(f'Queue type "{queue_type}" can have at most {MAX_WINDOWS} time windows.')
        saving.validate(window)
        saving.store(actor, window, before, _subject(before or window), queue_type=queue_type)
    return window


def delete(actor: Actor, target: TimeWindow | int) -> None:
    actor.require("change_queuetype")
    with saving.locked():
        window = actor.get(TimeWindow, target)
        report.record(actor, "deleted", f"Deleted {_subject(window)}.", queue_type=window.queue_type)
        window.delete()


def replace(actor: Actor, target: QueueType | int, windows: Iterable[dict[str, Any]]) -> list[TimeWindow]:
    """Make these the queue type's windows, in this order."""
    actor.require("change_queuetype")
    with saving.locked():
        queue_type = actor.get(QueueType, target)
        for old in queue_type.windows.all():
            delete(actor, old)
        return [
            save(actor, saving.assign(TimeWindow(queue_type=queue_type), {**values, "position": position}))
            for position, values in enumerate(windows)
        ]


def _subject(window: TimeWindow) -> str:
    return f'the time window {window} (max. slots {window.max_slots}) of queue type "{window.queue_type}"'
