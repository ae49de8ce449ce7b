"""The apps that Sluiceway needs. A project's settings import this, so it reads no setting."""

from collections.abc import Iterable

from django.apps import AppConfig


class TokensConfig(AppConfig):
    """Knox, where only Sluiceway uses it. A project that lists Knox itself keeps its page and permissions."""

    name = "knox"
    verbose_name = "REST API"


APPS = {
    "sluiceway": "sluiceway",
    "sluiceway.queues": "sluiceway.queues",
    "sluiceway.workflows": "sluiceway.workflows",
    "sluiceway.processes": "sluiceway.processes",
    "django_htmx": "django_htmx",
    "drf_spectacular_sidecar": "drf_spectacular_sidecar",
    "knox": "sluiceway.embedding.TokensConfig",
}


def add_apps(installed: Iterable[str]) -> list[str]:
    """`INSTALLED_APPS`, with the apps that Sluiceway needs and that it lacks.

    They come last, so that the project's own commands, templates and static files win.
    """
    apps = list(installed)
    present = {entry.partition(".apps.")[0] for entry in apps}
    return apps + [entry for name, entry in APPS.items() if present.isdisjoint({name, entry})]
