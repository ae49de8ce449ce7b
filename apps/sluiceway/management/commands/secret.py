import sys
from getpass import getpass

from sluiceway.management import lookup, rows
from sluiceway.management.arguments import JSON, option, read_file
from sluiceway.management.base import VerbCommand, fail, verb
from sluiceway.operations import secrets
from sluiceway.workflows.models import Secret

NAME = option("name", help="The secret's name.")


class Command(VerbCommand):
    help = "Secrets: values that workers may read, and nobody else."

    @verb(JSON)
    def list_(self) -> None:
        """List the secrets' names."""
        listed = (rows.pick(secret, "name changed_at") for secret in self.actor.visible(Secret))
        self.out.table(listed, empty="There is no secret.")

    @verb(NAME, option("--file", help="Take the value from this file."))
    def set_(self, name: str, file: str | None) -> None:
        """Add a secret, or give it a new value.

        The value is asked for, or read from standard input, less one final line end. It is never an
        argument, where other users and the shell's history would see it.
        """
        value = getpass(f"Value of {name}: ") if file is None and sys.stdin.isatty() else _read(file or "-")
        secrets.put(self.actor, name, value)
        self.out.say(f'Set the secret "{name}".')

    @verb(NAME)
    def delete(self, name: str) -> None:
        """Delete a secret."""
        secret = lookup.named(self.actor, Secret, name)
        self.confirm(f'This deletes the secret "{name}". Actions that need it will fail.')
        secrets.delete(self.actor, secret)
        self.out.say(f'Deleted the secret "{name}".')


def _read(file: str) -> str:
    try:
        return read_file(file).decode("utf-8-sig").removesuffix("\n").removesuffix("\r")
    except UnicodeDecodeError:
        fail("The value is not UTF-8 text. Encode bytes as Base64.")
