"""Environment variables as typed values. One that is empty counts as not set."""

import math
import os
from collections.abc import Collection
from dataclasses import fields
from typing import Any, NoReturn
from zoneinfo import ZoneInfo

from django.core.exceptions import ImproperlyConfigured

from sluiceway.conf import Options

_FLAGS = dict.fromkeys(["1", "true", "yes", "on"], True) | dict.fromkeys(["0", "false", "no", "off"], False)


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def names(name: str) -> tuple[str, ...]:
    return tuple(item.strip() for item in text(name).split(",") if item.strip())


def choice(name: str, choices: Collection[str], default: str) -> str:
    value = text(name, default).lower()
    return value if value in choices else refuse(name, f"one of {', '.join(choices)}")


def flag(name: str) -> bool:
    return _FLAGS[choice(name, _FLAGS, "0")]


def whole_number(name: str) -> int:
    return int(text(name)) if text(name).isdecimal() else refuse(name, "a whole number, 0 or more")


def number(name: str) -> float:
    try:
        value = float(text(name))
    except ValueError:
        value = math.nan
    return value if 0 <= value < math.inf else refuse(name, "a number, 0 or more")


def time_zone(name: str) -> str:
    try:
        return ZoneInfo(text(name, "UTC")).key
    except (KeyError, ValueError, OSError):
        refuse(name, "a name such as Europe/Berlin")


def refuse(name: str, wanted: str) -> NoReturn:
    raise ImproperlyConfigured(f'{name} is "{text(name)}". Set it to {wanted}.')


def engine_options() -> dict[str, Any]:
    """The setting SLUICEWAY_<NAME> for each of the engine's options that has a variable of that name."""
    readers: dict[Any, Any] = {bool: flag, int: whole_number, float: number, tuple[str, ...]: names}
    kinds = {f"SLUICEWAY_{option.name.upper()}": option.type for option in fields(Options)}
    return {name: readers.get(kind, text)(name) for name, kind in kinds.items() if text(name)}
