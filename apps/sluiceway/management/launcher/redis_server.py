"""The private Redis. It has no port and saves nothing: the database is the only truth."""

import os
import shutil
from pathlib import Path

from django.core.management import CommandError
from redis import RedisError

from sluiceway.broker.connection import connect
from sluiceway.conf import embedded, options

INSTALLERS = {
    "apt-get": "sudo apt-get install redis-server",
    "dnf": "sudo dnf install valkey",
    "pacman": "sudo pacman -S valkey",
    "zypper": "sudo zypper install redis",
    "apk": "sudo apk add redis",
    "brew": "brew install redis",
}


def find_program() -> str:
    if program := shutil.which("redis-server") or shutil.which("valkey-server"):
        return program
    installer = next((line for tool, line in INSTALLERS.items() if shutil.which(tool)), INSTALLERS["apt-get"])
    raise CommandError(
        f"redis-server is not installed. Set REDIS_URL to a Redis that you have, or run:\n\n    {installer}"
    )


def log_file() -> Path:
    return options().home / "logs" / "redis.log"


def become(program: str, socket: Path) -> None:
    log_file().parent.mkdir(mode=0o700, exist_ok=True)
    config = {
        "port": 0,
        "unixsocket": socket,
        "unixsocketperm": 600,
        "save": "",
        "dir": options().home,
        "logfile": log_file(),
    }
    os.execv(
        program, [program, *(word for name, value in config.items() for word in (f"--{name}", str(value)))]
    )


def check_outside_server() -> None:
    try:
        with connect() as redis:
            redis.ping()
    except (RedisError, ValueError) as error:
        setting = "SLUICEWAY_REDIS_URL" if embedded() else "REDIS_URL"
        raise CommandError(
            f"Redis does not answer: {str(error).rstrip('.')}. Start it, or correct {setting}."
        ) from error
