"""A program's environment: the worker's, less whatever leads to the site's database, Redis or secret key."""

import os
import re
from functools import cache
from urllib.parse import unquote

from django.conf import settings
from redis.connection import parse_url

from sluiceway.broker.address import NoAddress, redis_url
from sluiceway.workers.context import Context

_PRIVATE_NAME = re.compile(
    r"(DJANGO_|SLUICEWAY_)?(SECRET_KEY(_FALLBACKS)?|DATABASE_URL|REDIS_URL)|REDISCLI_AUTH|SLUICEWAY_HOME"
    r"|PG(HOST|HOSTADDR|PORT|DATABASE|USER|PASSWORD|PASSFILE|SERVICE|SERVICEFILE)"
)
_CONNECTION_STRING = re.compile(
    r"\b(postgres(ql)?|postgis|psql|pgsql|sqlite|mysql|rediss?|valkeys?)(\+\w+)?://|\bdbname=", re.IGNORECASE
)
# These may equal a database's user, name or host by coincidence, and programs need them.
_ESSENTIAL = frozenset(
    {"PATH", "HOME", "USER", "LOGNAME", "HOSTNAME", "PWD", "SHELL", "TMPDIR", "LANG", "TZ"}
)
# A shorter password is found inside other values by chance.
_DISTINCTIVE = 8


def environment(context: Context, own: dict[str, str]) -> dict[str, str]:
    return {
        **inherited(),
        "SLUICEWAY_IDEMPOTENCY_KEY": context.idempotency_key,
        "SLUICEWAY_ATTEMPT": str(context.attempt),
        "SLUICEWAY_PROCESS_ID": str(context.process_id),
        "SLUICEWAY_ACTION_ID": str(context.action_id),
        **own,
    }


@cache
def inherited() -> dict[str, str]:
    """Judged by value as well as by name, since a host project names its variables as it likes."""
    credentials, addresses = _site_values()
    private = credentials | addresses
    telling = [value for value in credentials if len(value) >= _DISTINCTIVE]

    def is_private(name: str, value: str) -> bool:
        return name not in _ESSENTIAL and bool(
            _PRIVATE_NAME.fullmatch(name)
            or _CONNECTION_STRING.search(value)
            or value in private
            or any(part in value or part in unquote(value) for part in telling)
        )

    return {name: value for name, value in os.environ.items() if not is_private(name, value)}


def _site_values() -> tuple[set[str], set[str]]:
    """What must be no part of a variable, and what must not be the whole of one."""
    try:
        redis = parse_url(redis_url())  # type: ignore[no-untyped-call]
    except NoAddress:  # A rehearsal needs none.
        redis = {}
    credentials: list[object] = [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]
    credentials += [redis.get("password"), redis.get("path")]
    # From Django 6.1 on a project has either MAILERS or the EMAIL settings, and reading the others fails.
    credentials.append(getattr(settings, "EMAIL_HOST_PASSWORD", None))
    credentials += [
        each.get("OPTIONS", {}).get("password") for each in getattr(settings, "MAILERS", {}).values()
    ]
    addresses = [redis.get("host"), redis.get("username"), f"{redis.get('host')}:{redis.get('port')}"]
    for database in settings.DATABASES.values():
        credentials.append(database.get("PASSWORD"))
        addresses += [database.get(key) for key in ("HOST", "NAME", "USER")]
        addresses.append(f"{database.get('HOST')}:{database.get('PORT')}")
    return {str(value) for value in credentials if value}, {str(value) for value in addresses if value}
