"""Lines in the report, for what an operation does itself. The dispatcher reports the orders."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Model

from sluiceway.operations.access import Actor
from sluiceway.processes.models import Event

LISTED = 10


def record(actor: Actor, what: str, message: str, **about: Any) -> None:
    """`about` names the subject, as in `queue_type=...`. With `client_id=None` it is the whole engine."""
    Event.objects.create(
        **{"client_id": actor.client_id, **about}, who=actor.name, what=what, message=message
    )


def differences(before: Model, after: Model) -> list[str]:
    """The editable fields that differ, each as "workers from 2 to 3"."""
    return [
        f"{field.verbose_name} from {_spell(old)} to {_spell(new)}"
        for field in after._meta.concrete_fields
        if field.editable
        and (old := field.value_from_object(before)) != (new := field.value_from_object(after))
    ]


def _spell(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if value in (None, ""):
        return "none"
    return f'"{value}"' if isinstance(value, str) else str(value)


def count(number: int, singular: str, plural: str = "") -> str:
    plural = plural or singular + ("es" if singular.endswith("s") else "s")
    return f"{number:,} {singular if number == 1 else plural}"


def listing(items: Iterable[object], total: int | None = None) -> str:
    """The first few items, and how many more there are."""
    words = [str(item) for item in items]
    more = (len(words) if total is None else total) - len(words[:LISTED])
    return ", ".join(words[:LISTED]) + (f" and {more:,} more" if more else "")
