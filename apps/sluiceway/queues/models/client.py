from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import models, transaction

from sluiceway.queues.models.engine import Engine, Setting

if TYPE_CHECKING:
    from sluiceway.queues.models.queue_type import QueueType

DEFAULT_WORKERS = 2


class Client(Setting):
    """A partition of queue types, workflows, processes, secrets and reports."""

    OVERSEER = 0  # Owns nothing; sees, starts and stops every client's queue types.
    FIRST = 1

    engine_fields = ("stopped",)

    number = models.PositiveIntegerField(primary_key=True)
    name = models.CharField(max_length=100, unique=True)
    stopped = models.BooleanField(default=False, editable=False)
    members = models.ManyToManyField(settings.AUTH_USER_MODEL, blank=True, related_name="sluiceway_clients")

    class Meta:
        ordering = ["number"]
        default_permissions = ("add", "change", "view")
        permissions = [("stop_client", "Can stop and resume a client")]

    def __str__(self) -> str:
        return f"{self.number} {self.name}"

    def save(self, **kwargs: Any) -> None:
        new = self._state.adding
        with transaction.atomic():
            super().save(**kwargs)
            if new and self.number != self.OVERSEER:
                engine = Engine.get()
                workers = min(DEFAULT_WORKERS, engine.max_workers - engine.assigned_workers)
                self.queue_types.create(name="Default", is_default=True, workers=workers)

    @property
    def default_queue_type(self) -> "QueueType":
        return self.queue_types.get(is_default=True)
