from datetime import datetime
from typing import ClassVar

from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone

from sluiceway.queues.models import Calendar
from sluiceway.workflows.models.draft import DraftRow
from sluiceway.workflows.models.fields import Data, Line
from sluiceway.workflows.models.workflow import Workflow
from sluiceway.workflows.schedule import Schedule
from sluiceway.workflows.words import TRIGGER_KEYS_BY_KIND, Overlap, TriggerKind


class Trigger(DraftRow):
    """Something that starts a workflow, in its draft. Deploy arms it."""

    # Each field has the name of its key in a workflow file.
    FIELDS_BY_KIND: ClassVar[dict[TriggerKind, tuple[str, ...]]] = {
        kind: (kind.value, *keys) for kind, keys in TRIGGER_KEYS_BY_KIND.items()
    }

    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="triggers")
    kind = models.CharField(max_length=5, choices=TriggerKind.choices())

    cron = Line(blank=True, help_text="Minute, hour, day, month and weekday, as in 30 2 * * MON-FRI.")
    timezone = Line("time zone", blank=True, help_text="As in Europe/Berlin. Empty is UTC.")
    calendar = models.ForeignKey(
        Calendar,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="triggers",
        help_text="Only on its days.",
    )
    input = Data(null=True, blank=True, help_text="The input of each process, as YAML or JSON.")
    missed = Line(
        blank=True,
        help_text="Which missed firings to run: latest (if empty), none, or a number for at most that many.",
    )
    overlap = models.CharField(
        max_length=5,
        blank=True,
        default=Overlap.QUEUE.value,
        choices=Overlap.choices(),
        help_text="What to do while its earlier process has not ended.",
    )
    event = Line(blank=True, help_text="The event's name. Its data is the input.")
    model = Line(blank=True, help_text="Fires when one is saved, as in shop.Order.")
    file = Line(blank=True, help_text="Fires once for each whole file, as in /srv/inbox/*.csv.")
    when = Line(blank=True, help_text="Fires only if this is true, as in {{ input.created }}.")
    in_sequence = models.BooleanField(
        default=False, help_text="Its processes run one at a time, in order, and skip the process limit."
    )

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.kind} {getattr(self, self.kind, '')}".strip()

    def next_firings(self, count: int = 5) -> list[datetime]:
        """When it would fire if it were deployed now, in its own time zone. Only a sound schedule has any."""
        if self.kind != TriggerKind.CRON:
            return []
        try:
            schedule = Schedule(self.cron.strip(), self.timezone.strip() or "UTC", self.calendar)
        except ValidationError:
            return []
        return schedule.preview(timezone.now(), count)
