"""Calendars, which time windows and schedules refer to."""

from typing import Any

from django.db.models import ProtectedError

from sluiceway.errors import Conflict
from sluiceway.operations import report, saving
from sluiceway.operations.access import Actor, Targets
from sluiceway.queues.models import Calendar


def create(actor: Actor, **values: Any) -> Calendar:
    return save(actor, saving.assign(Calendar(), values))


def edit(actor: Actor, target: Calendar | int, **changes: Any) -> Calendar:
    actor.require("change_calendar")
    with saving.locked():
        return save(actor, saving.assign(actor.get(Calendar, target), changes))


def save(actor: Actor, calendar: Calendar) -> Calendar:
    """Store a new or an edited calendar, such as a form's instance."""
    with saving.locked():
        before = saving.authorise(actor, calendar)
        saving.validate(calendar)
        saving.store(actor, calendar, before, f'calendar "{before or calendar}"')
    return calendar


def delete(actor: Actor, targets: Targets[Calendar]) -> None:
    """Delete all of these calendars, or none."""
    actor.require("delete_calendar")
    with saving.locked():
        for calendar in Calendar.objects.filter(pk__in=actor.ids(Calendar, targets)):
            try:
                calendar.delete()
            except ProtectedError as error:
                users = report.listing(sorted({_owner(row) for row in error.protected_objects}))
                raise Conflict(
                    f'Calendar "{calendar}" cannot be deleted while it is used by {users}. '
                    "Choose another calendar there."
                ) from None
            report.record(actor, "deleted", f'Deleted calendar "{calendar}".')


def _owner(row: Any) -> str:
    owner = getattr(row, "workflow", None) or row.queue_type
    return f'{owner._meta.verbose_name} "{owner}"'
