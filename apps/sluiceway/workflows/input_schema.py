"""A workflow's JSON Schema for its input. Nothing is ever fetched for a `$ref`."""

from collections.abc import Iterator
from functools import reduce
from itertools import islice
from typing import Any

from django.core.exceptions import ValidationError
from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from jsonschema.validators import extend, validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from sluiceway.errors import did_you_mean
from sluiceway.workflows import patterns
from sluiceway.workflows.expressions.values import path_to
from sluiceway.workflows.files.problems import Problem, quoted

_MAX_MESSAGES = 10


class InputSchema:
    def __init__(self, schema: dict[str, Any]) -> None:
        dialect = validator_for(schema, Draft202012Validator)
        # At a `$schema`, jsonschema goes back to its own keywords.
        rules = {key: value for key, value in schema.items() if key != "$schema"}
        self._validator = extend(dialect, {"pattern": patterns.keyword})(  # type: ignore[no-untyped-call]
            rules, registry=Registry(), format_checker=dialect.FORMAT_CHECKER
        )

    def check(self, value: Any) -> None:
        try:
            errors = [
                best_match([error]) for error in islice(self._validator.iter_errors(value), _MAX_MESSAGES)
            ]
            messages = [f"{reduce(path_to, e.absolute_path, 'input')}: {_short(e.message)}." for e in errors]
        except (RecursionError, Unresolvable):
            messages = ["The workflow's input schema has a $ref that never reaches a schema. Correct it."]
        if messages:
            raise ValidationError({"input": messages})


def problems_in(schema: dict[str, Any]) -> Iterator[Problem]:
    if not isinstance(schema.get("$schema", ""), str):
        yield Problem(("input", "$schema"), "It must be the address of a JSON Schema dialect.")
        return
    dialect = validator_for(schema, Draft202012Validator)
    try:
        dialect.check_schema(schema)
    except SchemaError as error:
        hint = ""
        if error.absolute_path and error.absolute_path[-1] == "type":
            hint = did_you_mean(
                str(error.instance), ["array", "boolean", "integer", "null", "number", "object", "string"]
            )
        message = f"It is not a valid JSON Schema: {_short(error.message)}.{hint}"
        yield Problem(("input", *error.absolute_path), message)
        return
    root = DRAFT202012.create_resource(schema)
    pending = [(root, Registry().resolver_with_root(root))]
    while pending:
        resource, resolver = pending.pop()
        if not isinstance(resource.contents, dict):
            continue
        if resource is not root and "$schema" in resource.contents:
            yield Problem(("input",), "It has a $schema inside it. Keep only the one at its top.")
        if isinstance(pattern := resource.contents.get("pattern"), str) and (
            why := patterns.problem_with(pattern)
        ):
            yield Problem(("input",), f"The pattern {quoted(pattern)} cannot be used: {why}.")
        if isinstance(reference := resource.contents.get("$ref"), str):
            try:
                resolver.lookup(reference)
            except (Unresolvable, TypeError, ValueError):
                message = f"The $ref {quoted(reference)} is not in this schema. Put its target under $defs."
                yield Problem(("input",), message)
        pending += [
            (child, resolver.in_subresource(child))
            for child in resource.subresources()
            if isinstance(child.contents, dict)
        ]


def _short(message: str) -> str:
    """jsonschema's messages begin with the whole offending value, and end with what is wrong with it."""
    return message if len(message) <= 300 else f"{message[:100]} … {message[-200:]}"
