"""The ways in which Sluiceway says no. Bad input is Django's `ValidationError`."""

from collections.abc import Iterable
from difflib import get_close_matches

from django.core.exceptions import ValidationError


class Conflict(ValidationError):
    """The request is well formed, but the present state forbids it."""


class Fail(Exception):
    """Raised by a task to fail its action at once, whatever retries it has left."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a refusal, or nothing if no known name is close."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(name.casefold(), by_folded, n=1)
    return f' Did you mean "{by_folded[close[0]]}"?' if close else ""
