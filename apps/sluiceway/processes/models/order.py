from django.db import models
from django.db.models import Q
from django.utils import timezone

from sluiceway.data import JSONText
from sluiceway.processes.models.process import UNCHECKED, Process
from sluiceway.queues.models import Client, QueueType
from sluiceway.workflows.models import Workflow


class Order(models.Model):
    """An operator's verb: who asked for what and when, and what came of it."""

    class Verb(models.TextChoices):
        # The targets are queue types.
        START_QUEUE = "start_queue"
        STOP_QUEUE = "stop_queue"
        MODIFY_QUEUE = "modify_queue"  # {"max_slots", "priority"}; two nulls clear it.
        KILL_WORKERS = "kill_workers", "Kill worker"  # {"workers": seats}; the supervisors carry it out.
        # The targets are workflows, then clients.
        STOP_WORKFLOW = "stop_workflow"
        RESUME_WORKFLOW = "resume_workflow"
        STOP_CLIENT = "stop_client"
        RESUME_CLIENT = "resume_client"
        # The targets are processes.
        STOP_PROCESS = "stop_process"
        RESUME_PROCESS = "resume_process"
        CANCEL = "cancel"
        RETRY = "retry"
        RETRY_CURRENT = "retry_current", "Retry on the current version"
        PRIORITISE = "prioritise", "Change priority"  # {"priority": its number}
        # The targets are actions.
        RETRY_ACTION = "retry_action"
        SKIP = "skip"
        RUN_NOW = "run_now"
        IGNORE_QUEUE = "ignore_queue"
        APPROVE = "approve"  # {"comment"}
        REJECT = "reject"  # {"comment"}
        # No targets. It covers its client's processes, or everybody's if it has no client.
        CLEANUP = "cleanup", "Cleanup Now"  # {"through": the last process id that existed}

    class State(models.TextChoices):
        PENDING = "pending"
        DONE = "done"  # For at least one target, or there was nothing to do.
        REFUSED = "refused"  # For every target.

    client = models.ForeignKey(Client, models.PROTECT, null=True, related_name="orders")
    verb = models.CharField(max_length=20, choices=Verb)
    targets = JSONText(default=list)
    arguments = JSONText(default=dict)
    ordered_by = models.CharField(max_length=254)
    ordered_at = models.DateTimeField(default=timezone.now)

    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    done = models.PositiveIntegerField(default=0)
    refused = models.PositiveIntegerField(default=0)
    outcome = models.TextField(blank=True)  # One or two sentences for whoever ordered it.
    finished_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ("view",)
        indexes = [models.Index(fields=["id"], condition=Q(state="pending"), name="sluiceway_order_pending")]

    def __str__(self) -> str:
        return f"{self.get_verb_display()} (order {self.pk})"


class Event(models.Model):
    """A line in the report of a queue type, a workflow, a process or the engine."""

    client = models.ForeignKey(Client, models.PROTECT, null=True, related_name="events")
    at = models.DateTimeField(default=timezone.now)
    who = models.CharField(max_length=254, blank=True)  # Empty when the engine acted by itself.
    what = models.CharField(max_length=30)  # An order's verb, or a word such as "changed" or "window".
    message = models.TextField()
    order = models.ForeignKey(Order, null=True, related_name="events", **UNCHECKED)
    queue_type = models.ForeignKey(QueueType, models.CASCADE, null=True, related_name="events")
    workflow = models.ForeignKey(Workflow, models.SET_NULL, null=True, related_name="events")
    process = models.ForeignKey(Process, models.CASCADE, null=True, related_name="events")

    class Meta:
        default_permissions = ("view",)

    def __str__(self) -> str:
        return self.message
