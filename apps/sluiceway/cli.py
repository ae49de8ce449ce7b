"""The `sluiceway` command: `manage.py` for the standalone site."""

import os
import sys
from importlib.util import find_spec

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line


def choose_settings() -> None:
    """The standalone site's, unless DJANGO_SETTINGS_MODULE names others."""
    package = "sluiceway.config" if find_spec("sluiceway.config") else "config"
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", f"{package}.settings")
    if os.environ.get("SLUICEWAY_MODULES"):
        sys.path.append(os.getcwd())  # Last, so that a file there cannot stand in for a library.


def main() -> None:
    if sys.argv[1:] == ["--version"]:
        from importlib.metadata import version

        print(version("sluiceway"))
        return
    if sys.argv[1:] in ([], ["-h"], ["--help"], ["help"]):
        sys.argv[1:] = ["sluiceway"]  # Its own commands, and not some fifty of Django's around them.
    choose_settings()
    try:
        execute_from_command_line()
    except ImproperlyConfigured as error:
        if "--traceback" in sys.argv:
            raise
        sys.exit(str(error))
