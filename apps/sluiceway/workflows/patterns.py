"""An input schema's `pattern`, matched in time that grows only with the length of the text.

Python's own engine backtracks, and holds up every thread of its process meanwhile. Pydantic's does not.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from jsonschema import ValidationError
from pydantic_core import SchemaError, SchemaValidator, core_schema


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> SchemaValidator:
    return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))


def keyword(_validator: Any, pattern: str, instance: Any, _schema: Any) -> Iterator[ValidationError]:
    if isinstance(instance, str) and not _compiled(pattern).isinstance_python(instance):
        yield ValidationError(f"{instance!r} does not match {pattern!r}")


def problem_with(pattern: str) -> str | None:
    try:
        _compiled(pattern)
    except SchemaError as error:
        cause = str(error).splitlines()[-1].rpartition("rror: ")[2].rstrip(".")
        return f"{cause}. Use allOf, not or maxLength for what the pattern cannot say"
    return None
