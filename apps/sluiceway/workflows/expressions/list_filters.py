"""Filters over lists and objects."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from sluiceway.workflows.expressions.library import FILTERS, TESTS
from sluiceway.workflows.expressions.values import (
    MAX_ITEMS,
    Fault,
    Run,
    Undefined,
    as_text,
    look_up,
    number,
)

_ABSENT: Any = object()

FILTERS.add("length count", list, str, dict, instant=True)(lambda value: len(value))
FILTERS.add("first", list, str, instant=True)(lambda value: look_up(value, 0, "the list"))
FILTERS.add("last", list, str, instant=True)(lambda value: look_up(value, -1, "the list"))
FILTERS.add("reverse", list, str)(lambda value: value[::-1])
FILTERS.add("keys", dict)(lambda value: list(value))
FILTERS.add("values", dict)(lambda value: list(value.values()))
FILTERS.add("items", dict)(lambda value: [list(pair) for pair in value.items()])
FILTERS.add("combine", dict)(lambda value, other: value | other)
FILTERS.add("zip", list)(lambda value, other: [list(pair) for pair in zip(value, other, strict=True)])


def whole_range(run: Run, *bounds: Any) -> list[int]:
    if any(type(number(bound)) is not int for bound in bounds) or bounds[2:] == (0,):
        raise Fault("range takes whole numbers, and a step other than 0.")
    numbers = range(*bounds)
    if numbers[MAX_ITEMS:]:
        raise Fault(f"The range has more than {MAX_ITEMS:,} numbers.")
    run.step(len(numbers))
    return list(numbers)


def _reader(run: Run, attribute: Any, default: Any = _ABSENT) -> Callable[[Any], Any]:
    """What reads a dotted path, such as "customer.tags.0", from an item."""
    keys = [] if attribute is None else str(attribute).split(".")

    def read(item: Any) -> Any:
        run.step(len(keys))
        try:
            for key in keys:
                item = look_up(item, int(key) if type(item) is list and key.isdecimal() else key, "the item")
        except Undefined:
            if default is _ABSENT:
                raise
            return run.weigh(default)
        return item

    return read


def _sort_key(run: Run, attribute: Any, case_sensitive: bool) -> Callable[[Any], Any]:
    read = _reader(run, attribute)
    if case_sensitive:
        return read
    return lambda item: key.lower() if isinstance(key := read(item), str) else key


@FILTERS.add("list", list, str, dict, instant=True)
def _list(run: Run, value: Any) -> list[Any]:
    if type(value) is list:
        return value
    run.step(len(value))
    return list(value)


@FILTERS.add("batch chunks", list)
def _batch(value: list[Any], size: int) -> list[list[Any]]:
    if type(size) is not int or size < 1:
        raise ValueError("the size must be a whole number, 1 or more")
    return [value[start : start + size] for start in range(0, len(value), size)]


@FILTERS.add("flatten", list)
def _flatten(value: list[Any]) -> list[Any]:
    return [inner for item in value for inner in (item if type(item) is list else [item])]


@FILTERS.add("join", list)
def _join(run: Run, value: list[Any], separator: Any = "", attribute: Any = None) -> str:
    between = as_text(separator)
    run.spend(len(between) * len(value))
    return between.join(map(as_text, map(_reader(run, attribute), value)))


@FILTERS.add("sum", list)
def _sum(run: Run, value: list[Any], attribute: Any = None, start: Any = 0) -> Any:
    return number(sum(map(number, map(_reader(run, attribute), value)), number(start)))


@FILTERS.add("sort", list)
def _sort(
    run: Run, value: list[Any], reverse: bool = False, case_sensitive: bool = False, attribute: Any = None
) -> list[Any]:
    return sorted(value, key=_sort_key(run, attribute, case_sensitive), reverse=bool(reverse))


def _extreme(
    pick: Any, run: Run, value: list[Any], case_sensitive: bool = False, attribute: Any = None
) -> Any:
    if not value:
        raise Undefined("the list", value, 0)
    return pick(value, key=_sort_key(run, attribute, case_sensitive))


FILTERS.add("min", list)(partial(_extreme, min))
FILTERS.add("max", list)(partial(_extreme, max))


def _groups(run: Run, value: list[Any], key: Callable[[Any], Any]) -> list[list[Any]]:
    run.step(len(value) * 3)
    groups: dict[str, list[Any]] = {}
    for item in value:
        groups.setdefault(json.dumps(key(item), sort_keys=True), []).append(item)
    return list(groups.values())


@FILTERS.add("unique", list)
def _unique(run: Run, value: list[Any], case_sensitive: bool = False, attribute: Any = None) -> list[Any]:
    return [group[0] for group in _groups(run, value, _sort_key(run, attribute, case_sensitive))]


@FILTERS.add("groupby", list)
def _groupby(run: Run, value: list[Any], attribute: Any) -> list[dict[str, Any]]:
    read = _reader(run, attribute)
    groups = [{"grouper": read(group[0]), "list": group} for group in _groups(run, value, read)]
    return sorted(groups, key=lambda group: group["grouper"])


@FILTERS.add("map", list)
def _map(run: Run, value: list[Any], /, *args: Any, **kwargs: Any) -> list[Any]:
    if args:
        function, rest = FILTERS.find(args[0]), list(args[1:])
        return [run.weigh(function.apply(run, item, rest, kwargs)) for item in value]
    if kwargs.keys() - {"default"} != {"attribute"}:
        raise ValueError("give it the name of a filter, or attribute='name'")
    return list(map(_reader(run, **kwargs), value))


def _keep(
    wanted: bool, run: Run, value: list[Any], attribute: Any, test: Any = None, *args: Any
) -> list[Any]:
    read = _reader(run, attribute, _ABSENT)
    function = None if test is None else TESTS.find(test)

    def passes(item: Any) -> bool:
        try:
            subject = read(item)
        except Undefined:
            if test not in ("defined", "undefined"):
                raise
            return bool(test == "undefined")
        return bool(function.apply(run, subject, list(args), {}) if function else subject)

    return [item for item in value if passes(item) is wanted]


FILTERS.add("selectattr", list)(partial(_keep, True))
FILTERS.add("rejectattr", list)(partial(_keep, False))
FILTERS.add("select", list)(lambda run, value, *test: _keep(True, run, value, None, *test))
FILTERS.add("reject", list)(lambda run, value, *test: _keep(False, run, value, None, *test))
