"""Readers for the small formats that queue settings are written in. Each has a validator."""

import re
from datetime import date
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from django.core.exceptions import ValidationError

from sluiceway.errors import did_you_mean

_RATE = re.compile(r"\s*(\d{1,9})\s*/\s*(\d{1,6}(?:\.\d+)?)?\s*(ms|s|m|h|d)\s*")
SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}


def parse_rate(text: str) -> tuple[int, float]:
    """Read "10/5s" as ten starts in five seconds."""
    if match := _RATE.fullmatch(text):
        starts, period = int(match[1]), float(match[2] or 1) * SECONDS[match[3]]
        if starts and period:
            return starts, period
    raise ValidationError(f'"{text}" is not a rate. Write starts per period, as in 10/5s, 100/m or 5/2h.')


def parse_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        hint = did_you_mean(name, available_timezones()) or " Use a name such as Europe/Berlin."
        raise ValidationError(f'"{name}" is not a time zone.{hint}') from None


def parse_dates(text: str) -> set[date]:
    days = set()
    for word in text.replace(",", " ").split():
        try:
            days.add(date.fromisoformat(word))
        except ValueError:
            raise ValidationError(f'"{word}" is not a date. Write it as 2027-12-24.') from None
    return days


def validate_weekdays(text: str) -> None:
    if set(text) - set("1234567"):
        raise ValidationError(f'"{text}" is not a set of weekdays. Use digits: 1 is Monday and 7 is Sunday.')


def validate_rate(text: str) -> None:
    parse_rate(text)


def validate_zone(name: str) -> None:
    parse_zone(name)


def validate_dates(text: str) -> None:
    parse_dates(text)
