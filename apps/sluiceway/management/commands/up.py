from contextlib import suppress
from typing import Any

from django.core.management import CommandParser
from django.urls import reverse

from sluiceway.conf import embedded, options
from sluiceway.management import database
from sluiceway.management.arguments import whole_number
from sluiceway.management.base import PlainCommand, fail
from sluiceway.management.launcher import preparation, web
from sluiceway.management.launcher.site import Site


class Command(PlainCommand):
    help = (
        "Run everything. Migrate, then start Redis, the web server, the dispatcher and the workers, and "
        "restart any that dies. SIGTERM or Ctrl-C lets running actions finish, and then stops. "
        "In a project of your own it does not migrate, and uses the Redis that the settings name."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--port", type=whole_number(0, 65535), default=8000, help="Default: 8000. 0 takes any free port."
        )
        parser.add_argument(
            "--host", default="127.0.0.1", help="The address to listen on. Default: 127.0.0.1."
        )
        parser.add_argument("--demo", action="store_true", help="Add the example workflows, and run some.")

    def handle(self, *args: Any, host: str, port: int, demo: bool, **_: Any) -> None:
        if demo and embedded():
            fail("--demo would put the examples into your project's database. Try it in the standalone site.")
        with preparation.claim_data_folder() as claim, web.listen(host, port) as listener:
            site = Site(listener, claim)
            self.check()
            if embedded():
                database.require_migrations()
            else:
                database.migrate()
            self.check_engine_settings()
            preparation.load_tasks(install_demo=demo)
            if not embedded() and (password := preparation.create_first_user()):
                self._say(f"Created the user admin. This is shown only once:\n\n    Password: {password}\n")
            if demo:
                site.add_demo()
            site.run(
                on_ready=lambda: self._say(_welcome(web.address(listener))),
                on_stop=lambda: self._say(
                    f"Stopping. Running actions have {options().drain_timeout:g} s to finish; "
                    "Ctrl-C now interrupts them."
                ),
            )
            database.fold_in_log()
        self._say("Sluiceway has stopped.")

    def _say(self, message: str) -> None:
        # A closed terminal or pipe must not cut a drain short.
        with suppress(OSError):
            self.stdout.write(f"{message}\n")
            self.stdout.flush()


def _welcome(address: str) -> str:
    admin = address + reverse("admin:index")
    return f"Sluiceway is ready at {admin}\nIts data folder is {options().home}. Ctrl-C stops it."
