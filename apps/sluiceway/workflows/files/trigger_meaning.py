"""Checks that a well-shaped trigger can fire."""

from collections.abc import Callable, Iterator
from typing import Any

from django.apps import apps
from django.core.exceptions import ValidationError
from django.utils import timezone

from sluiceway import data
from sluiceway.errors import did_you_mean
from sluiceway.queues.validators import parse_zone
from sluiceway.workflows.expressions import ExpressionError
from sluiceway.workflows.files.meaning import references_in
from sluiceway.workflows.files.problems import Path, Problem, quoted
from sluiceway.workflows.input_schema import InputSchema
from sluiceway.workflows.schedule import Schedule
from sluiceway.workflows.words import SAVES


def trigger_problems(
    trigger: dict[str, Any], path: Path, schema: InputSchema | None = None
) -> Iterator[Problem]:
    for key, check in _CHECKS.items():
        try:
            if key in trigger:
                check(trigger)
        except ValidationError as error:
            yield from (Problem((*path, key), message) for message in error.messages)
        except ExpressionError as error:
            yield Problem((*path, key), str(error))
    if schema and "cron" in trigger:
        try:
            schema.check(trigger.get("input", {}))
        except ValidationError as error:
            for message in error.messages:
                yield Problem((*path, "input"), f"It does not fit the workflow's schema: {message}")


def _cron(trigger: dict[str, Any]) -> None:
    if Schedule(trigger["cron"]).next_after(timezone.now()) is None:
        raise ValidationError(f"{quoted(trigger['cron'])} names a day that never comes.")


def _model(trigger: dict[str, Any]) -> None:
    labels = [
        model._meta.label for model in apps.get_models() if not model.__module__.startswith("sluiceway.")
    ]
    if trigger["model"].lower() not in map(str.lower, labels):
        hint = (
            did_you_mean(trigger["model"][:100], labels) or " Name one of the site's own, as in shop.Order."
        )
        raise ValidationError(f"There is no model {quoted(trigger['model'])} to watch.{hint}")


def _input(trigger: dict[str, Any]) -> None:
    if "{{" in data.encode(trigger["input"]):
        raise ValidationError("A schedule's input is fixed. Its transitions can read process.scheduled_for.")


def _when(trigger: dict[str, Any]) -> None:
    if isinstance(trigger["when"], str) and not ("model" in trigger and trigger["when"] in SAVES):
        references_in(trigger["when"], ("when",), {"input"})


_CHECKS: dict[str, Callable[[dict[str, Any]], object]] = {
    "cron": _cron,
    "timezone": lambda trigger: parse_zone(trigger["timezone"]),
    "input": _input,
    "model": _model,
    "when": _when,
}
