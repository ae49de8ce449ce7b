from sluiceway.management import lookup, rows
from sluiceway.management.arguments import JSON, option, whole_number
from sluiceway.management.base import VerbCommand, verb
from sluiceway.operations import clients, stops
from sluiceway.operations.access import Actor
from sluiceway.queues.models import Client

WHICH = option("which", metavar="CLIENT", help="The client's number or name.")
USERS = option("users", nargs="+", metavar="USER", help="Users' names.")


class Command(VerbCommand):
    help = "Clients: partitions of queue types, workflows, processes, secrets and reports."
    shared_options = ()

    @verb(JSON)
    def list_(self) -> None:
        """List the clients."""
        self.out.table(
            rows.pick(client, "number name stopped")
            | {"members": sorted(user.get_username() for user in client.members.all())}
            for client in self.actor.clients().prefetch_related("members")
        )

    @verb(option("name"), option("--number", type=whole_number(), metavar="N", help="Default: the next."))
    def create(self, name: str, number: int | None) -> None:
        """Create a client, with a default queue type of its own."""
        self.out.say(f'Created client "{clients.create(self.actor, name, number)}".')

    @verb(WHICH, option("name", help="The new name."))
    def rename(self, which: str, name: str) -> None:
        """Rename a client."""
        self.out.say(f'It is now client "{clients.rename(self.actor, _find(which), name)}".')

    @verb(WHICH, USERS)
    def add_members(self, which: str, users: list[str]) -> None:
        """Let users work in a client."""
        client = _find(which)
        clients.set_members(self.actor, client, {*client.members.all(), *map(lookup.user, users)})
        self.out.say(f'Added to client "{client}": {", ".join(users)}.')

    @verb(WHICH, USERS)
    def remove_members(self, which: str, users: list[str]) -> None:
        """Take users out of a client."""
        client = _find(which)
        clients.set_members(self.actor, client, set(client.members.all()) - set(map(lookup.user, users)))
        self.out.say(f'Removed from client "{client}": {", ".join(users)}.')

    @verb(WHICH)
    def stop(self, which: str) -> None:
        """Let a client's running actions finish, and start nothing further."""
        self.conclude(stops.stop_clients(self.actor, _find(which)))

    @verb(WHICH)
    def resume(self, which: str) -> None:
        """Let a stopped client go on."""
        self.conclude(stops.resume_clients(self.actor, _find(which)))


def _find(which: str) -> Client:
    return Client.objects.get(pk=Actor.system(which).client_id)
