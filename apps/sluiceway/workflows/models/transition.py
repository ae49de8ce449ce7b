from typing import Any, ClassVar

from django.db import models

from sluiceway.queues.models import QueueType
from sluiceway.states import Kind, Outcome
from sluiceway.workflows.models.draft import DraftRow
from sluiceway.workflows.models.fields import Data, Line, Lines, Names, Text, Texts
from sluiceway.workflows.models.workflow import Workflow
from sluiceway.workflows.words import Method, OutputFormat


class Transition(DraftRow):
    """One step of a workflow's draft. Fields that belong to another kind than its own are ignored."""

    # The fields of each kind, and where each stands in a workflow file.
    FIELDS_BY_KIND: ClassVar[dict[Kind, dict[str, tuple[str, ...]]]] = {
        Kind.CALL: {"task": ("call",), "arguments": ("with",)},
        Kind.COMMAND: {"command": ("command",), "env": ("env",), "output": ("output",)},
        Kind.SCRIPT: {"script": ("script",), "args": ("args",), "env": ("env",), "output": ("output",)},
        Kind.HTTP: {f"http_{key}": ("http", key) for key in ("method", "url", "headers", "json")},
        Kind.EMAIL: {
            f"email_{key}": ("email", key) for key in ("to", "cc", "bcc", "from", "subject", "body")
        },
        Kind.COPY: {f"copy_{key}": ("copy", key) for key in ("from", "to", "overwrite")},
        Kind.WORKFLOW: {"child_workflow": ("workflow",), "arguments": ("with",), "wait": ("wait",)},
        Kind.DELAY: {"delay": ("delay",)},
        Kind.SIGNAL: {"signal": ("signal",)},
        Kind.APPROVAL: {f"approval_{key}": ("approval", key) for key in ("message", "group")},
    }

    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="transitions")
    position = models.PositiveIntegerField(
        default=0, blank=True, help_text="Its place in the list, from 1. Empty or 0 puts it last."
    )
    name = models.CharField(max_length=100, help_text="Later transitions read its output as outputs.<name>.")
    description = Line(blank=True)
    kind = models.CharField(max_length=10, choices=Kind.choices())

    after = Names(null=True, blank=True, help_text="The transitions that it waits for, with commas between.")
    outcome = models.CharField(
        max_length=12,
        blank=True,
        default=Outcome.SUCCESS.value,
        choices=Outcome.choices(),
        help_text="What it needs of them. Not failed also runs when all of them were skipped.",
    )
    when = Line(blank=True, help_text="Skipped unless this is true, as in {{ input.total > 100 }}.")
    for_each = Data(
        null=True, blank=True, help_text="One action per item of a list, as in {{ input.files }}."
    )
    max_parallel = models.PositiveIntegerField(null=True, blank=True, help_text="Items at once, at most.")
    tolerate = models.PositiveIntegerField(null=True, blank=True, help_text="How many items may fail.")
    until = Line(blank=True, help_text="Repeated until this is true, as in {{ output.body.ready }}.")
    every = Line(blank=True, help_text="The pause between repeats, as in 30s.")

    queue_type = models.ForeignKey(
        QueueType,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="transitions",
        help_text="Empty uses the workflow's, or else the default.",
    )
    queue_expression = Line(
        blank=True,
        help_text="In place of a queue type: an expression that names one, as in {{ input.lane }}.",
    )
    key = Line(blank=True, help_text="For per-key limits and fair order, as in {{ input.customer }}.")
    retries = models.PositiveIntegerField(
        null=True, blank=True, help_text="Further attempts. Set it only if the action is safe to repeat."
    )
    retry_delay = Line(
        blank=True, help_text="The first delay of a back-off, as in 10s, or every delay, as in [10s, 1m, 1h]."
    )
    timeout = Line(blank=True, help_text="For one attempt or one wait, as in 5m. Empty means none.")
    estimate = Line(blank=True, help_text="Its expected runtime, as in 90s. Empty learns it from past runs.")
    secrets = Names(null=True, blank=True, help_text="The secrets that it may read, with commas between.")

    task = Line(blank=True, help_text="A registered task, as in shop.tasks.report.")
    arguments = Data(
        "with", null=True, blank=True, help_text='What it is given, one a line, as in count: "{{ input.n }}".'
    )
    command = Lines(
        null=True, blank=True, help_text="The program, then each argument on a line of its own. No shell."
    )
    script = Text(blank=True, help_text="Run by its #! line, or else by sh. Pass values as arguments.")
    args = Lines("arguments", null=True, blank=True, help_text="One a line.")
    env = Texts(
        "environment", null=True, blank=True, help_text='One a line, as in TOKEN: "{{ secrets.carrier }}".'
    )
    output = models.CharField(
        max_length=5,
        blank=True,
        choices=OutputFormat.choices(),
        help_text="How to read what it prints. Empty only logs it.",
    )
    http_method = models.CharField(
        "method",
        max_length=7,
        blank=True,
        choices=[(method.value, method.value) for method in Method],
        help_text="Empty is POST with a body, and GET without.",
    )
    http_url = Line("URL", blank=True, help_text="Expressions may follow the host. Their values are escaped.")
    http_headers = Texts("headers", null=True, blank=True, help_text="One a line, as in Accept: text/plain.")
    http_json = Data("JSON body", null=True, blank=True, help_text="As YAML or JSON.")
    email_to = Lines("to", null=True, blank=True, help_text="One address a line.")
    email_cc = Lines("cc", null=True, blank=True)
    email_bcc = Lines("bcc", null=True, blank=True)
    email_from = Line("from", blank=True, help_text="Empty uses the site's sender.")
    email_subject = Line("subject", blank=True)
    email_body = Text("body", blank=True)
    copy_from = Line("from", blank=True, help_text="A path or a URL.")
    copy_to = Line("to", blank=True, help_text="The file appears there only when it is whole.")
    copy_overwrite = models.BooleanField("overwrite", default=False)
    child_workflow = Line(blank=True, help_text="The name of the workflow to start.")
    wait = models.BooleanField(default=True, help_text="Wait for the child, and take its outputs.")
    delay = Line(blank=True, help_text="As in 90s or 1h30m, or an expression that gives seconds.")
    signal = Line(blank=True, help_text="The name of the signal to wait for.")
    approval_message = Text("message", blank=True, help_text="What the approver is asked.")
    approval_group = Line("group", blank=True, help_text="The user group whose members may decide.")

    class Meta:
        ordering = ["position", "id"]
        constraints = [
            models.UniqueConstraint(
                fields=["workflow", "name"],
                name="sluiceway_transition_name",
                violation_error_message="The workflow has a transition of this name already.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, **kwargs: Any) -> None:
        if not self.position:
            last = self.workflow.transitions.aggregate(last=models.Max("position", default=0))["last"]
            self.position = last + 1
        super().save(**kwargs)
