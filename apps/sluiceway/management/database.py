"""Makes sure of the database before a command uses it."""

import fcntl
from pathlib import Path

from django.core.management import CommandError, call_command
from django.db import DatabaseError, ProgrammingError, connection

from sluiceway.conf import embedded, options
from sluiceway.queues.models import Engine


def connect() -> None:
    try:
        connection.ensure_connection()
    except DatabaseError as error:
        setting = "DATABASES" if embedded() else "DATABASE_URL"
        raise CommandError(
            f"The database does not answer: {first_line(error)}. Start it, or correct {setting}."
        ) from error


def migrate() -> None:
    """Also when no migration is due: an earlier run may have been killed before it wrote the first rows."""
    connect()
    with (options().home / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


def require_migrations() -> None:
    """A project's migrations are its owner's to run, and ours may depend on them."""
    from django.db.migrations.executor import MigrationExecutor  # Slow to import, and only `up` needs it.

    connect()
    executor = MigrationExecutor(connection)
    ours = [node for node in executor.loader.graph.leaf_nodes() if node[0].startswith("sluiceway_")]
    if executor.migration_plan(ours):
        raise CommandError('Sluiceway has migrations that are not applied. Run the command "migrate" first.')


def require_tables() -> None:
    """The data folder's own file is set up on first use. Any other database is its owner's to migrate."""
    connect()
    try:
        Engine.get()
    except (DatabaseError, Engine.DoesNotExist) as error:
        if connection.vendor != "sqlite" or Path(connection.settings_dict["NAME"]).parent != options().home:
            raise CommandError(
                f'The database is not set up: {first_line(error)}. Run the command "migrate" first.'
            ) from error
        migrate()


def require_tables_if_reachable() -> bool:
    """For the parts, which wait for a database that is away: it may just be starting later than they are."""
    try:
        connection.ensure_connection()
    except DatabaseError:
        return False
    require_tables()
    return True


def fold_in_log() -> None:
    """SQLite's last connection to close moves the write-ahead log into the file, which then holds all."""
    if connection.vendor == "sqlite":
        connect()
        connection.close()


def explain(error: DatabaseError) -> str:
    missing = isinstance(error, ProgrammingError) or str(error).startswith("no such ")
    advice = (
        'After an upgrade, run the command "migrate".' if missing else "Try again once that is put right."
    )
    return f"The database answered: {first_line(error)}. {advice}"


def first_line(error: Exception) -> str:
    return " ".join(str(error).partition("\n")[0].split()).rstrip(".")
