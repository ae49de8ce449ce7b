"""The data folder, and what the site keeps in it for its owner alone."""

import os
import stat
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from secrets import token_urlsafe
from tempfile import NamedTemporaryFile

from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path

# The kernel has about a hundred bytes for the path of a unix socket.
LONGEST_SOCKET_PATH = 100


def data_folder(given: str) -> Path:
    home = Path(given or user_data_path("sluiceway")).expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A folder with other things in it may be shared on purpose. There, each of our files is private.
        if not any(home.iterdir()) and home.stat().st_uid == os.getuid():
            home.chmod(0o700)
    except OSError as error:
        raise _unusable(home, error) from error
    return home


def secret_key(home: Path) -> str:
    path = home / "secret-key"
    try:
        if not path.exists():
            # Linked into place when whole, so that of two first starts both get the winner's key.
            with NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
                print(token_urlsafe(50), file=draft, flush=True)
                os.fsync(draft.fileno())
                os.link(draft.name, path)
        return path.read_text().strip()
    except OSError as error:
        raise _unusable(home, error) from error


def sqlite_file(home: Path) -> Path:
    path = home / "sluiceway.sqlite3"
    try:
        # Never opened if it exists: closing any descriptor of a file drops SQLite's locks on it.
        with suppress(FileExistsError):
            path.touch(mode=0o600, exist_ok=False)
    except OSError as error:
        raise _unusable(home, error) from error
    return path


def redis_socket(home: Path) -> Path:
    socket = home / "redis.sock"
    if len(bytes(socket)) <= LONGEST_SOCKET_PATH:
        return socket
    # Not TMPDIR: every process must arrive at the same place, whatever its environment.
    folder = Path("/tmp", f"sluiceway-{sha256(bytes(home)).hexdigest()[:16]}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != home.stat().st_uid or stat.S_IMODE(found.st_mode) != 0o700:
        raise ImproperlyConfigured(
            f"{folder} would hold the Redis socket, but is not private to the owner of {home}. "
            "Remove it, or set SLUICEWAY_HOME to a shorter path."
        )
    return folder / socket.name


def _unusable(home: Path, error: OSError) -> ImproperlyConfigured:
    return ImproperlyConfigured(
        f"The data folder {home} cannot be used: {error.strerror}. "
        "Set SLUICEWAY_HOME to a folder that you can write to."
    )
