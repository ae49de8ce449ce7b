"""Writing a backup, and putting one back."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from cryptography.fernet import InvalidToken
from django.conf import settings

from sluiceway import disk
from sluiceway.conf import options
from sluiceway.management.backups import databases
from sluiceway.management.base import fail
from sluiceway.workflows.encryption import cipher

KEY = "secret-key"
KEY_PROOF = "key-proof"  # Nothing, encrypted: it shows whether a site's key fits this backup's secrets.


def create(folder: Path) -> bool:
    """The folder appears only when it is whole. Returns whether it holds the secret key."""
    if folder.exists():
        fail(f"{folder} exists already. Name a new folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    database = databases.present()
    with TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as name:
        draft = Path(name)
        database.save(draft / database.file_name)
        (draft / KEY_PROOF).write_bytes(cipher().encrypt(b""))
        if has_key := _key_is_generated():
            shutil.copy(options().home / KEY, draft)
        for file in draft.iterdir():
            file.chmod(0o600)
            disk.sync(file)
        draft.rename(folder)
    disk.sync(folder.parent)
    return has_key


def check(folder: Path) -> None:
    database = databases.present()
    if not (folder / database.file_name).is_file() or not (folder / KEY_PROOF).is_file():
        fail(f"{folder} is not a backup of a {type(database).__name__} database: see `backup create`.")
    require_idle()


def require_idle() -> None:
    if databases.present().is_in_use():
        fail("The database is in use. Stop the web server, the dispatchers and the workers first.")


def restore(folder: Path) -> bool:
    """Returns whether the site will be able to decrypt the backup's secrets."""
    database = databases.present()
    database.restore(folder / database.file_name)
    try:
        cipher().decrypt((folder / KEY_PROOF).read_bytes())
    except InvalidToken:
        if not ((folder / KEY).exists() and _key_is_generated()):
            return False
        own = options().home / KEY
        shutil.copy(own, f"{own}{databases.SET_ASIDE}")
        shutil.copy(folder / KEY, own)
    return True


def _key_is_generated() -> bool:
    file = options().home / KEY
    return file.exists() and file.read_text().strip() == settings.SECRET_KEY
