from typing import Any

from sluiceway.dispatcher import service
from sluiceway.management import database
from sluiceway.management.base import PlainCommand


class Command(PlainCommand):
    help = "Run the dispatcher until SIGTERM or Ctrl-C. While another one leads, this one stands by."

    def handle(self, *args: Any, **options: Any) -> None:
        self.check_engine_settings()
        database.require_tables_if_reachable()
        service.run()
