"""What only the database and Redis can say. One that does not answer is an outage, not a bad setting."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.core.checks import CheckMessage, Error, Warning
from django.db import DatabaseError, connection
from redis import RedisError

from sluiceway import sql
from sluiceway.broker.address import NoAddress
from sluiceway.broker.connection import connect

_PRAGMAS = (
    'Set "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL" in the database\'s OPTIONS.'
)
_FULL = 2
_OLDEST_REDIS = (6, 2)


def check_database(**_: Any) -> Iterator[CheckMessage]:
    with suppress(DatabaseError):
        if connection.vendor == "sqlite":
            yield from _sqlite()
        elif connection.vendor == "postgresql":
            yield from _postgresql()


def _sqlite() -> Iterator[CheckMessage]:
    # Not among the other checks of the settings, because a project's tests do run in memory.
    if connection.is_in_memory_db():  # type: ignore[attr-defined]
        yield Error(
            "The SQLite database is in memory, where no other process can see it.",
            hint="Set its NAME to a file.",
            id="sluiceway.E008",
        )
        return
    if _ask("PRAGMA journal_mode") != "wal":
        message = "SQLite is not in WAL mode, so every reader holds up the dispatcher."
        yield Warning(message, hint=_PRAGMAS, id="sluiceway.W002")
    if _ask("PRAGMA synchronous") < _FULL:
        message = "SQLite's synchronous is below FULL, so a power cut can undo recorded results."
        yield Warning(message, hint=_PRAGMAS, id="sluiceway.W003")


def _postgresql() -> Iterator[CheckMessage]:
    for name in ("synchronous_commit", "fsync"):
        if _ask(f"SHOW {name}") == "off":
            yield Warning(
                f"PostgreSQL's {name} is off, so a crash can undo recorded results.",
                hint=f"Set {name} = on.",
                id="sluiceway.W004",
            )


def check_redis(**_: Any) -> Iterator[CheckMessage]:
    try:
        with connect(timeout=1) as redis:
            info: Any = redis.info()
    except NoAddress as error:
        yield Error(str(error), hint="Set it to an address such as redis://HOST:6379/0.", id="sluiceway.E011")
        return
    except (RedisError, ValueError):
        return
    # The engine's keys have no expiry, so the volatile policies leave them alone.
    if info.get("maxmemory") and (policy := info.get("maxmemory_policy", "")).startswith("allkeys"):
        yield Error(
            f"Redis evicts any key when it is full ({policy}), and could forget that a slot is taken.",
            hint="Set its maxmemory-policy to noeviction, or give Sluiceway a Redis of its own.",
            id="sluiceway.E009",
        )
    version = str(info["redis_version"])
    if info.get("cluster_enabled") or tuple(map(int, version.split(".")[:2])) < _OLDEST_REDIS:
        yield Error(
            f"Redis {version}{' Cluster' * bool(info.get('cluster_enabled'))} cannot be used.",
            hint="Use a single Redis 6.2 or newer, or Valkey.",
            id="sluiceway.E010",
        )


def _ask(statement: str) -> Any:
    return sql.fetch(statement)[0][0]
