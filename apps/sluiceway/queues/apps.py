from django.apps import AppConfig
from django.db.models.signals import post_migrate


class QueuesConfig(AppConfig):
    name = "sluiceway.queues"
    label = "sluiceway_queues"
    verbose_name = "Queues"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from sluiceway.queues.seed import seed

        post_migrate.connect(seed, sender=self)
