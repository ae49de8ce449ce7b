"""The standalone site's settings."""

from pathlib import Path

import environ
from platformdirs import user_data_path

env = environ.Env()

SLUICEWAY_HOME = Path(env.str("SLUICEWAY_HOME", str(user_data_path("sluiceway"))))
SLUICEWAY_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
SLUICEWAY_REDIS_URL = env.str("REDIS_URL", f"unix://{SLUICEWAY_HOME}/redis.sock")
SLUICEWAY_MODULES = env.list("SLUICEWAY_MODULES", default=[])
SLUICEWAY_LOOK_AHEAD = env.int("SLUICEWAY_LOOK_AHEAD", 32)

SECRET_KEY = env.str("SECRET_KEY", "development")
ALLOWED_HOSTS = ["localhost", "127.0.0.1"]

DATABASES = {"default": env.db("DATABASE_URL", f"sqlite:///{SLUICEWAY_HOME}/sluiceway.sqlite3")}
if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }

INSTALLED_APPS = [
    "sluiceway",
    "sluiceway.queues",
    "sluiceway.workflows",
    "sluiceway.processes",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "knox",
    "rest_framework",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

ROOT_URLCONF = f"{__package__}.urls"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [Path(__file__).parent.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

STATIC_URL = "/static/"
TIME_ZONE = env.str("TIME_ZONE", "UTC")
