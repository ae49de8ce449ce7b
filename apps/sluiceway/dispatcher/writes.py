"""A tick's writes, gathered so that each row is written once and each shape of write is one statement."""

from functools import cache
from typing import Any

from django.db.models import Model

from sluiceway import sql
from sluiceway.processes.models import Action, Attempt, LogChunk, Process, RecentStart

Rows = dict[int, dict[str, Any]]

_NEW_ACTION = {
    **dict.fromkeys(["worker", "error", "traceback", "key", "sleep", "awaited"], "''"),
    **dict.fromkeys(["attempt", "rank", "ticket", "failures", "superseded"], "0"),
    **dict.fromkeys(["parked", "dying"], "false"),
}
_ATTEMPT = "state, attempt, worker, error, traceback, executable_at, started_at, finished_at"
_insert_logs = sql.Insert(LogChunk, "action attempt position text")
_insert_starts = sql.Insert(RecentStart, "queue_type at")


@cache
def _update(model: type[Model], names: tuple[str, ...]) -> sql.Update:
    return sql.Update(model, " ".join(("id", *names)))


@cache
def _insert(names: tuple[str, ...]) -> sql.Insert:
    rest = {name: value for name, value in _NEW_ACTION.items() if name not in names}
    return sql.Insert(Action, " ".join(("id", *names)), **rest)


def _by_shape(rows: Rows) -> dict[tuple[str, ...], list[sql.Row]]:
    shapes: dict[tuple[str, ...], list[sql.Row]] = {}
    for pk, values in rows.items():
        shapes.setdefault(tuple(values), []).append((pk, *values.values()))
    rows.clear()
    return shapes


class Writes:
    def __init__(self) -> None:
        self.new_actions: Rows = {}
        self.actions: Rows = {}
        self.processes: Rows = {}
        self.archived: Rows = {}  # The last changes to attempts that are about to be followed by another.
        self.logs: list[sql.Row] = []
        self.starts: list[sql.Row] = []

    def action(self, pk: int, **values: Any) -> None:
        row = self.actions.get(pk) or self.new_actions.get(pk)
        if row is None:
            self.actions[pk] = values
        else:
            row.update(values)

    def process(self, pk: int, **values: Any) -> None:
        row = self.processes.get(pk)
        if row is None:
            self.processes[pk] = values
        else:
            row.update(values)

    def can_archive(self, pk: int) -> bool:
        return pk not in self.new_actions and pk not in self.archived

    def archive(self, pk: int) -> None:
        """Keep the action's attempt, as changed so far, in its history. Later changes start from there."""
        self.archived[pk] = self.actions.pop(pk, {})

    def flush_changes(self) -> None:
        """Write all but the new actions, which may yet be offered before they are first written."""
        if self.archived:
            ids = sql.among(self.archived)
            self._update(Action, self.archived)
            sql.fetch(
                f"INSERT INTO {Attempt._meta.db_table} (action_id, {_ATTEMPT}) "
                f"SELECT id, {_ATTEMPT} FROM {Action._meta.db_table} WHERE id {ids}"
            )
        if self.actions:
            self._update(Action, self.actions)

    def flush_processes(self) -> None:
        self._update(Process, self.processes)

    def flush(self) -> None:
        self.flush_changes()
        for names, rows in _by_shape(self.new_actions).items():
            _insert(names)(rows)
        self.flush_processes()
        if self.logs or self.starts:
            _insert_logs(self.logs)
            _insert_starts(self.starts)
            self.logs, self.starts = [], []

    @staticmethod
    def _update(model: type[Model], rows: Rows) -> None:
        for names, shaped in _by_shape(rows).items():
            if names:
                _update(model, names)(shaped)
