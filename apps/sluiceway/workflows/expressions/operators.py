"""Arithmetic, comparisons and Jinja's tests."""

import operator
from collections.abc import Callable
from typing import Any

from sluiceway.workflows.expressions.library import TESTS
from sluiceway.workflows.expressions.values import Fault, Run, noun, number

Operator = Callable[[Run, Any, Any], Any]


def _numeric(compute: Callable[[Any, Any], Any]) -> Operator:
    def apply(run: Run, left: Any, right: Any) -> Any:
        try:
            return number(compute(number(left), number(right)))
        except ZeroDivisionError:
            raise Fault("It divides by zero.") from None

    return apply


_add_numbers = _numeric(operator.add)


def _add(run: Run, left: Any, right: Any) -> Any:
    if type(left) is type(right) and isinstance(left, str | list):
        return run.weigh(left) + run.weigh(right)
    return _add_numbers(run, left, right)


def _comparison(compare: Callable[[Any, Any], Any]) -> Operator:
    def apply(run: Run, left: Any, right: Any) -> Any:
        try:
            # A comparison reads no more than its smaller side, which is usually the right one.
            return compare(left, run.weigh(right))
        except TypeError:
            raise Fault(f"It compares {noun(left)} with {noun(right)}.") from None

    return apply


def _is_in(run: Run, needle: Any, haystack: Any) -> bool:
    if isinstance(haystack, dict):
        return isinstance(needle, str) and needle in haystack
    if isinstance(haystack, list) or (isinstance(haystack, str) and isinstance(needle, str)):
        run.step()
        return needle in run.weigh(haystack)
    raise Fault(f"It looks for {noun(needle)} in {noun(haystack)}.")


ARITHMETIC: dict[str, Operator] = {
    "+": _add,
    "-": _numeric(operator.sub),
    "*": _numeric(operator.mul),
    "/": _numeric(operator.truediv),
    "//": _numeric(operator.floordiv),
    "%": _numeric(operator.mod),
}
COMPARISONS: dict[str, Operator] = {
    "eq": _comparison(operator.eq),
    "ne": _comparison(operator.ne),
    "lt": _comparison(operator.lt),
    "lteq": _comparison(operator.le),
    "gt": _comparison(operator.gt),
    "gteq": _comparison(operator.ge),
    "in": _is_in,
    "notin": lambda run, needle, haystack: not _is_in(run, needle, haystack),
}

for _names, _comparison_name in {
    "eq == equalto": "eq",
    "ne !=": "ne",
    "lt < lessthan": "lt",
    "le <=": "lteq",
    "gt > greaterthan": "gt",
    "ge >=": "gteq",
    "in": "in",
}.items():
    TESTS.add(_names, instant=True)(COMPARISONS[_comparison_name])

TESTS.add("defined", instant=True)(lambda value: True)
TESTS.add("undefined", instant=True)(lambda value: False)
TESTS.add("none null", instant=True)(lambda value: value is None)
TESTS.add("true", instant=True)(lambda value: value is True)
TESTS.add("false", instant=True)(lambda value: value is False)
TESTS.add("boolean", instant=True)(lambda value: type(value) is bool)
TESTS.add("integer", instant=True)(lambda value: type(value) is int)
TESTS.add("float", instant=True)(lambda value: type(value) is float)
TESTS.add("number", instant=True)(lambda value: type(value) in (int, float))
TESTS.add("string", instant=True)(lambda value: type(value) is str)
TESTS.add("list sequence", instant=True)(lambda value: type(value) is list)
TESTS.add("mapping", instant=True)(lambda value: type(value) is dict)
TESTS.add("odd", int, instant=True)(lambda value: value % 2 == 1)
TESTS.add("even", int, instant=True)(lambda value: value % 2 == 0)
TESTS.add("divisibleby", int, instant=True)(lambda value, num: number(value) % number(num) == 0)
TESTS.add("startswith", str)(lambda value, prefix: value.startswith(prefix))
TESTS.add("endswith", str)(lambda value, suffix: value.endswith(suffix))
