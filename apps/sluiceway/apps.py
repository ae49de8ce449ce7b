from django.apps import AppConfig


class SluicewayConfig(AppConfig):
    """Carries the admin, the commands, the templates and the static files. It has no models."""

    name = "sluiceway"
    verbose_name = "Sluiceway"

    def ready(self) -> None:
        from sluiceway.broker import bell  # noqa: F401
