from typing import Any

from sluiceway.management import lookup, rows
from sluiceway.management.arguments import JSON, field_options, option
from sluiceway.management.base import VerbCommand, verb
from sluiceway.operations import calendars
from sluiceway.queues.models import Calendar

NAME = option("name", help="The calendar's name.")
FIELDS = "weekdays country included excluded"


class Command(VerbCommand):
    help = "Calendars: sets of days for time windows and schedules."

    @verb(JSON)
    def list_(self) -> None:
        """List the calendars."""
        listed = (rows.pick(calendar, f"name {FIELDS}") for calendar in self.actor.visible(Calendar))
        self.out.table(listed, empty="There is no calendar.")

    @verb(NAME, *field_options(Calendar, FIELDS))
    def create(self, **values: Any) -> None:
        """Create a calendar. Weekdays are digits, from 1 for Monday; the default is 12345."""
        self.out.say(f'Created calendar "{calendars.create(self.actor, **values)}".')

    @verb(NAME, *field_options(Calendar, FIELDS))
    def edit(self, name: str, **changes: Any) -> None:
        """Change a calendar."""
        self.require_any(changes)
        calendars.edit(self.actor, lookup.named(self.actor, Calendar, name), **changes)
        self.out.say(f'Changed calendar "{name}".')

    @verb(NAME)
    def delete(self, name: str) -> None:
        """Delete a calendar that nothing uses."""
        calendar = lookup.named(self.actor, Calendar, name)
        self.confirm(f'This deletes calendar "{name}".')
        calendars.delete(self.actor, calendar)
        self.out.say(f'Deleted calendar "{name}".')
