"""A project with opinions of its own about REST, which includes Sluiceway's URLs under a prefix.

REST framework reads its settings when it is imported, so this runs as a process of its own.
"""

import json
import sys

from django.conf import settings

from config import settings as standalone

settings.configure(
    **{name: value for name, value in vars(standalone).items() if name.isupper()}
    | {
        "ROOT_URLCONF": __name__,
        "ALLOWED_HOSTS": ["testserver"],
        "DATABASES": {"default": {**standalone.DATABASES["default"], "ATOMIC_REQUESTS": True}},
        "SLUICEWAY_ORDER_WAIT": 0,
        "REST_KNOX": {"AUTH_HEADER_PREFIX": "Bearer"},
        "SPECTACULAR_SETTINGS": {"TITLE": "The shop", "CAMELIZE_NAMES": True},
        "REST_FRAMEWORK": {
            "DEFAULT_AUTHENTICATION_CLASSES": [],
            "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.AllowAny"],
            "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.BrowsableAPIRenderer"],
            "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.FormParser"],
            "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.UserRateThrottle"],
            "DEFAULT_THROTTLE_RATES": {"user": "1/day"},
            "DEFAULT_VERSIONING_CLASS": "rest_framework.versioning.URLPathVersioning",
            "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.LimitOffsetPagination",
            "DATETIME_FORMAT": "%d.%m.%Y",
            "COERCE_BIGINT_TO_STRING": True,
            "NON_FIELD_ERRORS_KEY": "problems",
            "URL_FORMAT_OVERRIDE": None,
        },
    }
)
urlpatterns = []


def main(token):
    import django

    django.setup()
    from django.test import Client
    from django.urls import include, path
    from drf_spectacular.generators import SchemaGenerator

    urlpatterns.append(path("engine-room/", include("sluiceway.urls")))
    browser = Client(headers={"Authorization": f"Token {token}"})

    def post(path, body):
        return browser.post(f"/engine-room/api/{path}", body, content_type="application/json").json()

    return {
        "anonymous": Client().get("/engine-room/api/engine/").status_code,
        "list": browser.get("/engine-room/api/queue-types/").json(),
        "refusal": post("queue-types/", []),
        "order": post("queue-types/stop/", {"all": True}),
        "ours": browser.get("/engine-room/api/schema/").json(),
        "theirs": SchemaGenerator().get_schema(public=True),
    }


if __name__ == "__main__":
    json.dump(main(sys.stdin.read()), sys.stdout)
