"""Fires model triggers when the host project saves one of its models."""

import json
import re
import time
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.apps import apps
from django.core.serializers.json import DjangoJSONEncoder
from django.db import DEFAULT_DB_ALIAS, connection, models, transaction
from django.db.models.signals import post_save
from django.dispatch import receiver

from sluiceway.broker import bell
from sluiceway.processes import firing, starting
from sluiceway.workflows.arming import triggers_changed
from sluiceway.workflows.models import ArmedTrigger
from sluiceway.workflows.words import TriggerKind

# Seconds for which a process trusts its list of watched models. It is how long a deploy takes to reach it.
FRESH_FOR = 1.0

_CONFIDENTIAL = re.compile(r"passw|passphrase|secret|token|api_?key|private_key|session_", re.IGNORECASE)


@dataclass
class Watched:
    """The labels of the models that have a trigger, so that saving any other costs one look in a set."""

    labels: frozenset[str] = frozenset()
    read_at: float | None = None

    def __contains__(self, label: str) -> bool:
        if self.read_at is None or time.monotonic() - self.read_at > FRESH_FOR:
            self.labels, self.read_at = self._read(), time.monotonic()
        return label in self.labels

    def cache_clear(self, **_: Any) -> None:
        self.read_at = None

    def _read(self) -> frozenset[str]:
        table = ArmedTrigger._meta.db_table
        connection.ensure_connection()
        # A bare cursor, or this would turn up now and then in the query counts of the host's own tests.
        with closing(connection.create_cursor()) as cursor, connection.wrap_database_errors:
            # Before the first migration there is no table, and an error would spoil the host's transaction.
            cursor.execute(
                f"SELECT 1 WHERE to_regclass('{table}') IS NOT NULL"
                if connection.vendor == "postgresql"
                else f"SELECT 1 FROM sqlite_master WHERE name = '{table}'"
            )
            if not cursor.fetchall():
                return frozenset()
            cursor.execute(f"SELECT subject FROM {table} WHERE kind = '{TriggerKind.MODEL}'")
            return frozenset(label for (label,) in cursor.fetchall())


watched = Watched()
triggers_changed.connect(watched.cache_clear)


@receiver(post_save)
def fire(sender: type[models.Model], instance: Any, created: bool, raw: bool, using: str, **_: Any) -> None:
    meta = sender._meta
    # Fixtures and migrations put data in place; they are not things that happen.
    if raw or meta.apps is not apps or sender.__module__.startswith("sluiceway."):
        return
    saved_as = {meta.label_lower, (meta.concrete_model or sender)._meta.label_lower}
    if labels := [label for label in saved_as if label in watched]:
        start = partial(_start, labels, _input(instance, created))
        if using == DEFAULT_DB_ALIAS:
            start()
        else:
            transaction.on_commit(start, using, robust=True)


def _start(labels: list[str], value: dict[str, Any]) -> None:
    for trigger in firing.armed(TriggerKind.MODEL).filter(subject__in=labels):
        try:
            start = firing.prepare(trigger, value)
        except firing.Misfire as error:
            firing.note_outcome(trigger, str(error))  # A workflow's mistake must not stop the host's save.
            continue
        if start:
            starting.insert([start])
            firing.note_outcome(trigger)
            bell.ring_on_commit()


class _Encoder(DjangoJSONEncoder):
    def default(self, value: Any) -> Any:
        try:
            return super().default(value)
        except (TypeError, ValueError):
            return str(value)


def _input(instance: models.Model, created: bool) -> dict[str, Any]:
    """The fields that the instance holds. One that was deferred, or set to an F(), is not fetched."""
    held = instance.__dict__
    fields = {
        field.attname: held[field.attname]
        for field in instance._meta.concrete_fields
        if field.attname in held
        and not hasattr(held[field.attname], "resolve_expression")
        and not isinstance(field, models.BinaryField)
        and not _CONFIDENTIAL.search(field.name)
    }
    pk = None if _CONFIDENTIAL.search(instance._meta.pk.name) else instance.pk
    value = {"model": instance._meta.label, "pk": pk, "created": created, "fields": fields}
    plain: dict[str, Any] = json.loads(json.dumps(value, cls=_Encoder, skipkeys=True))
    return plain
