"""A project as it is before Sluiceway comes. The tests add the lines that the manual gives."""

import os
from pathlib import Path

import django

BASE_DIR = Path(__file__).parent.parent
DEBUG = True
SECRET_KEY = "only-for-the-tests-of-this-project"
ROOT_URLCONF = "config.urls"
AUTH_USER_MODEL = "accounts.Member"
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
STATIC_URL = "/assets/"
TIME_ZONE = "Europe/Lisbon"

INSTALLED_APPS = [
    *(f"django.contrib.{app}" for app in ("admin", "auth", "contenttypes", "sessions", "messages")),
    "django.contrib.staticfiles",
    "django_htmx",
    "django_rq.apps.DjangoRqAdminConfig",
    "drf_spectacular",
    "rest_framework",
    "apps.accounts",
    "apps.library",
    *os.environ.get("MORE_APPS", "").split(),
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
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
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": BASE_DIR / "library.sqlite3",
        "ATOMIC_REQUESTS": True,
    }
}
if django.VERSION >= (6, 1):
    MAILERS = {"default": {"BACKEND": "django.core.mail.backends.console.EmailBackend"}}
RQ_QUEUES = {"default": {"UNIX_SOCKET_PATH": os.environ["LIBRARY_REDIS"], "DB": 3}}
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.AllowAny"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DATETIME_FORMAT": "%d.%m.%Y",
}
SPECTACULAR_SETTINGS = {"TITLE": "The library", "CAMELIZE_NAMES": True}
