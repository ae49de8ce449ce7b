"""The commands' options, and readers for their values."""

import json
import sys
from argparse import SUPPRESS, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db import models

from sluiceway.data import MAX_BYTES
from sluiceway.operations.access import LARGEST_ID
from sluiceway.workflows import durations

# Room for the largest input as a person would lay it out.
LARGEST_FILE = 4 * MAX_BYTES


class Option(NamedTuple):
    flags: tuple[str, ...]
    settings: dict[str, Any]

    @property
    def dest(self) -> str:
        return str(self.settings.get("dest") or self.flags[0].lstrip("-").replace("-", "_"))


def option(*flags: str, **settings: Any) -> Option:
    """Takes the arguments of argparse's `add_argument`."""
    if not flags[0].startswith("-"):
        # In capitals, or `call_command` would take it for another verb's option of the same name.
        flags = (flags[0].upper(),)
    return Option(flags, settings)


def flag(name: str, help: str) -> Option:
    return option(name, action="store_true", help=help)


def whole_number(least: int = 0, most: int = LARGEST_ID) -> Callable[[str], int]:
    def read(text: str) -> int:
        if len(text) < 20 and text.isdecimal() and least <= int(text) <= most:
            return int(text)
        bounds = f"{least} or more" if most == LARGEST_ID else f"from {least} to {most}"
        raise ArgumentTypeError(f"{text!r} is not a whole number, {bounds}")

    return read


def duration(text: str) -> timedelta:
    try:
        return timedelta(seconds=durations.seconds(text))
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def read_file(name: str, limit: int = LARGEST_FILE) -> bytes:
    """A file's bytes, or with "-" those of standard input. It stops one byte past the limit."""
    try:
        if name == "-":
            return sys.stdin.buffer.read(limit + 1)
        with Path(name).open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise ValidationError(f"{name} cannot be read: {error.strerror}.") from None


def read_json(given: Any, name: str) -> Any:
    """JSON text, @FILE or @- for standard input. A value from `call_command` that is not text is kept."""
    if not isinstance(given, str):
        return given
    source = read_file(given[1:]) if given.startswith("@") else given
    if len(source) > LARGEST_FILE:
        raise ValidationError(f"{name} is too large; the limit is 10 MB of JSON.")
    try:
        return json.loads(source)
    except (ValueError, RecursionError) as error:
        raise ValidationError(
            f"""{name} is not JSON: {error}. Write it as '{{"id": 7}}', or as @FILE."""
        ) from None


def field_options(model: type[models.Model], names: str) -> list[Option]:
    """An option for each of these fields, with its help text. One that is not given is not passed on."""
    fields = {field.name: field for field in model._meta.concrete_fields}
    return [_field_option(fields[name]) for name in names.split()]


def _field_option(field: "models.Field[Any, Any]") -> Option:
    name = f"--{field.name.replace('_', '-')}"
    about = str(field.help_text or f"{str(field.verbose_name).capitalize()}.").replace("%", "%%")
    if isinstance(field, models.BooleanField):
        return option(name, action=BooleanOptionalAction, default=SUPPRESS, help=about)
    if field.choices:
        return option(name, choices=[value for value, _ in field.flatchoices], default=SUPPRESS, help=about)

    def read(text: str) -> Any:
        if field.blank and text.lower() in ("", "none"):
            return None if field.null else ""
        return duration(text) if isinstance(field, models.DurationField) else text

    kind = "N" if isinstance(field, models.IntegerField) else "TEXT"
    metavar = "PERIOD" if isinstance(field, models.DurationField) else kind
    about += ' "none" empties it.' if field.blank else ""
    return option(name, type=read, metavar=metavar, default=SUPPRESS, help=about)


JSON = flag("--json", "Print JSON.")
LIMIT = option("--limit", type=whole_number(1), default=50, metavar="N", help="At most so many. Default: 50.")
OUTPUT = option("--output", "-o", metavar="FILE", help="Write to this file, not to standard output.")
