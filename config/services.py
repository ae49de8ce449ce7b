"""The database, Redis and mail, each from its URL. No refusal repeats a URL: it may hold a password."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from django.core.exceptions import ImproperlyConfigured
from environ import Env

from .home import sqlite_file

SQLITE_OPTIONS = {
    # A deferred transaction that reads and then writes fails at once, whatever the timeout.
    "transaction_mode": "IMMEDIATE",
    "timeout": 20,
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
}
# A server that has vanished is noticed within ten seconds, and not after the kernel's quarter of an hour.
POSTGRES_OPTIONS = {
    "application_name": "sluiceway",
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 2,
    "tcp_user_timeout": 9000,
}


def database(url: str, home: Path) -> dict[str, Any]:
    config = (
        _parse_database(url) if url else {"ENGINE": Env.DB_SCHEMES["sqlite"], "NAME": str(sqlite_file(home))}
    )
    defaults = SQLITE_OPTIONS if config["ENGINE"] == Env.DB_SCHEMES["sqlite"] else POSTGRES_OPTIONS
    options = {**defaults, **config.get("OPTIONS", {})}
    return {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True, **config, "OPTIONS": options}


def _parse_database(url: str) -> dict[str, Any]:
    refusal = ImproperlyConfigured(
        "DATABASE_URL is not understood. Write postgres://USER:PASSWORD@HOST:5432/NAME or sqlite:////FOLDER/FILE."
    )
    if not url.startswith(("postgres://", "postgresql://", "sqlite://")):
        raise refusal
    if url.startswith("postgres") and not find_spec("psycopg"):
        raise ImproperlyConfigured(
            'DATABASE_URL names PostgreSQL, but its driver is missing. Run: pip install "psycopg[binary]"'
        )
    try:
        config: dict[str, Any] = Env.db_url_config(url)
    except ValueError:
        raise refusal from None
    if config["NAME"] in ("", ":memory:"):
        raise refusal
    return config | {"HOST": unquote(config.get("HOST", ""))}  # A socket's folder may be written %2Frun%2F...


def redis(url: str) -> str:
    if not url.startswith(("redis://", "rediss://", "unix://")):
        raise ImproperlyConfigured(
            "REDIS_URL is not understood. Write redis://HOST:6379/0, rediss://HOST:6379/0 or unix:///FOLDER/SOCKET."
        )
    return url


def mail(url: str, home: Path) -> dict[str, Any]:
    if not url:
        return {"EMAIL_BACKEND": f"{__package__}.backends.KeptMail", "EMAIL_FILE_PATH": home / "mail"}
    try:
        config: dict[str, Any] = Env.email_url_config(url)
    except (ImproperlyConfigured, ValueError):
        raise ImproperlyConfigured(
            "EMAIL_URL is not understood. Write smtp+tls://USER:PASSWORD@HOST:587, or with smtp+ssl:// or smtp://."
        ) from None
    return {name: value for name, value in config.items() if name.startswith("EMAIL_") and value}
