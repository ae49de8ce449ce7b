"""Set-based reads and writes for the few statements that run for every action.

The ORM's own cost per row is several times the database's. All that differs between SQLite and
PostgreSQL in those statements is here; everything else uses the ORM.
"""

from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property
from typing import Any

import orjson
from django.db import DEFAULT_DB_ALIAS, connections, models

Row = Sequence[Any]
_EPOCH = datetime(1970, 1, 1)


@cache
def is_sqlite() -> bool:
    return connections[DEFAULT_DB_ALIAS].vendor == "sqlite"


def stamp(seconds: float) -> str:
    """A time as both databases take it. Django keeps its connections in UTC."""
    return str(_EPOCH + timedelta(0, seconds))


def seconds(value: datetime | str) -> float:
    """The reverse of `stamp`, for a time as either database returns it."""
    moment = datetime.fromisoformat(value) if isinstance(value, str) else value
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def in_seconds(column: str) -> str:
    """The text that reads a time as seconds since 1970, to the millisecond, and an empty one as 0."""
    if is_sqlite():
        return f"COALESCE((julianday({column}) - 2440587.5) * 86400, 0)"
    return f"COALESCE(date_part('epoch', {column}), 0)"


def among(ids: Collection[int]) -> str:
    """The text of `IN (...)`, free of any limit on the number of parameters."""
    return f"IN ({','.join(map('{:d}'.format, ids))})"


def chunks(items: list[Any], size: int = 5000) -> Iterator[list[Any]]:
    """Pieces that stay under the databases' limits on a statement's parameters."""
    return (items[start : start + size] for start in range(0, len(items), size))


def using(index: str) -> str:
    """Follows a table's name. Without statistics, SQLite would as soon pick an index that needs a sort."""
    return f"INDEXED BY {index}" if is_sqlite() else ""


def flag(column: str, value: bool) -> str:
    """A test of a boolean column that finds a partial index on it.

    SQLite matches an index's condition by its spelling, and Django changed that in version 6.1. An index
    keeps the spelling that it was made with, so both are given.
    """
    plain = column if value else f"NOT {column}"
    return f"{plain} AND {column} = {value:d}" if is_sqlite() else plain


def fetch(statement: str, parameters: Row = ()) -> list[Any]:
    """Run a statement whose parameters are written `?`, and return its rows if it has any."""
    return _run(statement, parameters)


def _run(statement: str, parameters: Any, many: bool = False) -> list[Any]:
    database = connections[DEFAULT_DB_ALIAS]
    if database.connection is None:
        database.ensure_connection()
    driver = database.connection
    with database.wrap_database_errors:
        if database.vendor == "sqlite":
            cursor = (driver.executemany if many else driver.execute)(statement, parameters)
        else:
            cursor = driver.execute(statement.replace("?", "%s"), parameters)
        return cursor.fetchall() if cursor.description else []


class _Write:
    """SQLite is quickest row by row. PostgreSQL gets all rows as one JSON array, in one round trip."""

    def __init__(self, model: type[models.Model], names: str, **constants: str) -> None:
        by_name = {field.name: field for field in model._meta.concrete_fields}
        self.table = model._meta.db_table
        self.fields = [by_name[name] for name in names.split()]
        self.columns = [f'"{column}"' for column in [*(field.column for field in self.fields), *constants]]
        self.constants = list(constants.values())

    def values(self) -> list[str]:
        if is_sqlite():
            return [f"?{number + 1}" for number in range(len(self.fields))] + self.constants
        database = connections[DEFAULT_DB_ALIAS]
        # A cast to varchar(n) would cut a long value short, where an assignment refuses it.
        types = [
            str(field.db_type(database)).replace("varchar", "text").partition("(")[0] for field in self.fields
        ]
        return [f"(item->>{number})::{type_}" for number, type_ in enumerate(types)] + self.constants

    @cached_property
    def statement(self) -> str:
        raise NotImplementedError

    def __call__(self, rows: Sequence[Row]) -> None:
        if not rows:
            return
        if is_sqlite():
            _run(self.statement, rows, many=True)
        else:
            _run(self.statement, [orjson.dumps(rows).decode()])


class Insert(_Write):
    @cached_property
    def statement(self) -> str:
        head, values = f"INSERT INTO {self.table} ({', '.join(self.columns)})", ", ".join(self.values())
        if is_sqlite():
            return f"{head} VALUES ({values})"
        return f"{head} SELECT {values} FROM jsonb_array_elements(?::jsonb) AS item"

    def returning_ids(self, rows: Sequence[Row]) -> list[int]:
        if not is_sqlite():
            return [pk for (pk,) in _run(f"{self.statement} RETURNING id", [orjson.dumps(rows).decode()])]
        # SQLite has one writer at a time, so the rows of one transaction are numbered in a run.
        self(rows)
        last = _run("SELECT last_insert_rowid()", ())[0][0]
        return list(range(last - len(rows) + 1, last + 1))


class Update(_Write):
    """The first of the names is the primary key."""

    @cached_property
    def statement(self) -> str:
        pk, *changes = (
            f"{column} = {value}" for column, value in zip(self.columns, self.values(), strict=True)
        )
        source = "" if is_sqlite() else " FROM jsonb_array_elements(?::jsonb) AS item"
        return f"UPDATE {self.table} SET {', '.join(changes)}{source} WHERE {pk}"
