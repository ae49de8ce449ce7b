"""Users' data: the one check that it is JSON which both databases can store, and its field."""

import json
from typing import TYPE_CHECKING, Any

from django import forms
from django.db import models

MAX_BYTES = 10 * 1024 * 1024
MAX_DEPTH = 100

_encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))


class BadData(ValueError):
    """A value that cannot be stored. The message completes "The input ..." or "The output ..."."""


def encode(value: Any) -> str:
    """The JSON text of an input or an output, or `BadData`."""
    if value is None:
        return "null"
    try:
        text = _encoder.encode(value)
        size = len(text.encode())
    except UnicodeEncodeError:
        raise BadData("holds a lone surrogate, which is not Unicode text") from None
    except RecursionError:
        raise BadData(f"is nested more than {MAX_DEPTH} deep") from None
    except (TypeError, ValueError) as error:
        raise BadData(f"is not JSON: {error}") from None
    if size > MAX_BYTES:
        raise BadData(f"is {size:,} bytes of JSON; the limit is 10 MB")
    if "\\u0000" in text and "\\u0000" in text.replace("\\\\", ""):
        raise BadData("holds a NUL character")
    if text.count("[") + text.count("{") > MAX_DEPTH and _too_deep(value):
        raise BadData(f"is nested more than {MAX_DEPTH} deep")
    return text


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list | tuple)
        ]
    return bool(level)


def storable(text: str) -> str:
    """Free text, such as an error or a log, with what a database would refuse replaced."""
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()


if TYPE_CHECKING:
    _Field = models.Field[Any, Any]
else:
    _Field = models.Field


class JSONText(_Field):
    """JSON kept as text, so that key order and numbers come back the same from both databases."""

    empty_strings_allowed = False

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: Any) -> Any:
        return None if value is None else json.loads(value)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None and self.null else _encoder.encode(value)

    def value_to_string(self, obj: models.Model) -> Any:
        return self.value_from_object(obj)

    def formfield(self, *args: Any, **kwargs: Any) -> Any:
        return super().formfield(*args, **{"form_class": forms.JSONField, **kwargs})
