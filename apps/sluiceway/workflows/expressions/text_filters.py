"""Filters over texts, numbers, paths and times."""

import base64
import hashlib
import json
import math
import re
from datetime import UTC, datetime, timedelta
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from django.core.exceptions import ValidationError

from sluiceway import data
from sluiceway.queues.validators import parse_zone
from sluiceway.workflows.expressions.library import FILTERS
from sluiceway.workflows.expressions.values import STEP, Run, as_text, number

# Widths are short, since a format can otherwise ask for a gigabyte of padding.
_FORMAT = re.compile(r"(?:[^%]++|%%|%[-+ 0]?\d{0,2}(?:\.\d{1,2})?[dfsxXe])*+")
_DATE_FORMAT = re.compile(r"(?:[^%]++|%-?[aAbBdfFGHIjmMpSTuVwyYzZ%])*+")
_MAX_PATH = 4096

FILTERS.add("string")(lambda value: as_text(value))
FILTERS.add("lower", str)(lambda value: value.lower())
FILTERS.add("upper", str)(lambda value: value.upper())
FILTERS.add("title", str)(lambda value: value.title())
FILTERS.add("capitalize", str)(lambda value: value.capitalize())
FILTERS.add("abs", int, float, instant=True)(lambda value: abs(value))
FILTERS.add("b64encode", str)(lambda value: base64.b64encode(value.encode()).decode())
FILTERS.add("b64decode", str)(lambda value: base64.b64decode(value, validate=True).decode())
FILTERS.add("sha256", str)(lambda value: hashlib.sha256(value.encode()).hexdigest())


@FILTERS.add("default d", instant=True)
def _default(value: Any, default_value: Any = "", boolean: bool = False) -> Any:
    return default_value if boolean and not value else value


def _converter(convert: Any) -> Any:
    def apply(value: Any, default: Any = None) -> Any:
        try:
            return number(convert(value))
        except (OverflowError, TypeError, ValueError):
            if default is None:
                raise ValueError(f"{json.dumps(value, ensure_ascii=False)[:80]} is not a number") from None
            return default

    return apply


FILTERS.add("int")(_converter(lambda value: int(float(value) if "." in str(value) else value)))
FILTERS.add("float")(_converter(float))


@FILTERS.add("round", int, float)
def _round(value: float, precision: int = 0, method: str = "common") -> Any:
    if precision not in range(-20, 21) or method not in ("common", "ceil", "floor"):
        raise ValueError("give it up to 20 digits, and the method common, ceil or floor")
    if method == "common":
        return round(number(value), precision)
    rounded = math.ceil if method == "ceil" else math.floor
    return number(rounded(number(value) * 10**precision) / 10**precision)


@FILTERS.add("trim", str)
def _trim(run: Run, value: str, chars: str | None = None) -> str:
    run.spend(len(value) * len(chars or "") // STEP)
    return value.strip(chars)


@FILTERS.add("truncate", str)
def _truncate(value: str, length: int = 255, end: str = "...") -> str:
    return value if len(value) <= length else value[: max(length - len(end), 0)] + end


@FILTERS.add("replace", str)
def _replace(run: Run, value: str, old: Any, new: Any, count: int = -1) -> str:
    old, new = as_text(old), as_text(new)
    run.spend(value.count(old) * len(new))
    return value.replace(old, new, count)


@FILTERS.add("split", str)
def _split(run: Run, value: str, separator: str | None = None, maxsplit: int = -1) -> list[str]:
    pieces = value.split(separator, maxsplit)
    run.step(len(pieces))
    return pieces


@FILTERS.add("lines", str)
def _lines(run: Run, value: str) -> list[str]:
    run.step(value.count("\n"))
    return value.replace("\r\n", "\n").removesuffix("\n").split("\n") if value else []


@FILTERS.add("format", str)
def _format(value: str, *args: Any) -> str:
    if not _FORMAT.fullmatch(value):
        raise ValueError("it knows %s, %d, %f, %e and %x, with widths of up to two digits")
    return value % tuple(arg if type(arg) in (int, float) else as_text(arg) for arg in args)


@FILTERS.add("urlencode", str, int, float)
def _urlencode(run: Run, value: Any) -> str:
    text = as_text(value)
    run.spend(len(text) * 8)
    return quote(text, safe="")


@FILTERS.add("tojson")
def _tojson(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


@FILTERS.add("fromjson", str)
def _fromjson(run: Run, value: str) -> Any:
    run.step(5)
    run.spend(len(value) * 3)
    parsed = json.loads(value.removeprefix("\ufeff"))
    data.encode(parsed)
    return parsed


def _path(run: Run, value: str) -> PurePosixPath:
    run.step(3)
    if len(value) > _MAX_PATH:
        raise ValueError("the text is too long to be a path")
    return PurePosixPath(value)


FILTERS.add("basename", str)(lambda run, value: _path(run, value).name)
FILTERS.add("dirname", str)(lambda run, value: str(_path(run, value).parent))
FILTERS.add("stem", str)(lambda run, value: _path(run, value).stem)
FILTERS.add("suffix", str)(lambda run, value: _path(run, value).suffix)


def _moment(run: Run, value: Any, tz: Any) -> datetime:
    """ISO 8601 text, or seconds since 1970, in a time zone. Text without an offset is in that zone."""
    run.step(5)
    try:
        zone = parse_zone(as_text(tz)[:100])
    except ValidationError as error:
        raise ValueError(error.messages[0]) from None
    if not isinstance(value, str):
        return (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=value)).astimezone(zone)
    moment = datetime.fromisoformat(value)
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


@FILTERS.add("date", str, int, float)
def _date(run: Run, value: Any, format: str = "%Y-%m-%d", tz: str = "UTC") -> str:
    if len(format) > 200 or not _DATE_FORMAT.fullmatch(format):
        raise ValueError("write the format with codes such as %Y, %m, %d, %H, %M and %S")
    return _moment(run, value, tz).strftime(format)


@FILTERS.add("shift", str, int, float)
def _shift(
    run: Run, value: Any, *, days: int = 0, hours: float = 0, minutes: float = 0, tz: str = "UTC"
) -> str:
    # Days move on the calendar and hours on the clock. They differ across a daylight-saving change.
    day = _moment(run, value, tz) + timedelta(days=days)
    return (day.astimezone(UTC) + timedelta(hours=hours, minutes=minutes)).astimezone(day.tzinfo).isoformat()


@FILTERS.add("timestamp", str)
def _timestamp(run: Run, value: str, tz: str = "UTC") -> float:
    return _moment(run, value, tz).timestamp()
