"""The standalone site's settings, all from the environment. docs/settings.md lists the variables."""

from datetime import timedelta
from pathlib import Path
from urllib.parse import quote

from . import environment as env
from . import home, logs, services

globals().update(env.engine_options())

SLUICEWAY_HOME = home.data_folder(env.text("SLUICEWAY_HOME"))
_outside_redis = env.text("REDIS_URL") or env.text("SLUICEWAY_REDIS_URL")
# Where `up` starts a Redis of its own, unless it was given one.
SLUICEWAY_REDIS_SOCKET = None if _outside_redis else home.redis_socket(SLUICEWAY_HOME)
SLUICEWAY_REDIS_URL = services.redis(_outside_redis or f"unix://{quote(str(SLUICEWAY_REDIS_SOCKET))}")

DATABASES = {"default": services.database(env.text("DATABASE_URL"), SLUICEWAY_HOME)}

globals().update(services.mail(env.text("EMAIL_URL"), SLUICEWAY_HOME))
EMAIL_TIMEOUT = 30
DEFAULT_FROM_EMAIL = SERVER_EMAIL = env.text("DEFAULT_FROM_EMAIL", "sluiceway@localhost")

DEBUG = False
SECRET_KEY = env.text("SECRET_KEY") or home.secret_key(SLUICEWAY_HOME)
SECRET_KEY_FALLBACKS = list(env.names("SECRET_KEY_FALLBACKS"))
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.names("ALLOWED_HOSTS")]
CSRF_TRUSTED_ORIGINS = list(env.names("CSRF_TRUSTED_ORIGINS"))

if env.flag("SLUICEWAY_PRODUCTION"):
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# django_rq is left out on purpose: its dashboard would let any member of staff empty a queue.
INSTALLED_APPS = [
    "sluiceway",
    "sluiceway.queues",
    "sluiceway.workflows",
    "sluiceway.processes",
    # Its pages are imported with the URLs, so that commands and workers start without them.
    f"{__package__}.apps.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "sluiceway.embedding.TokensConfig",
    "rest_framework",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    f"{__package__}.middleware.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = f"{__package__}.urls"
WSGI_APPLICATION = f"{__package__}.wsgi.application"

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

LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
AUTHENTICATION_BACKENDS = [
    f"{__package__}.backends.ThrottledLogins",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

# By name and address together: behind a proxy all share one address, and a guesser must not lock all out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False

# Room for the largest input, and for the form of a workflow with the most transitions.
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 2**20
DATA_UPLOAD_MAX_NUMBER_FIELDS = 50_000

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # Files are served from the apps, so nobody has to run collectstatic.

TIME_ZONE = env.time_zone("TIME_ZONE")

LOGGING = logs.configuration(
    env.choice("SLUICEWAY_LOG_FORMAT", logs.FORMATS, "plain"),
    env.choice("SLUICEWAY_LOG_LEVEL", logs.LEVELS, "info"),
)
