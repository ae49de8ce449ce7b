"""File locks, which tell at once, and for certain, whether a process on this machine still lives."""

import fcntl
from pathlib import Path
from typing import IO

from django.db import connection

from sluiceway import sql
from sluiceway.conf import options


def folder() -> Path:
    """Beside a SQLite file, since all who share that file must share the locks too."""
    path = Path(f"{connection.settings_dict['NAME']}-locks") if sql.is_sqlite() else options().home / "locks"
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def acquire(name: str) -> IO[str] | None:
    """Hold the lock until the file is closed, here and in every fork. None if another holds it."""
    file = (folder() / name).open("a")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def is_held(name: str) -> bool | None:
    """None if this machine knows of no such lock."""
    if not name or not (folder() / name).exists():
        return None
    file = acquire(name)
    if file:
        file.close()
    return file is None


def remove(name: str) -> None:
    if is_held(name) is False:
        (folder() / name).unlink(missing_ok=True)
