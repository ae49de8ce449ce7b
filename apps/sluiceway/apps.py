from django.apps import AppConfig, apps
from django.db.models.signals import post_migrate


class SluicewayConfig(AppConfig):
    """Carries the admin, the commands, the templates and the static files. It has no models."""

    name = "sluiceway"
    verbose_name = "Sluiceway"

    def ready(self) -> None:
        from sluiceway.broker import bell  # noqa: F401
        from sluiceway.operations import clients, groups, model_saves  # noqa: F401

        # This app gets no signal of its own, having no models.
        post_migrate.connect(groups.create_groups, sender=apps.get_app_config("sluiceway_processes"))
