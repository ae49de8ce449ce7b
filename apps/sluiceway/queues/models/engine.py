from secrets import token_hex
from typing import Any, ClassVar

from django.apps import apps
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models, transaction
from django.db.models import F, Q, Sum
from django.dispatch import Signal

from sluiceway.queues import budget

# Sent inside the transaction of every change that the dispatcher and the supervisors act on.
settings_changed = Signal()


class Setting(models.Model):
    """A row that the engine keeps in memory. Saving or deleting one makes it read them all again."""

    # Written by the engine alone. A form that was opened earlier must not put old values back.
    engine_fields: ClassVar[tuple[str, ...]] = ()

    class Meta:
        abstract = True

    def save(self, **kwargs: Any) -> None:
        if not self._state.adding and kwargs.get("update_fields") is None:
            kwargs["update_fields"] = [
                field.name
                for field in self._meta.concrete_fields
                if not field.primary_key and field.name not in self.engine_fields
            ]
        with transaction.atomic():
            Engine.announce_change()
            self.guard()
            super().save(**kwargs)

    def guard(self) -> None:
        """Check what must hold even when nobody called `clean()`. Runs under the engine row's lock."""

    def clean(self) -> None:
        with transaction.atomic():
            Engine.lock()
            self.guard()

    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        with transaction.atomic():
            Engine.announce_change()
            return super().delete(*args, **kwargs)


def new_installation_id() -> str:
    return token_hex(6)


class Engine(Setting):
    """The engine-wide settings. Its one row is also the lock on the vCore budget."""

    engine_fields = ("revision",)

    installation = models.CharField(max_length=12, default=new_installation_id, editable=False)
    revision = models.BigIntegerField(default=0, editable=False)
    booked_vcores = models.PositiveIntegerField(
        "booked vCores",
        default=64,
        validators=[MaxValueValidator(1_000_000)],
        help_text="A worker needs 4 vCores. A tenth of the booked vCores, and at least 4, are reserved.",
    )
    process_limit = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text="How many processes may be admitted at once. Empty means no limit.",
    )
    workflows_disabled = models.BooleanField(
        "disable workflows", default=False, help_text="New processes stay queued; admitted ones go on."
    )
    promote_after = models.DurationField(
        null=True,
        blank=True,
        help_text="A process that has waited this long moves up one priority, as far as High.",
    )
    keep_finished = models.DurationField(
        null=True, blank=True, help_text="Finished processes are pruned after this long. Empty keeps them."
    )

    class Meta:
        verbose_name = verbose_name_plural = "engine settings"
        default_permissions = ("view", "change")
        permissions = [
            ("kill_all_workers", "Can kill the workers of every client"),
            ("cleanup", "Can remove all queued and ready processes"),
            ("prune", "Can prune finished processes"),
        ]
        constraints = [models.CheckConstraint(condition=Q(id=1), name="sluiceway_one_engine")]

    def __str__(self) -> str:
        return "Engine settings"

    @classmethod
    def get(cls) -> "Engine":
        return cls.objects.get(pk=1)

    @classmethod
    def lock(cls) -> "Engine":
        """Hold the budget until the transaction ends. A write, since SQLite ignores FOR UPDATE."""
        cls.objects.update(revision=F("revision"))
        return cls.get()

    @classmethod
    def announce_change(cls) -> None:
        """Take the lock, and have the dispatcher and the supervisors read their settings again."""
        cls.objects.update(revision=F("revision") + 1)
        settings_changed.send(cls)

    @property
    def max_workers(self) -> int:
        return budget.max_workers(self.booked_vcores)

    @property
    def assigned_workers(self) -> int:
        queue_types = apps.get_model("sluiceway_queues.QueueType").objects
        return int(queue_types.aggregate(total=Sum("workers", default=0))["total"])

    def guard(self) -> None:
        if isinstance(self.booked_vcores, int) and (
            problem := budget.shortfall(self.assigned_workers, self.booked_vcores)
        ):
            raise ValidationError({"booked_vcores": problem})


class Leadership(models.Model):
    """The dispatcher's own row: who leads, and which Redis its workers may take from."""

    holder = models.CharField(max_length=300, blank=True)
    epoch = models.BigIntegerField(default=0)
    expires_at = models.DateTimeField(null=True)
    generation = models.BigIntegerField(default=0)
    # Pruning raises this, so that an action's id, and with it its idempotency key, is never used again.
    last_action_id = models.BigIntegerField(default=0)

    class Meta:
        default_permissions = ()
        constraints = [models.CheckConstraint(condition=Q(id=1), name="sluiceway_one_leadership")]

    def __str__(self) -> str:
        return self.holder
