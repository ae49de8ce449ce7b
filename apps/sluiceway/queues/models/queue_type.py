from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower

from sluiceway.queues import budget
from sluiceway.queues.models.calendar import Calendar
from sluiceway.queues.models.client import Client
from sluiceway.queues.models.engine import Engine, Setting
from sluiceway.queues.validators import validate_rate, validate_weekdays, validate_zone
from sluiceway.states import ExecutionPriority

SLOTS = [MinValueValidator(-1), MaxValueValidator(1_000_000)]
PRIORITIES = [MinValueValidator(1), MaxValueValidator(255)]


class ExistingManager(models.Manager["QueueType"]):
    def get_queryset(self) -> models.QuerySet["QueueType"]:
        return super().get_queryset().filter(deleted_at=None)


class QueueType(Setting):
    """A named queue with its own workers, slots and order."""

    engine_fields = ("stopped", "modified_max_slots", "modified_priority", "modified_until", "ranked_by")

    client = models.ForeignKey(Client, models.PROTECT, default=Client.FIRST, related_name="queue_types")
    name = models.CharField(max_length=100)
    is_default = models.BooleanField(default=False, editable=False)
    workers = models.PositiveIntegerField(
        default=1,
        validators=[MaxValueValidator(1_000_000)],
        help_text="Each runs one action at a time, and needs 4 vCores.",
    )
    execution_priority = models.CharField(
        max_length=20,
        default=ExecutionPriority.OLDEST_ACTION.value,
        choices=[
            (ExecutionPriority.OLDEST_ACTION.value, "Oldest executable action"),
            (ExecutionPriority.OLDEST_PROCESS.value, "Executable actions of oldest process"),
            (ExecutionPriority.FAIR.value, "Fair: keys in turn"),
        ],
        help_text="The order among actions whose processes have the same priority.",
    )
    max_slots = models.IntegerField(
        "max. slots",
        default=-1,
        validators=SLOTS,
        help_text="-1 is no limit beyond the workers; 0 lets nothing start.",
    )
    priority = models.PositiveSmallIntegerField(
        default=200,
        validators=PRIORITIES,
        help_text="1 (first) to 255. Orders the admission of workflows that run on this queue type.",
    )
    consider_ert = models.BooleanField(
        "consider ERT",
        default=False,
        help_text="Keep back an action that, by its estimated runtime, would overrun a coming time window.",
    )
    exclusive = models.BooleanField(
        default=False,
        help_text="A lock that nothing may break: no second slot, no Ignore queue, no override.",
    )
    rate_limit = models.CharField(
        max_length=30, blank=True, validators=[validate_rate], help_text="Starts per period, as in 10/5s."
    )
    max_per_key = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text="How many actions with the same key may run at once.",
    )
    timezone = models.CharField(
        "time zone",
        max_length=64,
        default="UTC",
        validators=[validate_zone],
        help_text="Of the time windows.",
    )
    wait_alert_after = models.DurationField(
        null=True, blank=True, help_text="Raise an alert when an action has waited this long for a slot."
    )

    stopped = models.BooleanField(default=False, editable=False)
    modified_max_slots = models.IntegerField(null=True, editable=False)
    modified_priority = models.PositiveSmallIntegerField(null=True, editable=False)
    modified_until = models.DateTimeField(null=True, editable=False)
    # The execution priority by which the waiting actions' ranks were last worked out.
    ranked_by = models.CharField(max_length=20, blank=True, editable=False)
    # A deleted queue type keeps its row, so that finished actions keep its name.
    deleted_at = models.DateTimeField(null=True, editable=False)

    objects = ExistingManager()
    with_deleted = models.Manager["QueueType"]()

    class Meta:
        ordering = ["name"]
        permissions = [
            ("start_queuetype", "Can start a queue"),
            ("stop_queuetype", "Can stop a queue"),
            ("kill_queuetype", "Can kill the workers of a queue type"),
            ("resize_queuetype", "Can resize a queue type"),
            ("modify_queuetype", "Can modify a queue's slots and priority for a time"),
            ("export_queuetype", "Can export queue types"),
        ]
        constraints = [
            models.UniqueConstraint(
                "client",
                Lower("name"),
                condition=Q(deleted_at=None),
                name="sluiceway_queue_type_name",
                violation_error_message="A queue type of this name exists already.",
            ),
            models.UniqueConstraint(
                fields=["client"], condition=Q(is_default=True), name="sluiceway_one_default_queue_type"
            ),
            models.CheckConstraint(
                condition=Q(is_default=False) | Q(deleted_at=None), name="sluiceway_default_stays"
            ),
            models.CheckConstraint(
                condition=Q(max_slots__gte=-1, priority__range=(1, 255)), name="sluiceway_queue_type_ranges"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def guard(self) -> None:
        if not (isinstance(self.workers, int) and isinstance(self.max_slots, int)):
            return  # The fields' own validation has refused them.
        engine = Engine.get()
        before = QueueType.objects.filter(pk=self.pk).values_list("workers", flat=True).first() or 0
        total = engine.assigned_workers - before + self.workers
        if self.workers > before and (problem := budget.shortfall(total, engine.booked_vcores)):
            raise ValidationError({"workers": problem})
        self.check_exclusive(self.max_slots, "exclusive")
        if self.pk and self.exclusive:
            overrides = QueueType.objects.filter(pk=self.pk).values_list("modified_max_slots", flat=True)
            for max_slots in [*overrides, *self.windows.values_list("max_slots", flat=True)]:
                self.check_exclusive(max_slots, "exclusive")

    def check_exclusive(self, max_slots: int | None, field: str = "max_slots") -> None:
        """Refuse max slots that would let two actions of an exclusive queue type overlap."""
        if not self.exclusive or max_slots in (None, 0, 1) or (max_slots == -1 and self.workers <= 1):
            return
        cause = (
            f"{self.workers} workers with max. slots -1 allow more. Keep one worker, or set max. slots to 1"
            if max_slots == -1
            else f"max. slots {max_slots} asks for more. Set max. slots to 1"
        )
        raise ValidationError(
            {field: f'Queue type "{self.name}" is exclusive, so its limit is at most 1, but {cause}.'}
        )

    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        raise TypeError("Delete a queue type with sluiceway.operations.queue_types.delete().")


class TimeWindow(Setting):
    """A time of day at which a queue type has other max slots and another priority."""

    queue_type = models.ForeignKey(QueueType, models.CASCADE, related_name="windows")
    position = models.PositiveSmallIntegerField(default=0, help_text="The first window that matches wins.")
    opens = models.TimeField("from")
    closes = models.TimeField("to", help_text="Exclusive. It may be on the next day.")
    weekdays = models.CharField(max_length=7, default="1234567", validators=[validate_weekdays])
    calendar = models.ForeignKey(Calendar, models.PROTECT, null=True, blank=True, related_name="windows")
    max_slots = models.IntegerField("max. slots", default=-1, validators=SLOTS)
    priority = models.PositiveSmallIntegerField(
        null=True, blank=True, validators=PRIORITIES, help_text="Empty keeps the queue type's."
    )

    class Meta:
        ordering = ["position", "id"]
        default_permissions = ()  # Windows are part of their queue type.

    def __str__(self) -> str:
        return f"{self.opens:%H:%M} to {self.closes:%H:%M}"

    def guard(self) -> None:
        if queue_type := getattr(self, "queue_type", None):
            queue_type.check_exclusive(self.max_slots)
