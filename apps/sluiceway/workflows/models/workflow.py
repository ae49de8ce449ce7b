from django.db import models
from django.utils import timezone

from sluiceway.data import JSONText
from sluiceway.queues.models import Client, QueueType, Setting
from sluiceway.states import Priority


class Workflow(Setting):
    """A workflow's name, its draft, and the version that new processes start on."""

    engine_fields = ("stopped",)

    client = models.ForeignKey(Client, models.PROTECT, default=Client.FIRST, related_name="workflows")
    name = models.CharField(max_length=100)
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
