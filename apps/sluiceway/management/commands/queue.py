from typing import Any

from sluiceway.management import lookup, questions, rows
from sluiceway.management.arguments import JSON, LIMIT, OUTPUT, field_options, flag, option, whole_number
from sluiceway.management.base import Exit, VerbCommand, fail, verb
from sluiceway.operations import exports, queue_types, queues, report, windows
from sluiceway.processes.models import Event
from sluiceway.queues.models import Calendar, QueueType, TimeWindow

NAME = option("name", help="The queue type's name.")
NAMES = option("names", nargs="+", metavar="NAME", help="Queue types' names.")
SETTINGS = field_options(QueueType, rows.QUEUE_TYPE_SETTINGS)
STOP_TOO = flag("--stop", "Stop the queues too, so that the new workers take nothing.")


class Command(VerbCommand):
    help = "Queue types: their settings, their live state and their controls."

    @verb(JSON)
    def list_(self) -> None:
        """List the queue types with their live state."""
        columns = "name status workers live_workers priority max_slots limit used_slots hold waiting id"
        listed = rows.queue_types(self.actor.visible(QueueType))
        self.out.table(listed, f"client {columns}" if self.actor.oversees else columns)

    @verb(NAME, JSON)
    def show(self, name: str) -> None:
        """Show all of a queue type's settings and its live state."""
        self.out.fields(*rows.queue_types([self._one(name)]))

    @verb(NAME, *SETTINGS)
    def create(self, name: str, **values: Any) -> None:
        """Create a queue type. Its workers start by themselves."""
        created = queue_types.create(self.actor, name=name, **values)
        self.out.say(f'Created queue type "{created}" with {report.count(created.workers, "worker")}.')

    @verb(NAME, option("--rename", metavar="NAME", help="A new name."), *SETTINGS)
    def edit(self, name: str, rename: str | None, **changes: Any) -> None:
        """Change a queue type's settings.

        --workers needs workflows disabled and nothing running; `resize` works on a live system.
        """
        changes |= {} if rename is None else {"name": rename}
        self.require_any(changes)
        self.out.say(f'Changed queue type "{queue_types.edit(self.actor, self._one(name), **changes)}".')

    @verb(
        NAME,
        option("number", nargs="?", type=whole_number(), help="The new number of workers."),
        option("--workers", type=whole_number(), metavar="N", help="The same, as `create` spells it."),
    )
    def resize(self, name: str, number: int | None, workers: int | None) -> None:
        """Change the number of workers live: new ones start at once, surplus ones finish first."""
        given = [each for each in (number, workers) if each is not None]
        if len(given) != 1:
            fail(f"Give the number of workers once, as in: queue resize {name} 3", Exit.USAGE)
        resized = queue_types.resize(self.actor, self._one(name), given[0])
        self.out.say(f'Queue type "{resized}" now has {report.count(resized.workers, "worker")}.')

    @verb(NAMES)
    def delete(self, names: list[str]) -> None:
        """Delete queue types, all or none. Workflows must be disabled."""
        doomed = self._many(names)
        if obstacles := [line for each in doomed for line in queue_types.obstacles_to_deleting(each)]:
            fail("\n".join(obstacles))
        self.confirm(f"This deletes {report.listing(doomed)}, with workers and time windows.")
        self.out.say(f"Deleted {report.listing(queue_types.delete(self.actor, doomed))}.")

    @verb(NAMES)
    def start(self, names: list[str]) -> None:
        """Start stopped queues. What waits there goes on in its old order."""
        self.conclude(queues.start(self.actor, self._many(names)))

    @verb(NAMES)
    def stop(self, names: list[str]) -> None:
        """Stop queues. Running actions finish, and nothing more starts."""
        self.conclude(queues.stop(self.actor, self._many(names)))

    @verb(NAMES, STOP_TOO)
    def kill(self, names: list[str], stop: bool) -> None:
        """Kill the queue types' workers. Their running actions become interrupted."""
        chosen = self._many(names)
        self.confirm(questions.kill(queues.preview_kill(self.actor, chosen)))
        self.conclude(queues.kill(self.actor, chosen, stop))

    @verb(
        NAME,
        option("--max-slots", type=int, metavar="N", help="-1 is no limit beyond the workers."),
        option("--priority", type=int, metavar="N", help="1 (first) to 255."),
        flag("--clear", "End the override."),
    )
    def modify(self, name: str, max_slots: int | None, priority: int | None, clear: bool) -> None:
        """Override max slots and priority until the next time window opens or closes."""
        if clear != (max_slots is None and priority is None):
            fail("Give --max-slots, --priority or both, or else --clear alone.", Exit.USAGE)
        self.conclude(queues.modify(self.actor, self._one(name), max_slots, priority))

    @verb(NAME, JSON)
    def windows(self, name: str) -> None:
        """List a queue type's time windows. The first that matches wins."""
        listed = [
            {"number": number, "from": f"{window.opens:%H:%M}", "to": f"{window.closes:%H:%M}"}
            | rows.pick(window, "weekdays max_slots priority")
            | {"calendar": window.calendar and window.calendar.name}
            for number, window in enumerate(self._one(name).windows.select_related("calendar"), 1)
        ]
        self.out.table(listed, empty="It has no time windows.")

    @verb(
        NAME,
        option("opens", metavar="FROM", help="As in 22:00, in the queue type's time zone."),
        option("closes", metavar="TO", help="Exclusive. It may be on the next day."),
        *field_options(TimeWindow, "max_slots priority"),
        option("--weekdays", default="1234567", metavar="DIGITS", help="1 is Monday and 7 is Sunday."),
        option("--calendar", metavar="NAME", help="Only on this calendar's days."),
    )
    def add_window(self, name: str, calendar: str | None, **values: Any) -> None:
        """Add a time window, after those that the queue type has."""
        queue_type = self._one(name)
        last = queue_type.windows.last()
        window = TimeWindow(queue_type=queue_type, position=last.position + 1 if last else 0, **values)
        window.calendar = None if calendar is None else lookup.named(self.actor, Calendar, calendar)
        self.out.say(f"Added the time window {windows.save(self.actor, window)}.")

    @verb(NAME, option("number", type=whole_number(1), help="The window's number in `queue windows`."))
    def remove_window(self, name: str, number: int) -> None:
        """Remove a time window."""
        listed = list(self._one(name).windows.all())
        if number > len(listed):
            fail(f'Queue type "{name}" has no time window {number}; it has {len(listed)}.')
        windows.delete(self.actor, listed[number - 1])
        self.out.say(f"Removed the time window {listed[number - 1]}.")

    @verb(NAME, LIMIT, JSON)
    def report(self, name: str, limit: int) -> None:
        """List a queue type's starts, stops, changes and kills, the newest first."""
        events = self.actor.visible(Event).filter(queue_type=self._one(name))
        self.out.table(rows.events(events, limit), empty="Nothing has been reported.")

    @verb(OUTPUT)
    def export(self, output: str | None) -> None:
        """Write the queue list as CSV."""
        self.out.export(exports.queue_types(self.actor), output)

    def _one(self, name: str) -> QueueType:
        return queue_types.named(self.actor, name)

    def _many(self, names: list[str]) -> list[QueueType]:
        return [self._one(name) for name in names]
