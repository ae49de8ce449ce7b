"""Sluiceway's settings: `SLUICEWAY_<NAME>` in the Django settings, else the default given here."""

from dataclasses import dataclass, field, fields
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.signals import setting_changed
from django.dispatch import receiver
from platformdirs import user_data_path


def embedded() -> bool:
    """Whether this is somebody's own project. Only the standalone site has a place for a private Redis."""
    return not hasattr(settings, "SLUICEWAY_REDIS_SOCKET")


def _project_folder() -> Path:
    """One for each database, so that no project shares its locks with another or with a standalone site."""
    database = settings.DATABASES.get("default", {})
    identity = repr([str(database.get(key) or "") for key in ("HOST", "PORT", "NAME")])
    return user_data_path("sluiceway-projects") / sha256(identity.encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Options:
    home: Path = field(default_factory=_project_folder)
    redis_url: str = ""
    modules: tuple[str, ...] = ()
    # Short actions offered to the workers beyond one for each free slot, per slot.
    look_ahead: int = 32
    # Seconds of silence after which a dispatcher, or a host, counts as lost. PostgreSQL only.
    dispatcher_lease: float = 10
    host_lease: float = 30
    # Seconds that running actions get to finish when their supervisor is told to stop.
    drain_timeout: float = 60
    # Megabytes past which a worker is replaced between actions; 0 never replaces one.
    worker_memory: int = 1024
    # Seconds that a caller waits for an order's outcome before it is told that the order is pending.
    order_wait: float = 5


@cache
def options() -> Options:
    names = {option.name: f"SLUICEWAY_{option.name.upper()}" for option in fields(Options)}
    given = {name: getattr(settings, key) for name, key in names.items() if hasattr(settings, key)}
    if "home" in given:
        given["home"] = Path(given["home"])
    return Options(**given)


@receiver(setting_changed)
def _forget_options(**_: Any) -> None:
    options.cache_clear()
