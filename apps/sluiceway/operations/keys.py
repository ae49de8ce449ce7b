"""Process keys: a start whose key is known gives that process again."""

import json
from collections import defaultdict
from typing import NamedTuple

from django.db import DatabaseError, IntegrityError, transaction

from sluiceway import data
from sluiceway.errors import Conflict
from sluiceway.processes import starting
from sluiceway.processes.models import Process
from sluiceway.processes.models.process import HOLDS_KEY
from sluiceway.processes.starting import Start
from sluiceway.sql import chunks

LONGEST_KEY = 200
TRIES = 5
DEADLOCK = "40P01"

Key = tuple[int, str | None]


class Outcome(NamedTuple):
    pk: int
    created: bool
    known: Process | None  # The process that had the key before this call.


def insert_once(starts: list[Start]) -> list[Outcome]:
    """The unique index decides a race. The loser goes back to its savepoint and finds the winner's row."""
    for _ in range(TRIES):
        try:
            with transaction.atomic():
                return _insert_unknown(starts)
        except DatabaseError as error:
            # Two batches that share keys in different orders deadlock on PostgreSQL.
            if not (
                isinstance(error, IntegrityError) or getattr(error.__cause__, "sqlstate", "") == DEADLOCK
            ):
                raise
    raise Conflict({"key": "Another transaction is starting a process with the same key. Try again."})


def _insert_unknown(starts: list[Start]) -> list[Outcome]:
    known = _holders(starts)
    first: dict[Key | int, Start] = {}
    identities: list[Key | int] = []
    for position, start in enumerate(starts):
        key = (start.version.workflow_id, start.key)
        identities.append(position if start.key is None else key)
        if holder := known.get(key):
            _require_same_input(start, data.encode(holder.input), f"process {holder.pk}")
        else:
            earlier = first.setdefault(identities[-1], start)
            _require_same_input(start, earlier.input, "an earlier item of this list")
    ids = dict(zip(first, starting.insert(list(first.values())), strict=True)) if first else {}
    return [
        Outcome(ids[identity], first[identity] is start, None)
        if identity in ids
        else Outcome((holder := known[start.version.workflow_id, start.key]).pk, False, holder)
        for identity, start in zip(identities, starts, strict=True)
    ]


def _holders(starts: list[Start]) -> dict[Key, Process]:
    wanted = defaultdict(list)
    for start in starts:
        if start.key is not None:
            wanted[start.version.workflow_id].append(start.key)
    return {
        (workflow_id, process.key): process
        for workflow_id, keys in wanted.items()
        for chunk in chunks(keys)
        for process in Process.objects.filter(HOLDS_KEY, workflow=workflow_id, key__in=chunk)
    }


def _require_same_input(start: Start, other: str, holder: str) -> None:
    if start.input != other and _canonical(start.input) != _canonical(other):
        raise Conflict(
            {"key": f'The key "{start.key}" belongs to {holder}, which has another input. Use a new key.'}
        )


def _canonical(text: str) -> str:
    return json.dumps(json.loads(text), sort_keys=True)
