from django.db import models

from sluiceway.queues.models import QueueType
from sluiceway.states import Kind
from sluiceway.workflows.models.workflow import Workflow


class Transition(models.Model):
    """One step of a workflow's draft."""

    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="transitions")
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Kind.choices())
    queue_type = models.ForeignKey(
        QueueType, models.PROTECT, null=True, blank=True, related_name="transitions"
    )

    def __str__(self) -> str:
        return self.name
