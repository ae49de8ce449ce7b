"""What can be told from the settings alone."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.checks import CheckMessage, Error, Warning
from django.db import DEFAULT_DB_ALIAS, connection, router

from sluiceway.conf import Options
from sluiceway.errors import did_you_mean

# The apps whose models it imports are needed before any check can run. `sluiceway.apps` names those.
APPS_FOR_PAGES = ("django.contrib.admin", "django_htmx", "drf_spectacular_sidecar")
LEASES = ("dispatcher_lease", "host_lease")


def check_apps(**_: Any) -> Iterator[CheckMessage]:
    for name in APPS_FOR_PAGES:
        if not apps.is_installed(name):
            yield Error(
                f"Sluiceway's pages need the app {name}.",
                hint=f'Add "{name}" to INSTALLED_APPS.',
                id="sluiceway.E001",
            )


def check_database(**_: Any) -> Iterator[CheckMessage]:
    if not settings.USE_TZ:
        yield Error(
            "USE_TZ is off, so timers and leases would jump when the clocks change.",
            hint="Set USE_TZ = True.",
            id="sluiceway.E002",
        )
    if connection.vendor not in ("sqlite", "postgresql"):
        yield Error(
            f"The default database is {connection.display_name}, on which Sluiceway does not run.",
            hint="Use PostgreSQL or SQLite.",
            id="sluiceway.E003",
        )
    config = connection.settings_dict
    mode = str(config["OPTIONS"].get("transaction_mode")).upper()
    if connection.vendor == "sqlite" and mode not in ("IMMEDIATE", "EXCLUSIVE"):
        yield Error(
            'SQLite\'s transactions are deferred, so simultaneous writes fail with "database is locked".',
            hint='Set "transaction_mode": "IMMEDIATE" and "timeout": 20 in the database\'s OPTIONS.',
            id="sluiceway.E004",
        )
    if not config["AUTOCOMMIT"] or config["TIME_ZONE"] not in (None, "UTC"):
        yield Error(
            "The default database has AUTOCOMMIT off, or a TIME_ZONE other than UTC.",
            hint="Remove both keys from its entry in DATABASES. The project's own TIME_ZONE may be any.",
            id="sluiceway.E005",
        )
    ours = (model for model in apps.get_models() if model._meta.app_label.startswith("sluiceway_"))
    if any({router.db_for_read(model), router.db_for_write(model)} != {DEFAULT_DB_ALIAS} for model in ours):
        yield Error(
            "A database router sends Sluiceway's models to another database than the default one.",
            hint='Have it answer "default" for the app labels that begin with "sluiceway_".',
            id="sluiceway.E006",
        )


def check_options(**_: Any) -> Iterator[CheckMessage]:
    known = {f"SLUICEWAY_{option.name.upper()}": option for option in fields(Options)}
    for name in sorted(set(dir(settings))):
        if option := known.get(name):
            if wanted := _unmet(option.name, option.type, getattr(settings, name)):
                yield Error(f"{name} cannot be used.", hint=f"Set it to {wanted}.", id="sluiceway.E007")
        elif name.startswith("SLUICEWAY_") and name != "SLUICEWAY_REDIS_SOCKET":
            hint = did_you_mean(name, known).strip() or "Remove it."
            yield Warning(f"{name} is not one of Sluiceway's settings.", hint=hint, id="sluiceway.W001")


def _unmet(name: str, kind: object, value: Any) -> str | None:
    if name in LEASES:
        return None if isinstance(value, int | float) and value > 0 else "a number of seconds above 0"
    if kind is float:
        return None if isinstance(value, int | float) and value >= 0 else "a number, 0 or more"
    if kind is int:
        return None if isinstance(value, int) and value >= 0 else "a whole number, 0 or more"
    if kind == tuple[str, ...]:
        return None if isinstance(value, list | tuple) else "a list of texts"
    if name == "redis_url" and value and not str(value).startswith(("redis://", "rediss://", "unix://")):
        return "an address that begins with redis://, rediss:// or unix://"
    return None
