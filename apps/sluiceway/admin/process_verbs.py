"""The verbs on processes."""

from collections import Counter
from typing import Any

from django import forms
from django.db import transaction

from sluiceway.admin.paging import bounded_count, spell_count
from sluiceway.admin.verbs import Answer, Point, Reach, Verb
from sluiceway.errors import Conflict
from sluiceway.operations import engine, exports, processes, retries, signals
from sluiceway.operations.report import count
from sluiceway.processes.models import Action, Process
from sluiceway.states import ENDED_PROCESS, LIVE_PROCESS, RETRYABLE_PROCESS, ActionState, Kind, Priority
from sluiceway.workflows.form_fields import Box, DataField
from sluiceway.workflows.plan import plan_of

LISTED = 30
MOST_SIGNALS = 1000


def tallied(counter: Counter[Any] | dict[str, int], singular: str, plural: str = "") -> list[str]:
    lines = [f"{name} ({count(number, singular, plural)})" for name, number in counter.items()]
    return lines[:LISTED] + ([f"and {len(lines) - LISTED:,} more"] if lines[LISTED:] else [])


def consequences(preview: retries.RetryPreview) -> list[Point]:
    points = [
        Point("Then these are decided anew:", tallied(preview.follows, "process", "processes")),
        Point(
            "These handlers have already run. What they did is not undone:",
            tallied(preview.handlers, "process", "processes"),
            "wait",
        ),
    ]
    return [point for point in points if point.items]


class Retry(Verb):
    name, label, permission = "retry", "Retry", "retry_process"
    asks = primary = True
    current_version = False

    @staticmethod
    def applies(row: Process) -> bool:
        return row.needs_attention or row.state in RETRYABLE_PROCESS

    def explain(self) -> list[Point]:
        preview = retries.preview(self.actor, self.rows, self.current_version)
        if not preview.processes:
            return [Point("No action has failed or was interrupted, so none would run again.")]
        reruns = Point("These run again. What has succeeded is kept:", tallied(preview.reruns, "action"))
        return [reruns, *consequences(preview)]

    def run(self, values: dict[str, Any]) -> Answer:
        return processes.retry(self.actor, self.rows, self.current_version)


class RetryOnCurrent(Retry):
    name, label = "retry_current", "Retry on the current version"
    primary, current_version = False, True

    @staticmethod
    def applies(row: Process) -> bool:
        return Retry.applies(row) and row.version_id != row.workflow.current_version_id


class Stop(Verb):
    name, label, permission = "stop", "Stop", "stop_process"

    @staticmethod
    def applies(row: Process) -> bool:
        return row.state in LIVE_PROCESS and not row.stopped

    def run(self, values: dict[str, Any]) -> Answer:
        return processes.stop(self.actor, self.rows)


class Resume(Verb):
    name, label, permission = "resume", "Resume", "stop_process"

    @staticmethod
    def applies(row: Process) -> bool:
        return row.stopped and row.state not in ENDED_PROCESS

    def run(self, values: dict[str, Any]) -> Answer:
        return processes.resume(self.actor, self.rows)


class Prioritise(Verb):
    name, label, permission = "prioritise", "Change priority", "prioritise_process"
    asks = True

    @staticmethod
    def applies(row: Process) -> bool:
        return row.state in LIVE_PROCESS

    def fields(self) -> dict[str, forms.Field]:
        return {
            "priority": forms.ChoiceField(
                choices=[(Priority(level).word, label) for level, label in Priority.choices()],
                initial=Priority(self.rows[0].priority).word,
                help_text="Real Time also skips the process limit.",
            )
        }

    def run(self, values: dict[str, Any]) -> Answer:
        return processes.prioritise(self.actor, self.rows, **values)


class SendSignal(Verb):
    name, label, permission = "signal", "Send signal", "signal_process"
    asks = True

    @staticmethod
    def applies(row: Process) -> bool:
        steps = plan_of(row.version_id).steps.values()
        return row.state not in ENDED_PROCESS and any(step.kind is Kind.SIGNAL for step in steps)

    def fields(self) -> dict[str, forms.Field]:
        waiting = Action.objects.filter(
            process=self.rows[0].pk, superseded=0, state=ActionState.SLEEPING, kind=Kind.SIGNAL
        )
        # If none waits yet, the first that the workflow names outright.
        sections = self.rows[0].version.definition["transitions"]
        names = (each["signal"] for each in sections if "{{" not in each.get("signal", "{{"))
        return {
            "name": forms.CharField(
                initial=waiting.values_list("awaited", flat=True).first() or next(names, None),
                help_text="A signal that comes early is kept until an action waits for it.",
            ),
            "data": DataField(
                required=False, widget=Box(), help_text="As YAML or JSON. It becomes the output."
            ),
            "id": forms.CharField(
                label="ID", required=False, help_text="A repeat of the same ID is ignored."
            ),
        }

    def run(self, values: dict[str, Any]) -> Answer:
        ids = list(self.rows.values_list("pk", flat=True)[: MOST_SIGNALS + 1])
        if len(ids) > MOST_SIGNALS:
            raise Conflict(f"One signal goes to at most {MOST_SIGNALS:,} processes. Select fewer.")
        with transaction.atomic():
            sent = sum(signals.send(self.actor, process=pk, **values)[1] for pk in ids)
        ignored = f" {len(ids) - sent:,} had seen its ID, and ignored it." if sent < len(ids) else ""
        return f'Sent "{values["name"]}" to {count(sent, "process", "processes")}.{ignored}'


class Cancel(Verb):
    # A bare "Cancel" would read as the way out of its own confirmation.
    name, label, permission = "cancel", "Cancel process", "cancel_process"
    asks = danger = True

    @staticmethod
    def applies(row: Process) -> bool:
        return row.state not in ENDED_PROCESS

    def explain(self) -> list[Point]:
        unfinished = self.rows.exclude(state__in=ENDED_PROCESS)
        running = Action.objects.filter(
            state=ActionState.RUNNING, process__in=unfinished.values("pk")
        ).count()
        number = bounded_count(unfinished)
        return [
            Point(
                f"This ends {spell_count(number)} {'process' if number == 1 else 'processes'} for good "
                f"and kills {count(running, 'running action')}. Children that are waited for are "
                "cancelled too. A cancelled process cannot be retried.",
                tone="bad",
            )
        ]

    def run(self, values: dict[str, Any]) -> Answer:
        return processes.cancel(self.actor, self.rows)


class ExportProcesses(Verb):
    name, label, permission = "export", "Export", "export_process"
    reach = Reach.IN_VIEW | Reach.SELECTED

    def run(self, values: dict[str, Any]) -> Answer:
        return exports.response(exports.processes(self.actor, self.rows), "processes")


class Cleanup(Verb):
    name, label, permission = "cleanup", "Cleanup Now", "cleanup"
    reach, asks, danger = Reach.NO_ROWS, True, True

    def fields(self) -> dict[str, forms.Field]:
        self.preview = engine.preview_cleanup(self.actor)
        return {
            "through": forms.IntegerField(widget=forms.HiddenInput, initial=self.preview.through, min_value=0)
        }

    def explain(self) -> list[Point]:
        if not self.preview.total:
            self.blocked = True
            return [Point("No process is queued or ready, so there is nothing to remove.")]
        return [
            Point(
                f"This removes {count(self.preview.total, 'process', 'processes')} for good: "
                f"{self.preview.queued:,} queued and {self.preview.ready:,} ready.",
                tallied(self.preview.by_workflow, "process", "processes"),
                "bad",
            ),
            Point(
                "Admission pauses meanwhile. Processes that have started an action, and those that arrive "
                "after this page was drawn, are spared. The removed ones stay in the list as history."
            ),
        ]

    def run(self, values: dict[str, Any]) -> Answer:
        return engine.cleanup(self.actor, **values)
