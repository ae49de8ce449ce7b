from django.db import models

from sluiceway.workflows.models.workflow import Workflow


class Trigger(models.Model):
    """Something that starts a workflow."""

    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="triggers")

    def __str__(self) -> str:
        return f"Trigger {self.pk}"
