"""What all of the commands share: verbs as subcommands, and refusals as plain sentences."""

import os
import signal
import sys
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Callable
from copy import copy
from enum import IntEnum
from getpass import getuser
from inspect import cleandoc
from typing import Any, NoReturn, TypeVar

from django.core.exceptions import ObjectDoesNotExist, PermissionDenied, ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser
from django.core.management.base import DjangoHelpFormatter
from django.db import OperationalError, ProgrammingError, connection

from sluiceway import checks
from sluiceway.broker import bell
from sluiceway.data import storable
from sluiceway.management import database
from sluiceway.management.arguments import JSON, Option, option
from sluiceway.management.output import Output, printable
from sluiceway.operations import orders
from sluiceway.operations.access import Actor
from sluiceway.processes.models import Order

Method = TypeVar("Method", bound=Callable[..., None])

CLIENT = option("--client", help="The client to work in, by number or name. Default: 1.")
NO_INPUT = option("--no-input", "--noinput", action="store_true", help="Do not ask before going on.")


class Exit(IntEnum):
    FAILED = 1
    USAGE = 2
    PENDING = 3


def fail(message: str, status: Exit = Exit.FAILED) -> NoReturn:
    raise CommandError(printable(message), returncode=status.value)


class PlainCommand(BaseCommand):
    requires_system_checks = []  # They import the whole site, which takes longer than most commands do.
    suppressed_base_arguments = {"--version"}

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except ValidationError as error:
            fail("\n".join(_sentences(error)))
        except (ObjectDoesNotExist, PermissionDenied) as error:
            fail(str(error))
        except (OperationalError, ProgrammingError) as error:
            fail(database.explain(error))

    def check_engine_settings(self) -> None:
        self.check(tags=[checks.TAG], include_deployment_checks=True)

    def run_from_argv(self, argv: list[str]) -> None:
        if garbled := [word for word in argv[1:] if storable(word) != word]:
            self.stderr.write(f'"{printable(garbled[0])}" is not Unicode text. Write it in UTF-8.')
            sys.exit(Exit.USAGE.value)
        try:
            super().run_from_argv(argv)
            sys.stdout.flush()
        except KeyboardInterrupt:
            sys.exit(128 + signal.SIGINT)
        except BrokenPipeError:
            # As under `| head`. Python would report the pipe again when it flushes on exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(128 + signal.SIGPIPE)


def _sentences(error: ValidationError) -> list[str]:
    if not hasattr(error, "error_dict"):
        return error.messages
    # Django's own messages, unlike ours, do not name their subject.
    return [
        f"{field}: {message}" if problem.code and field != "__all__" else message
        for field, problems in error.error_dict.items()
        for problem in problems
        for message in problem.messages
    ]


def verb(*options: Option) -> Callable[[Method], Method]:
    """Make a method a subcommand. Its docstring is the help, and its options arrive as arguments."""

    def mark(method: Method) -> Method:
        vars(method)["options"] = options
        return method

    return mark


class VerbCommand(PlainCommand):
    shared_options: tuple[Option, ...] = (CLIENT,)

    actor: Actor
    out: Output

    @classmethod
    def verbs(cls) -> dict[str, Callable[..., None]]:
        marked = {name: member for name, member in vars(cls).items() if hasattr(member, "options")}
        return {name.rstrip("_").replace("_", "-"): method for name, method in marked.items()}

    def add_arguments(self, parser: CommandParser) -> None:
        # These may stand before the verb or after it.
        self._add(parser, (*self.shared_options, NO_INPUT))
        anywhere = [action for action in parser._actions if action.dest not in ("help", "version")]
        subparsers = parser.add_subparsers(dest="verb", required=True, title="verbs", metavar="VERB")
        for name, method in self.verbs().items():
            about = cleandoc(method.__doc__ or "")
            subparser = subparsers.add_parser(
                name, help=about.partition("\n")[0], description=about, formatter_class=DjangoHelpFormatter
            )
            self._add(subparser, vars(method)["options"])
            for action in anywhere:
                again = copy(action)
                again.default = SUPPRESS  # Or it would overwrite a value given before the verb.
                again.help = action.help if action.dest in ("client", "no_input") else SUPPRESS
                subparser._add_action(again)

    def _add(self, parser: ArgumentParser, options: tuple[Option, ...]) -> None:
        for each in options:
            parser.add_argument(*each.flags, **each.settings)

    def handle(self, *args: Any, **options: Any) -> None:
        self.identify(options)
        self.out = Output(self.stdout, self.stderr, options)
        self._no_input = options["no_input"]
        method = self.verbs()[options["verb"]]
        wanted = {each.dest for each in vars(method)["options"] if each is not JSON}
        method(self, **{name.lower(): value for name, value in options.items() if name in wanted})

    def identify(self, options: dict[str, Any]) -> None:
        database.require_tables()
        self.actor = Actor.system(options.get("client"), operator())

    def require_any(self, changes: dict[str, Any]) -> None:
        if not changes:
            fail("Give at least one setting to change. --help lists them.", Exit.USAGE)

    def confirm(self, what: str) -> None:
        if self._no_input:
            return
        self.stderr.write(f"{printable(what)}\nGo on? [y/N] ", str, ending="")
        self.stderr.flush()
        answer = sys.stdin.readline()
        if not answer:
            self.stderr.write("")
            fail("There was no answer, so nothing was changed. Pass --no-input to go on without being asked.")
        if answer.strip().lower() not in ("y", "yes"):
            fail("Nothing was changed.")

    def conclude(self, order: Order) -> None:
        """Say what came of an order. One that is being worked through is followed to its end."""
        with self.out.progress(order.get_verb_display()) as show:
            while order.state == Order.State.PENDING and _under_way(order):
                show(order.done + order.refused, len(order.targets) or None)
                orders.await_outcome(order, 0.25)
        if order.state == Order.State.PENDING:
            fail(orders.describe(order), Exit.PENDING)
        if order.refused:
            fail(orders.describe(order))
        self.out.say(orders.describe(order))


def _under_way(order: Order) -> bool:
    return bool(order.done + order.refused and not connection.in_atomic_block and bell.dispatcher_pulse())


def operator() -> str:
    try:
        return f"{getuser()} (command)"
    except (KeyError, OSError):  # A container's user often has no name.
        return f"user {os.getuid()} (command)"
