"""Waiting for processes to end."""

import time

from django.db import connection
from django.db.transaction import TransactionManagementError

from sluiceway import sql
from sluiceway.operations import report
from sluiceway.operations.handles import handle
from sluiceway.processes.models import Process
from sluiceway.states import LIVE_PROCESS

WINDOW = 500
SHORTEST_PAUSE, USUAL_PAUSE, LONGEST_PAUSE = 0.001, 0.008, 0.05
_STATES = f"SELECT id, state FROM {Process._meta.db_table} WHERE id"
# The input and the tally can be large. Django reads what is left out here when it is first used.
_READ = ("id", "client_id", "workflow_id", "version_id", "state", "priority", "key", "error", "finished_at")


def wait(ids: list[int], timeout: float | None = None) -> list[Process]:
    """The processes afresh, in the same order, once none is queued, ready or running; or `TimeoutError`."""
    if not until_ended(ids, timeout) and (live := _live(ids)):
        if connection.in_atomic_block:
            raise TransactionManagementError(
                "Waiting inside a transaction would keep the engine from going on. Wait after the commit."
            )
        raise TimeoutError(
            f"{report.count(len(live), 'process has', 'processes have')} not ended after {timeout} s: "
            f"{report.listing(live)}."
        )
    rows = Process.objects.values(*_READ)
    found = {row["id"]: handle(row) for chunk in sql.chunks(ids) for row in rows.filter(pk__in=chunk)}
    if gone := [pk for pk in ids if pk not in found]:
        raise Process.DoesNotExist(f"There is no process {report.listing(gone)}.")
    return [found[pk] for pk in ids]


def until_ended(ids: list[int], timeout: float | None) -> bool:
    """Whether they all ended in time. Inside a transaction it looks once, and does not wait.

    However many there are, only the newest that is still live is polled, since all must end anyway. The
    pause grows with the time waited, so a long wait costs little and a short one is exact.
    """
    began = time.monotonic()
    pending = sorted(set(ids))
    while pending:
        pending[-WINDOW:] = live = _live(pending[-WINDOW:])
        while live and _live(live[-1:]):
            waited = time.monotonic() - began
            if connection.in_atomic_block or (timeout is not None and waited >= timeout):
                return False
            time.sleep(min(SHORTEST_PAUSE + waited / 20, max(USUAL_PAUSE, waited / 1000), LONGEST_PAUSE))
    return True


def _live(ids: list[int]) -> list[int]:
    return sorted(pk for pk, state in sql.fetch(f"{_STATES} {sql.among(ids)}") if state in LIVE_PROCESS)
