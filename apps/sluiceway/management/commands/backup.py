from pathlib import Path
from typing import Any

from sluiceway.management import database
from sluiceway.management.arguments import option
from sluiceway.management.backups import folder as backups
from sluiceway.management.base import VerbCommand, fail, operator, verb
from sluiceway.management.launcher.preparation import claim_data_folder
from sluiceway.operations import restoring
from sluiceway.operations.access import Actor


class Command(VerbCommand):
    help = "Back up the whole database while Sluiceway runs, and restore it while it does not."
    shared_options = ()

    def identify(self, options: dict[str, Any]) -> None:
        """Not yet: the database that is to be restored may be empty or damaged."""

    @verb(option("folder", type=Path, help="A folder that does not exist yet."))
    def create(self, folder: Path) -> None:
        """Write a backup. Dispatch goes on meanwhile."""
        database.require_tables()
        try:
            has_key = backups.create(folder)
        except OSError as error:
            fail(f"{folder} cannot be written: {error.strerror}. No backup was made.")
        self.out.say(
            f"Wrote {folder}. "
            + (
                "It holds the secret key, so keep it private."
                if has_key
                else "It does not hold SECRET_KEY, without which its secrets cannot be decrypted."
            )
        )

    @verb(option("folder", type=Path, help="What `backup create` wrote."))
    def restore(self, folder: Path) -> None:
        """Replace the database with a backup, and stop every queue."""
        with claim_data_folder():
            backups.check(folder)
            self.confirm(f"This replaces the whole database with {folder}. What happened since then is lost.")
            try:
                key_fits = backups.restore(folder)
            except OSError as error:
                fail(f"{folder} could not be restored: {error}.")
            database.migrate()
            self._adopt()
        if not key_fits:
            fail(
                "It was made under another SECRET_KEY. "
                "Add that one to SECRET_KEY_FALLBACKS, or set the secrets anew."
            )

    @verb()
    def adopt(self) -> None:
        """Take up a database that was restored with other tools, and stop every queue."""
        database.require_tables()
        backups.require_idle()
        self.confirm("This stops every queue, and gives up the hosts that the database knows of.")
        self._adopt()

    def _adopt(self) -> None:
        restoring.adopt(Actor.system(None, operator()))
        self.out.say(
            "Restored. Every queue is stopped, since what waits may have run after the backup was made. "
            "Start Sluiceway, cancel what must not run again, then start the queues."
        )
