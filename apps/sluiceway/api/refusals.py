"""How each kind of refusal is answered."""

import logging
from collections.abc import Iterator
from typing import Any

from django.core import exceptions as django
from django.db import InterfaceError, OperationalError
from django.http import Http404
from rest_framework import exceptions
from rest_framework.response import Response
from rest_framework.settings import api_settings

from sluiceway.errors import Conflict

logger = logging.getLogger(__name__)

NO_FIELD = "non_field_errors"


def answer(error: Exception, _context: Any) -> Response | None:
    """400 and 409 carry lists of messages by field; the others one `detail`."""
    match error:
        case django.ValidationError():
            messages = error.message_dict if hasattr(error, "error_dict") else error.messages
            return Response(_by_field(messages), 409 if isinstance(error, Conflict) else 400)
        case exceptions.ValidationError() | exceptions.ParseError():
            return Response(_by_field(error.detail), 400)
        case exceptions.NotAuthenticated():
            detail = 'Send "Authorization: Token <token>". `sluiceway token create USER` makes one.'
            return Response({"detail": detail}, 401, headers={"WWW-Authenticate": "Token"})
        case exceptions.AuthenticationFailed():
            return Response({"detail": error.detail}, 401, headers={"WWW-Authenticate": "Token"})
        case exceptions.APIException():
            return Response({"detail": error.detail}, error.status_code)
        case django.PermissionDenied():
            return Response({"detail": str(error)}, 403)
        case django.ObjectDoesNotExist() | Http404():
            return Response({"detail": str(error)}, 404)
        case OperationalError() | InterfaceError():
            logger.error("A request failed in the database", exc_info=error)
            detail = "The database is busy or does not answer. Try again shortly."
            return Response({"detail": detail}, 503, headers={"Retry-After": "5"})
    return None


def _by_field(messages: Any) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path, message in _flatten(messages, ()):
        found.setdefault(".".join(path) or NO_FIELD, []).append(message)
    return found


def _flatten(messages: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    """A field of a list's item is named by its position, as in "0.opens"."""
    if isinstance(messages, dict):
        for key, inner in messages.items():
            general = key in (django.NON_FIELD_ERRORS, api_settings.NON_FIELD_ERRORS_KEY)
            yield from _flatten(inner, path if general else (*path, str(key)))
    elif isinstance(messages, list):
        for position, inner in enumerate(messages):
            yield from _flatten(inner, path if isinstance(inner, str) else (*path, str(position)))
    else:
        yield path, str(messages)
