"""What is done once, before any part starts."""

import fcntl
import os
import sys
from typing import TextIO

from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.core.management import CommandError
from django.db.models import Q
from django.utils.crypto import get_random_string

from sluiceway import registry
from sluiceway.conf import options
from sluiceway.management.launcher.children import fork


def claim_data_folder() -> TextIO:
    """The claim lasts while the file is open, so it ends with this process, however that ends."""
    home = options().home
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    claim = (home / "up.lock").open("a+")
    try:
        fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        with claim:
            claim.seek(0)
            raise CommandError(
                f"Sluiceway is already running on the data folder {home}, as process {claim.read().strip()}. "
                "Stop that one, or set SLUICEWAY_HOME to another folder."
            ) from None
    claim.truncate(0)
    print(os.getpid(), file=claim, flush=True)
    return claim


def load_tasks(install_demo: bool) -> None:
    """In a fork, so that the launcher holds no task code and every new worker imports it afresh."""

    def load() -> None:
        try:
            registry.discover()
            if install_demo:
                from sluiceway import demo

                demo.install()
        except ModuleNotFoundError as error:
            if not any(f"{name}.".startswith(f"{error.name}.") for name in options().modules):
                raise
            sys.exit(f"{error}. Correct SLUICEWAY_MODULES, or add the module's folder to PYTHONPATH.")
        except ValidationError as error:
            sys.exit(" ".join(error.messages))

    if os.waitpid(fork(load), 0)[1]:
        what = "the tasks or the demo" if install_demo else "the tasks"
        raise CommandError(f"Nothing was started, because {what} could not be loaded.")


def create_first_user() -> str | None:
    """Returns the password of the new user `admin`, if the site had no administrator."""
    users = get_user_model().objects
    if users.filter(Q(is_superuser=True) | Q(username="admin")).exists():
        return None
    password = get_random_string(20)
    users.create_superuser("admin", password=password)
    return password
