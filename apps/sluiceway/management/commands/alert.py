from argparse import SUPPRESS, BooleanOptionalAction
from typing import Any

from sluiceway.management import lookup, rows
from sluiceway.management.arguments import JSON, LIMIT, field_options, option
from sluiceway.management.base import VerbCommand, fail, verb
from sluiceway.operations import alerts
from sluiceway.queues.models import Alert, Incident, Recipient

NAME = option("name", help="The recipient's name.")
KINDS = " ".join(Incident.Kind.values)
SWITCHES = [
    *field_options(Recipient, KINDS.replace(Incident.Kind.NO_WORKER, "")),
    # A switch's own name cannot begin with "no", which is how it is turned off.
    option(
        "--workers-down",
        dest=Incident.Kind.NO_WORKER.value,
        action=BooleanOptionalAction,
        default=SUPPRESS,
        help="A queue type has no live worker.",
    ),
]


class Command(VerbCommand):
    help = "Alerts: who is told of incidents, and what has been sent."

    @verb(JSON)
    def list_(self) -> None:
        """List the recipients."""
        listed = (rows.pick(each, f"name address {KINDS}") for each in self.actor.visible(Recipient))
        self.out.table(listed, empty="There is no alert recipient.")

    @verb(NAME, option("address", help="An email address or a webhook's URL."), *SWITCHES)
    def add(self, **values: Any) -> None:
        """Add a recipient. It is told of every kind of incident that is not switched off."""
        self.out.say(f'Added alert recipient "{alerts.create(self.actor, **values)}".')

    @verb(NAME, *field_options(Recipient, "address"), *SWITCHES)
    def edit(self, name: str, **changes: Any) -> None:
        """Change a recipient."""
        self.require_any(changes)
        alerts.edit(self.actor, lookup.named(self.actor, Recipient, name), **changes)
        self.out.say(f'Changed alert recipient "{name}".')

    @verb(NAME)
    def test(self, name: str) -> None:
        """Send a test message. It exits 0 only if that was delivered."""
        alert = alerts.send_test(self.actor, lookup.named(self.actor, Recipient, name))
        (fail if alert.error else self.out.say)(alerts.describe(alert))

    @verb(NAME)
    def delete(self, name: str) -> None:
        """Delete a recipient, and its alerts."""
        recipient = lookup.named(self.actor, Recipient, name)
        self.confirm(f'This deletes alert recipient "{name}", and the alerts that have yet to reach it.')
        alerts.delete(self.actor, recipient)
        self.out.say(f'Deleted alert recipient "{name}".')

    @verb(JSON, LIMIT)
    def log(self, limit: int) -> None:
        """List the latest alerts, and how their delivery stands."""
        latest = self.actor.visible(Alert).select_related("recipient").order_by("-pk")[:limit]
        listed = (
            {
                **rows.pick(each, "id created_at state attempts error"),
                "to": each.recipient.name,
                "summary": str(each),
            }
            for each in latest
        )
        self.out.table(listed, empty="There is no alert.")
