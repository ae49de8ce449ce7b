"""What creating and editing has in common for queue types, calendars, clients and the engine's settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Model

from sluiceway.errors import did_you_mean
from sluiceway.operations import checks, report
from sluiceway.operations.access import Actor, M
from sluiceway.queues.models import Engine

LONGEST_TEXT = 100_000


@contextmanager
def locked() -> Iterator[Engine]:
    """A transaction in which nobody else changes a setting, so what was checked still holds at the write."""
    with transaction.atomic():
        yield Engine.lock()


def assign(row: M, values: dict[str, Any]) -> M:
    editable = [
        field.name
        for field in row._meta.concrete_fields
        if field.editable and not field.primary_key and field.name not in ("client", "queue_type")
    ]
    for name, value in values.items():
        if name not in editable:
            hint = did_you_mean(name, editable) or f" Use one of: {', '.join(editable)}."
            raise ValidationError({name: f'A {row._meta.verbose_name} has no setting "{name}".{hint}'})
        setattr(row, name, value)
    return row


def authorise(actor: Actor, row: M) -> M | None:
    """Check that the actor may add or change the row, and return what is stored for it now."""
    actor.require(f"{'add' if row._state.adding else 'change'}_{row._meta.model_name}")
    before = None if row._state.adding else actor.get(type(row), row)
    if hasattr(row, "client_id"):
        row.client_id = actor.client_id
    return before


def validate(row: Model) -> None:
    for field in row._meta.concrete_fields:
        value = field.value_from_object(row)
        if isinstance(value, str):
            checks.text(value, field.name, field.max_length or LONGEST_TEXT, blank=True)
        elif isinstance(value, timedelta):
            checks.period(value, field.name)
    # The rules that compare fields, and the queries behind them, need each field to be sound.
    row.clean_fields()
    row.full_clean(validate_constraints=False)
    try:
        row.validate_constraints()
    except ValidationError:
        # With sound fields, the one constraint left to break is that of a unique name.
        problem = f'There is a {row._meta.verbose_name} "{row}" already. Choose another name.'
        raise ValidationError({"name": problem}) from None


def store(actor: Actor, row: Model, before: Model | None, subject: str, **about: Any) -> None:
    """Save a validated row, and report what changed."""
    row.save()
    if before is None:
        report.record(actor, "created", f"Created {subject}.", **about)
    elif changes := report.differences(before, row):
        report.record(actor, "changed", f"Changed {subject}: {'; '.join(changes)}.", **about)
