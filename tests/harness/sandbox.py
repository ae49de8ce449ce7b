"""One run's private folder, and an environment in which nothing points outside it."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
DATABASE = os.environ.get("SLUICEWAY_TEST_DATABASE") or "sqlite"

# Subprocesses inherit this variable and so join the sandbox. Each xdist worker makes its own.
_VARIABLE = f"SLUICEWAY_TEST_SANDBOX_{os.environ.get('PYTEST_XDIST_WORKER', 'main')}"
_SITE_VARIABLES = {
    "ALLOWED_HOSTS",
    "DATABASE_URL",
    "CSRF_TRUSTED_ORIGINS",
    "DEFAULT_FROM_EMAIL",
    "SECRET_KEY_FALLBACKS",
    "EMAIL_URL",
    "REDIS_URL",
    "SECRET_KEY",
    "TIME_ZONE",
}


def folder():
    return Path(os.environ[_VARIABLE])


def without_site_settings(environ):
    return {
        name: value
        for name, value in environ.items()
        if name.startswith("SLUICEWAY_TEST_")
        or not (name in _SITE_VARIABLES or name.startswith("SLUICEWAY_"))
    }


def enter():
    if _VARIABLE in os.environ:
        return
    if DATABASE not in ("sqlite", "postgres"):
        raise SystemExit(f'SLUICEWAY_TEST_DATABASE is "{DATABASE}". Use "sqlite" or "postgres".')

    root = Path(tempfile.mkdtemp(prefix="sluiceway-"))
    root.chmod(0o711)  # PostgreSQL may run as another user, and must reach its own folder in here.
    owner = os.getpid()
    atexit.register(lambda: os.getpid() == owner and shutil.rmtree(root, ignore_errors=True))

    for name in os.environ.keys() - without_site_settings(os.environ).keys():
        del os.environ[name]
    os.environ.update(
        {
            _VARIABLE: str(root),
            "PYTHONPATH": os.pathsep.join([str(CHECKOUT / "apps"), str(CHECKOUT)]),
            "SLUICEWAY_HOME": str(root / "home"),
            "SLUICEWAY_MODULES": "tests.tasks",
            "REDIS_URL": f"unix://{root}/redis/socket",
        }
    )
    if DATABASE == "postgres":
        os.environ["DATABASE_URL"] = f"postgres://sluiceway@/{root}/postgres/postgres"
