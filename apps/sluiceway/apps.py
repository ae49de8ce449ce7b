from django.apps import AppConfig, apps
from django.core.exceptions import ImproperlyConfigured
from django.db.models.signals import post_migrate

from sluiceway import checks

APPS_WITH_MODELS = (
    "sluiceway.queues",
    "sluiceway.workflows",
    "sluiceway.processes",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "knox",
)


class SluicewayConfig(AppConfig):
    """Carries the admin, the commands, the templates and the static files. It has no models."""

    name = "sluiceway"
    verbose_name = "Sluiceway"

    def import_models(self) -> None:
        # A system check would come too late: the admin imports these apps' models before any runs.
        if missing := ", ".join(f'"{name}"' for name in APPS_WITH_MODELS if not apps.is_installed(name)):
            raise ImproperlyConfigured(f"Sluiceway needs more apps. Add {missing} to INSTALLED_APPS.")
        super().import_models()

    def ready(self) -> None:
        from sluiceway.broker import bell  # noqa: F401
        from sluiceway.operations import clients, groups, model_saves  # noqa: F401

        checks.register()
        # This app gets no signal of its own, having no models.
        post_migrate.connect(groups.create_groups, sender=apps.get_app_config("sluiceway_processes"))
