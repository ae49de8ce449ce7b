from argparse import REMAINDER
from pathlib import Path
from typing import Any

from django.core.management import (
    BaseCommand,
    CommandParser,
    call_command,
    find_commands,
    load_command_class,
)

NAMES = sorted(set(find_commands(str(Path(__file__).parent.parent))) - {"sluiceway"})


class Command(BaseCommand):
    help = "Run one of Sluiceway's commands, even where the project has another of that name."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("command", nargs="?", choices=NAMES)
        parser.add_argument("words", nargs=REMAINDER, metavar="...", help="Its verb and options.")

    def run_from_argv(self, argv: list[str]) -> None:
        if len(argv) > 2 and argv[2] in NAMES:
            load_command_class("sluiceway", argv[2]).run_from_argv([f"{argv[0]} sluiceway", *argv[2:]])
        else:
            super().run_from_argv(argv)

    def handle(self, *args: Any, command: str | None, words: list[str], **options: Any) -> None:
        if command is None:
            self.stdout.write(_overview())
            return
        passed = {name: options[name] for name in ("stdout", "stderr", "verbosity") if name in options}
        call_command(load_command_class("sluiceway", command), *words, **passed)


def _overview() -> str:
    lines = ["Sluiceway's commands. Add --help to one for its verbs and options.", ""]
    for name in NAMES:
        lines.append(
            f"  {name:<12}{load_command_class('sluiceway', name).help.partition('. ')[0].rstrip('.')}"
        )
    return "\n".join(
        [*lines, "", "Django's own, such as createsuperuser, work too: `help --commands` lists them."]
    )
