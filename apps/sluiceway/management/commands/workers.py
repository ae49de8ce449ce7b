from typing import Any

from django.core.management import CommandParser

from sluiceway.errors import did_you_mean
from sluiceway.management import database
from sluiceway.management.arguments import whole_number
from sluiceway.management.base import PlainCommand, fail
from sluiceway.queues.models import QueueType
from sluiceway.workers import supervisor


class Command(PlainCommand):
    help = (
        "Run this host's workers. All hosts share the workers that the queue types have. "
        "SIGTERM or Ctrl-C lets running actions finish, and then stops."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--queue", action="append", metavar="NAME", help="Serve only this queue type. May be repeated."
        )
        parser.add_argument("--max", type=whole_number(1), metavar="N", help="Run at most N workers here.")

    def handle(self, *args: Any, queue: list[str] | None, max: int | None, **_: Any) -> None:
        self.check_engine_settings()
        names = queue or []
        if database.require_tables_if_reachable():
            known = list(QueueType.objects.values_list("name", flat=True))
            spelling = {name.lower(): name for name in known} | {name: name for name in known}
            for name in names:
                if name.lower() not in spelling:
                    fail(
                        f'There is no queue type "{name}".{did_you_mean(name, known) or " Create it first."}'
                    )
            names = [spelling.get(name) or spelling[name.lower()] for name in names]
        supervisor.run(names, max)
