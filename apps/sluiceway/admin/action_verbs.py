"""The verbs on actions."""

from typing import Any

from django import forms
from django.db.models import Count
from django.http import HttpRequest

from sluiceway.admin.process_verbs import consequences, tallied
from sluiceway.admin.scope import actor_of, actor_or_none, groups_of
from sluiceway.admin.verbs import Answer, Point, Reach, Verb
from sluiceway.operations import actions, exports, retries
from sluiceway.processes.models import Action, Process
from sluiceway.states import RETRYABLE_ACTION, TIMED_SLEEP, ActionState, Sleep


class Retry(Verb):
    name, label, permission = "retry", "Retry", "retry_process"
    asks = primary = True

    @staticmethod
    def applies(row: Action) -> bool:
        return row.state in RETRYABLE_ACTION and not row.superseded

    def explain(self) -> list[Point]:
        broken = self.rows.filter(state__in=RETRYABLE_ACTION, superseded=0).order_by().prefetch_related(None)
        if not (reruns := dict(broken.values_list("transition").annotate(Count("pk")))):
            return [Point("Only a failed or an interrupted action runs again, and none of these is one.")]
        preview = retries.preview(self.actor, Process.objects.filter(pk__in=broken.values("process")))
        return [Point("These run again:", tallied(reruns, "action")), *consequences(preview)]

    def run(self, values: dict[str, Any]) -> Answer:
        return actions.retry(self.actor, self.rows)


class Skip(Verb):
    name, label, permission = "skip", "Skip", "skip_action"
    asks = danger = True

    @staticmethod
    def applies(row: Action) -> bool:
        open_states = (*RETRYABLE_ACTION, ActionState.WAITING, ActionState.HELD, ActionState.SLEEPING)
        return row.state in open_states and not row.superseded

    def explain(self) -> list[Point]:
        text = "A skipped action never runs. Its process goes on as if it had succeeded, with no output."
        return [Point(text, tone="bad")]

    def run(self, values: dict[str, Any]) -> Answer:
        return actions.skip(self.actor, self.rows)


class RunNow(Verb):
    name, label, permission = "run_now", "Run now", "run_now_action"

    @staticmethod
    def applies(row: Action) -> bool:
        return row.state == ActionState.SLEEPING and row.sleep in TIMED_SLEEP

    def run(self, values: dict[str, Any]) -> Answer:
        return actions.run_now(self.actor, self.rows)


class IgnoreQueue(Verb):
    name, label, permission = "ignore_queue", "Ignore queue", "ignore_queue"
    reach, asks, danger = Reach.ONE, True, True

    @staticmethod
    def applies(row: Action) -> bool:
        return row.state in (ActionState.WAITING, ActionState.HELD, ActionState.READY)

    def explain(self) -> list[Point]:
        preview = actions.preview_ignore_queue(self.actor, self.row)
        return [Point(preview.message, tone="bad" if preview.breaks_lock else "wait")]

    def run(self, values: dict[str, Any]) -> Answer:
        return actions.ignore_queue(self.actor, self.row)


class Approve(Verb):
    name, label, permission = "approve", "Approve", "view_action"
    asks = primary = True

    @classmethod
    def allowed(cls, request: HttpRequest) -> bool:
        """Membership of the approval's group stands in for a permission. The operation checks which group."""
        actor = actor_or_none(request)
        return bool(actor and not actor.oversees and (actor.unrestricted or groups_of(request)))

    @classmethod
    def offered(cls, request: HttpRequest, row: Action) -> bool:
        return cls.allowed_for(request, row.awaited) and cls.applies(row)

    @classmethod
    def allowed_for(cls, request: HttpRequest, group: str) -> bool:
        return cls.allowed(request) and (actor_of(request).unrestricted or group in groups_of(request))

    @staticmethod
    def applies(row: Action) -> bool:
        return row.state == ActionState.SLEEPING and row.sleep == Sleep.APPROVAL

    def explain(self) -> list[Point]:
        inputs = self.rows.filter(sleep=Sleep.APPROVAL).prefetch_related(None).values_list("input", flat=True)
        return [Point(str(given.get("message", "")), tone="busy") for given in inputs[:12] if given]

    def fields(self) -> dict[str, forms.Field]:
        return {"comment": forms.CharField(required=False, widget=forms.Textarea({"rows": 3, "cols": 60}))}

    def run(self, values: dict[str, Any]) -> Answer:
        return actions.approve(self.actor, self.rows, **values)


class Reject(Approve):
    name, label = "reject", "Reject"
    danger, primary = True, False

    def explain(self) -> list[Point]:
        return [*super().explain(), Point("A rejection fails the action.")]

    def run(self, values: dict[str, Any]) -> Answer:
        return actions.reject(self.actor, self.rows, **values)


class ExportActions(Verb):
    name, label, permission = "export", "Export", "export_process"
    reach = Reach.IN_VIEW | Reach.SELECTED

    def run(self, values: dict[str, Any]) -> Answer:
        return exports.response(exports.actions(self.actor, self.rows), "actions")
