"""The values that expressions work on, and the meter that limits the work."""

import json
import math
from collections.abc import Mapping
from itertools import islice
from typing import Any

import orjson

from sluiceway.errors import did_you_mean
from sluiceway.workflows.files.problems import quoted

# Work is counted in characters read or written. A step taken in Python, such as one item of a `map`,
# takes about as long as this many characters take in C.
STEP = 40
ALLOWANCE = 64_000_000  # What parsing 10 MB as JSON or XML, and placing the result, takes.
MAX_ITEMS = 100_000
MAX_STEPS = 8 * MAX_ITEMS  # Enough to select from the longest loop's items, and map the rest.

_LARGEST_INTEGER = 10**40
_KEYS_SHOWN = 10
_NOUNS = {
    str: "text",
    bool: "a boolean",
    int: "a number",
    float: "a number",
    list: "a list",
    type(None): "null",
}


class Fault(ValueError):
    """Why an expression cannot be compiled or evaluated. The message is a sentence."""


class Undefined(Fault):
    """A key or an index that is not there. `default` catches it, so the message is only made on demand."""

    def __init__(self, owner: str, container: Any, key: Any) -> None:
        self.owner, self.container, self.key = owner, container, key

    def __str__(self) -> str:
        missing = f"{quoted(path_to(self.owner, self.key), 200)} is undefined"
        if isinstance(self.container, list):
            return f"{missing}: {self.owner} is a list of {len(self.container):,} items."
        if not isinstance(self.container, Mapping):
            return f"{missing}: {self.owner} is {noun(self.container)}."
        keys = [key[:80] for key in islice(self.container, 200)]
        if hint := did_you_mean(str(self.key)[:80], keys):
            return f"{missing}.{hint}"
        if not self.owner:
            return f"{missing} here."
        more = ", …" if len(keys) > _KEYS_SHOWN else ""
        return f"{missing}: {self.owner} has {', '.join(keys[:_KEYS_SHOWN]) or 'no keys'}{more}."


class Run:
    """One evaluation: what it sees, and how much work it may still do."""

    __slots__ = ("left", "scope", "steps_left")

    def __init__(self, scope: Mapping[str, Any]) -> None:
        self.scope = scope
        self.left = ALLOWANCE
        self.steps_left = MAX_STEPS

    def step(self, count: int = 1) -> None:
        self.steps_left -= count
        self.spend(count * STEP)

    def spend(self, work: int) -> None:
        self.left -= work
        if self.left < 0 or self.steps_left < 0:
            raise Fault("It handles too much data for an expression. Do this work in a task.")

    def weigh(self, value: Any) -> Any:
        """Pay for reading or placing a value, and return it.

        Whatever goes into a list is weighed first, so no value can grow by holding another many times.
        """
        kind = type(value)
        if kind is str:
            self.spend(len(value))
        elif kind is list or kind is dict:
            try:
                self.spend(len(orjson.dumps(value)))
            except orjson.JSONEncodeError:  # It stops at 64-bit integers.
                self.spend(len(json.dumps(value)) * 4)
        return value


def path_to(owner: str, key: Any) -> str:
    if not owner:
        return str(key)
    return f"{owner}.{key}" if isinstance(key, str) and key.isidentifier() else f"{owner}[{key!r}]"


def look_up(container: Any, key: Any, owner: str) -> Any:
    """A key of an object or an item of a list. There are no attributes, so a key always wins."""
    try:
        return container[key]
    except (LookupError, TypeError):
        if isinstance(key, list | dict):
            raise Fault(f"A key must be text or a number, not {noun(key)}.") from None
        raise Undefined(owner, container, key) from None


def noun(value: Any) -> str:
    return _NOUNS.get(type(value), "an object")


def number(value: Any) -> Any:
    """The value, if it is a number small enough to compute with in constant time."""
    if type(value) is int:
        if -_LARGEST_INTEGER < value < _LARGEST_INTEGER:
            return value
    elif type(value) is not float:
        hint = " Convert it with the int or the float filter." if isinstance(value, str) else ""
        raise Fault(f"A number is needed, not {noun(value)}.{hint}")
    elif math.isfinite(value):
        return value
    raise Fault("A number is too large, or is no number at all.")


def as_text(value: Any) -> str:
    if type(value) is str:
        return value
    if value is None:
        raise Fault("It gives null where text is needed. Give a fall-back, as in {{ value or '' }}.")
    return str(value) if type(value) is int else json.dumps(value, ensure_ascii=False)
