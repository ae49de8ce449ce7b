from typing import Any

from django.db import models
from django.utils import timezone

from sluiceway.data import JSONText
from sluiceway.queues.models import Client, QueueType, Setting
from sluiceway.states import Priority
from sluiceway.workflows.models.draft import DraftRow
from sluiceway.workflows.models.fields import Data, Line, Text


class Workflow(DraftRow, Setting):
    """A workflow's name, its draft, and the version that new processes start on."""

    engine_fields = ("stopped", "current_version")

    client = models.ForeignKey(Client, models.PROTECT, default=Client.FIRST, related_name="workflows")
    name = models.CharField(max_length=100)
    description = Text(blank=True)
    queue_type = models.ForeignKey(
        QueueType,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="workflows",
        help_text="For the transitions that name none. Stopping it stops the whole workflow.",
    )
    priority = models.PositiveSmallIntegerField(
        choices=Priority.choices(), null=True, blank=True, help_text="Empty is Medium."
    )
    input_schema = Data(
        null=True, blank=True, help_text="A JSON Schema, as YAML or JSON, that input must fit."
    )
    max_processes = models.PositiveIntegerField(
        "max. processes", null=True, blank=True, help_text="How many of its processes may run at once."
    )
    web_service = models.BooleanField(
        default=False, help_text="Publish it at /api/services/<name>/, where a call answers with its outputs."
    )
    deadline = Line(blank=True, help_text="How soon after its start a process should end, as in 2h.")

    current_version = models.ForeignKey(
        "WorkflowVersion", models.SET_NULL, null=True, editable=False, related_name="+"
    )
    stopped = models.BooleanField(default=False, editable=False)
    keep_finished = models.DurationField(
        null=True,
        blank=True,
        help_text="Prune its finished processes after this long, not the engine's period.",
    )

    class Meta:
        ordering = ["name"]
        permissions = [
            ("deploy_workflow", "Can deploy a workflow"),
            ("stop_workflow", "Can stop and resume a workflow"),
            ("write_system_transitions", "Can write transitions that run programs or reach files and hosts"),
        ]
        constraints = [models.UniqueConstraint(fields=["client", "name"], name="sluiceway_workflow_name")]

    def __str__(self) -> str:
        return self.name


class WorkflowVersion(models.Model):
    """A deployed definition. It never changes."""

    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    definition = JSONText()
    # What starting and admitting a process needs, so that neither has to read the definition.
    queue_type = models.ForeignKey(QueueType, models.PROTECT, null=True, related_name="+")
    priority = models.PositiveSmallIntegerField(choices=Priority.choices(), null=True)
    max_processes = models.PositiveIntegerField(null=True)
    web_service = models.BooleanField(default=False)
    deadline = models.DurationField(null=True)
    # Every queue type that the definition names.
    queue_types = models.ManyToManyField(QueueType, related_name="versions")
    deployed_at = models.DateTimeField(default=timezone.now)
    deployed_by = models.CharField(max_length=254, blank=True)

    class Meta:
        ordering = ["-number"]
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["workflow", "number"], name="sluiceway_version_number")
        ]

    def __str__(self) -> str:
        return f"{self.workflow} v{self.number}"

    def save(self, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError(f"{self} is deployed and never changes. Edit the draft and deploy it.")
        super().save(**kwargs)
