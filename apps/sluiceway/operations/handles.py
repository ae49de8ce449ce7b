"""Process instances for callers who get thousands at a time."""

from typing import Any

from django.db import DEFAULT_DB_ALIAS
from django.db.models.base import ModelState

from sluiceway.processes.models import Process


def handle(fields: dict[str, Any]) -> Process:
    """A stored process of which these fields are known. Django reads any other when it is first used.

    It is built as unpickling builds one, since a model's constructor visits every field and sends signals.
    """
    process = Process.__new__(Process)
    process.__dict__ = fields
    process._state = state = ModelState()
    state.adding, state.db = False, DEFAULT_DB_ALIAS
    return process
