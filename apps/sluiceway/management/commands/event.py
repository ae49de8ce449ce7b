from typing import Any

from sluiceway.management.arguments import JSON, option, read_json
from sluiceway.management.base import VerbCommand, verb
from sluiceway.operations import events, report


class Command(VerbCommand):
    help = "Named events, which start the workflows that have a trigger for them."

    @verb(
        option("name", help="The event's name."),
        option("--data", metavar="JSON", help="The processes' input: JSON, @FILE or @-."),
        option("--id", help="The sender's own id for the event. A repeat is ignored."),
        JSON,
    )
    def publish(self, name: str, data: Any, id: str | None) -> None:
        """Publish an event."""
        started, new = events.publish(self.actor, name, read_json(data, "--data"), id)
        if self.out.as_json:
            self.out.json({"processes": started, "new": new})
        elif started:
            self.out.say(f"Started {report.count(len(started), 'process')}: {report.listing(started)}.")
        else:
            self.out.say(f'No workflow listens for "{name}".' if new else "Ignored: that id has been seen.")
