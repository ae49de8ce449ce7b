"""Checks of the small values that callers hand to an operation."""

from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError

from sluiceway import data
from sluiceway.states import Priority

LONGEST_PERIOD = timedelta(days=36_500)


def text(value: Any, field: str, limit: int, blank: bool = False) -> str:
    """Text that both databases store alike. A whole number stands for its digits."""
    if type(value) is int:
        value = str(value)
    if not isinstance(value, str):
        problem = f"must be text, not {type(value).__name__}"
    elif not (value or blank):
        problem = "is empty"
    elif len(value) > limit:
        problem = f"has {len(value):,} characters; the limit is {limit:,}"
    elif data.storable(value) != value:
        problem = "holds a NUL character or a lone surrogate. Take it out"
    else:
        return value
    raise ValidationError({field: f"The {field.replace('_', ' ')} {problem}."})


def period(value: timedelta, field: str) -> None:
    if not timedelta(0) < value <= LONGEST_PERIOD:
        raise ValidationError({field: f"{value} is not a period above zero and up to 100 years."})


def json_text(value: Any, field: str) -> str:
    try:
        return data.encode(value)
    except data.BadData as error:
        raise ValidationError({field: f"The {field} {error}."}) from None


def priority(value: Priority | str) -> Priority:
    try:
        return value if isinstance(value, Priority) else Priority.parse(text(value, "priority", 100))
    except ValueError as error:
        raise ValidationError({"priority": str(error)}) from None
