"""The verbs of the queue list."""

from typing import Any

from django import forms
from django.http import HttpResponseRedirect

from sluiceway.admin.budget import Budget
from sluiceway.admin.display import url
from sluiceway.admin.editing import Delete
from sluiceway.admin.verbs import Answer, Point, Reach, Verb
from sluiceway.operations import exports, live, queue_types, queues, report
from sluiceway.operations.report import count
from sluiceway.processes.models import Action, Monitor, Report
from sluiceway.queues.models import QueueType


class StartQueue(Verb):
    name, label, short_label, permission = "start_queue", "Start queue", "Start", "start_queuetype"

    @staticmethod
    def applies(row: QueueType) -> bool:
        return row.stopped

    def run(self, values: dict[str, Any]) -> Answer:
        return queues.start(self.actor, self.rows)


class StopQueue(Verb):
    name, label, short_label, permission = "stop_queue", "Stop queue", "Stop", "stop_queuetype"

    @staticmethod
    def applies(row: QueueType) -> bool:
        return not row.stopped

    def run(self, values: dict[str, Any]) -> Answer:
        return queues.stop(self.actor, self.rows)


class KillWorker(Verb):
    name, label, permission = "kill_worker", "Kill worker", "kill_queuetype"
    asks = danger = True

    def preview(self) -> queues.KillPreview:
        return queues.preview_kill(self.actor, self.rows)

    def explain(self) -> list[Point]:
        preview = self.preview()
        return [
            Point(
                f"This kills {count(preview.workers, 'worker')} and interrupts "
                f"{count(preview.running_actions, 'running action')}, with every program that they started.",
                tone="bad",
            ),
            Point(
                "Nobody knows how far an interrupted action came. Its process starts nothing further, and is "
                "listed under Needs attention until somebody retries, skips or cancels it."
            ),
            Point(
                "Workflows are disabled, so the workers stay down until they are enabled."
                if preview.stay_down
                else "New workers come at once, and go on with what waits unless the queue is stopped."
            ),
        ]

    def fields(self) -> dict[str, forms.Field]:
        offer = forms.BooleanField(label="Stop the queue too", required=False)
        return {"stop": offer} if self.actor.may("stop_queuetype") else {}

    def run(self, values: dict[str, Any]) -> Answer:
        return queues.kill(self.actor, self.rows, **values)


class KillAllWorkers(KillWorker):
    name, label, permission = "kill_all_workers", "Kill all workers", "kill_all_workers"
    reach = Reach.NO_ROWS

    def preview(self) -> queues.KillPreview:
        return queues.preview_kill(self.actor)

    def explain(self) -> list[Point]:
        return [Point("This reaches every queue type of the whole engine."), *super().explain()]

    def run(self, values: dict[str, Any]) -> Answer:
        return queues.kill_all(self.actor, **values)


class Resize(Verb):
    name, label, short_label, permission = "resize", "Resize", "Resize", "resize_queuetype"
    reach, asks = Reach.ONE, True

    def explain(self) -> list[Point]:
        return [Point("New workers start at once. Surplus ones finish their present action first.")]

    def fields(self) -> dict[str, forms.Field]:
        return {
            "workers": forms.IntegerField(min_value=0, initial=self.row.workers, help_text=str(Budget.now()))
        }

    def run(self, values: dict[str, Any]) -> Answer:
        resized = queue_types.resize(self.actor, self.row, **values)
        return (
            f'Queue type "{resized}" now has {count(resized.workers, "worker")}; it had {self.row.workers}.'
        )


class Modify(Verb):
    name, label, short_label, permission = "modify", "Modify", "Modify", "modify_queuetype"
    reach, asks = Reach.ONE, True

    def explain(self) -> list[Point]:
        state = live.states([self.row])[self.row.pk]
        return [
            Point(f"In force now: max. slots {state.max_slots}, priority {state.priority}."),
            Point(
                "What you enter holds until the next time window opens or closes, or until you clear it by "
                "leaving both fields empty. The queue type's own settings stay as they are."
            ),
        ]

    def fields(self) -> dict[str, forms.Field]:
        return {
            name: forms.IntegerField(label=label, required=False, initial=initial, help_text=hint)
            for name, label, initial, hint in [
                (
                    "max_slots",
                    "Max. slots",
                    self.row.modified_max_slots,
                    "-1 is no limit; 0 lets nothing start.",
                ),
                ("priority", "Priority", self.row.modified_priority, "1 (first) to 255."),
            ]
        }

    def run(self, values: dict[str, Any]) -> Answer:
        return queues.modify(self.actor, self.row, **values)


class DeleteQueueTypes(Delete):
    permission = "delete_queuetype"

    @staticmethod
    def applies(row: QueueType) -> bool:
        return not row.is_default

    def explain(self) -> list[Point]:
        if obstacles := [text for row in self.rows for text in queue_types.obstacles_to_deleting(row)]:
            self.blocked = True
            return [Point("Nothing can be deleted yet.", obstacles, "bad")]
        workers = count(sum(row.workers for row in self.rows), "worker")
        return [Point(f"This returns {workers} to the budget. Finished actions keep the name.", tone="bad")]

    def run(self, values: dict[str, Any]) -> Answer:
        deleted = queue_types.delete(self.actor, self.rows)
        return f"Deleted {count(len(deleted), 'queue type')}: {report.listing(deleted)}."


class ExportQueueTypes(Verb):
    name, label, permission = "export", "Export", "export_queuetype"
    reach = Reach.IN_VIEW | Reach.SELECTED

    def run(self, values: dict[str, Any]) -> Answer:
        return exports.response(exports.queue_types(self.actor, self.rows), "queue-types")


class OpenMonitor(Verb):
    name, label, permission = "monitor", "Monitor", "view_action"

    def address(self, ids: str) -> str:
        return url(Monitor, queue_type=ids)

    def run(self, values: dict[str, Any]) -> Answer:
        return HttpResponseRedirect(self.address(",".join(str(row.pk) for row in self.rows)))


class OpenExecutions(OpenMonitor):
    name, label = "executions", "Executions"

    def address(self, ids: str) -> str:
        return url(Action, queue_type=ids, state="finished")


class OpenReport(OpenMonitor):
    name, label, permission = "report", "Report", "view_event"
    reach = Reach.ONE

    def address(self, ids: str) -> str:
        return url(Report, queue_type=ids)
