"""Database connections stay open from one action to the next. This keeps each from harming the next."""

import sqlite3
import threading
from contextlib import suppress
from typing import Any

from django.db import DEFAULT_DB_ALIAS, Error, connections
from django.db.backends.base.base import BaseDatabaseWrapper

from sluiceway.workers.failures import Errored


class _ThisThread(threading.local):
    """Looking a connection up costs more than all the rest of a short task."""

    def __init__(self) -> None:
        self.databases = connections.all()
        self.default = connections[DEFAULT_DB_ALIAS]


_thread = _ThisThread()


def in_transaction() -> bool:
    return _thread.default.in_atomic_block


class Guard:
    """Surrounds code that may use any database. Code that uses none causes no query."""

    __slots__ = ("_databases",)

    def __enter__(self) -> None:
        # A transaction that is open already is the caller's: a test's, which runs the task in-process.
        self._databases = [database for database in _thread.databases if not database.in_atomic_block]
        for database in self._databases:
            # The server may have dropped it meanwhile. Django then checks at the first use, and reconnects.
            database.health_check_enabled = True
            database.health_check_done = False

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        abandoned = ""
        for database in self._databases:
            try:
                if database.in_atomic_block or (database.connection and _has_begun(database)):
                    abandoned = database.alias
                    _discard(database)
            except sqlite3.ProgrammingError:
                _discard(database)  # It was closed behind Django's back, which SQLite's check cannot see.
        if abandoned and failure is None:
            raise Errored(
                f'The task left a transaction open on the database "{abandoned}", and it was rolled back. '
                "Use `with transaction.atomic():`."
            )


def _has_begun(database: BaseDatabaseWrapper) -> bool:
    if database.autocommit != database.settings_dict["AUTOCOMMIT"]:
        return True
    # Django does not know of a BEGIN that was sent as plain SQL.
    driver: Any = database.connection
    if database.vendor == "postgresql":
        return not driver.closed and bool(driver.info.transaction_status)
    return database.vendor == "sqlite" and driver.in_transaction


def _discard(database: BaseDatabaseWrapper) -> None:
    # Inside an atomic block, `close()` would leave the dead connection in place for the block's end.
    database.in_atomic_block = False
    with suppress(Error):
        database.rollback()
    with suppress(Error):
        database.close()
