"""Copying each kind of database out while it is in use, and back in while it is not."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

from django.db import DatabaseError, OperationalError, connection

from sluiceway import locks, sql
from sluiceway.management.base import fail
from sluiceway.queues.models import Engine

SET_ASIDE = ".before-restore"
_SQLITE_FILES = ("", "-wal", "-shm")


class SQLite:
    file_name = "database.sqlite3"

    def save(self, file: Path) -> None:
        sql.fetch("VACUUM INTO ?", [str(file)])  # One read transaction, so it holds up no writer.

    def is_in_use(self) -> bool:
        return any(locks.is_held(lock.name) for lock in locks.folder().iterdir())

    def restore(self, file: Path) -> None:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?immutable=1", uri=True)) as backup:
            try:
                (verdict,) = backup.execute("PRAGMA quick_check(1)").fetchone()
                backup.execute(f"SELECT 1 FROM {Engine._meta.db_table}")
            except sqlite3.Error as error:
                verdict = str(error)
            if verdict != "ok":
                fail(f"{file} is damaged: {verdict}. Nothing was changed; use another backup.")
            self._set_aside()
            # Through SQLite, so that a connection which is still open somewhere does no harm.
            connection.ensure_connection()
            with connection.wrap_database_errors:
                backup.backup(connection.connection)

    def _set_aside(self) -> None:
        live = connection.settings_dict["NAME"]
        kept = Path(f"{live}{SET_ASIDE}")
        for suffix in _SQLITE_FILES:
            Path(f"{kept}{suffix}").unlink(missing_ok=True)
        kept.touch(0o600)
        try:
            self.save(kept)
        except OperationalError:
            raise
        except DatabaseError:  # It is corrupt, and cannot even be written over.
            connection.close()
            for suffix in _SQLITE_FILES:
                with suppress(FileNotFoundError):
                    os.replace(f"{live}{suffix}", f"{kept}{suffix}")
            Path(live).touch(0o600)


class PostgreSQL:
    file_name = "database.pgdump"

    def save(self, file: Path) -> None:
        _run("pg_dump", "--format=custom", f"--file={file}")

    def is_in_use(self) -> bool:
        others = "datname = current_database() AND pid <> pg_backend_pid() AND usename IS NOT NULL"
        return bool(sql.fetch(f"SELECT 1 FROM pg_stat_activity WHERE {others}"))

    def restore(self, file: Path) -> None:
        _run("pg_restore", "--clean", "--if-exists", "--no-owner", "--single-transaction", str(file))


def present() -> SQLite | PostgreSQL:
    return SQLite() if sql.is_sqlite() else PostgreSQL()


def _run(program: str, *arguments: str) -> None:
    if not shutil.which(program):
        fail(f"{program} is not installed. Install PostgreSQL's client programs, such as postgresql-client.")
    # As for `dbshell`: the options that reach the server, with the password in the environment.
    config = connection.settings_dict
    (_, *reach), secrets = connection.client.settings_to_cmd_args_env(config, [])
    database = [*reach[:-1], f"--dbname={reach[-1]}"] if config["NAME"] else [*reach, "--dbname="]
    result = subprocess.run(
        [program, "--no-password", *database, *arguments],
        env=os.environ | (secrets or {}),
        capture_output=True,
        text=True,
    )
    if result.returncode:
        fail(f"{result.stderr.strip()}\nNothing was changed.")
