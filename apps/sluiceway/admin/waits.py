"""Why a row waits, as a column of its list and a note on its page, with the verb that would release it."""

from typing import Any

from django.db.models import Model
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.http import urlencode

from sluiceway.admin.display import url
from sluiceway.admin.listing import ListAdmin
from sluiceway.admin.scope import may
from sluiceway.admin.verbs import Button
from sluiceway.dispatcher.health import Outage
from sluiceway.operations.why import wait as why
from sluiceway.processes.models import Action, Process
from sluiceway.queues.models import Client, Engine, QueueType
from sluiceway.states import Sleep
from sluiceway.workflows.models import Workflow

# Whose page has each verb, under which name, and what its button says away from that page.
RELEASES: dict[why.Verb, tuple[type[Model], str, str]] = {
    why.Verb.RESUME_PROCESS: (Process, "resume", "Resume process"),
    why.Verb.RETRY: (Process, "retry", "Retry process"),
    why.Verb.PRIORITISE: (Process, "prioritise", "Change priority"),
    why.Verb.SIGNAL: (Process, "signal", "Send signal"),
    why.Verb.RESUME_WORKFLOW: (Workflow, "resume", "Resume workflow"),
    why.Verb.RESUME_CLIENT: (Client, "resume_client", "Resume client"),
    why.Verb.ENABLE_WORKFLOWS: (Engine, "enable_workflows", "Enable workflows"),
    why.Verb.START_QUEUE: (QueueType, "start_queue", "Start queue"),
    why.Verb.MODIFY_QUEUE: (QueueType, "modify", "Modify"),
    why.Verb.RESIZE: (QueueType, "resize", "Resize"),
    why.Verb.IGNORE_QUEUE: (Action, "ignore_queue", "Ignore queue"),
    why.Verb.RUN_NOW: (Action, "run_now", "Run now"),
    why.Verb.APPROVE: (Action, "approve", "Approve"),
}


class Waits:
    """Gives each row its `wait`, and as `release` the button that would end it, if this user may press it."""

    def __init__(self, admin: ListAdmin, request: HttpRequest) -> None:
        self.site, self.request = admin.admin_site, request
        self._verbs: dict[tuple[why.Verb, str], Any] = {}

    def attach(self, rows: list[Any], waits: dict[int, why.Wait]) -> None:
        for row in rows:
            row.wait = wait = waits.get(row.pk)
            row.release = wait and wait.release and self._button(wait.release)

    def _button(self, release: why.Release) -> Button | None:
        model, name, label = RELEASES[release.verb]
        if (release.verb, release.name) not in self._verbs:
            self._verbs[release.verb, release.name] = self._verb_if_allowed(model, name, release)
        if (verb := self._verbs[release.verb, release.name]) is None:
            return None
        target = [] if release.target is None else [release.target]
        address = f"{url(model, name, *target)}?{urlencode({'next': self.request.get_full_path()})}"
        return Button(label, address, posts=not verb.asks)

    def _verb_if_allowed(self, model: type[Model], name: str, release: why.Release) -> Any:
        page: Any = self.site.get_model_admin(model)
        verb = next(verb for verb in page.verbs if verb.name == name)
        if not (page.may_open(self.request) and verb.allowed(self.request)):
            return None
        if release.verb is why.Verb.APPROVE and not verb.allowed_for(self.request, release.name):
            return None
        return verb


def cell(row: Any) -> str:
    if row.wait is None:
        return ""
    button = render_to_string("sluiceway/buttons.html", {"buttons": [row.release]}) if row.release else ""
    return format_html('<div class="sw-reason">{} {}</div>', row.wait.message, button)


def note(request: HttpRequest, row: Any) -> dict[str, Any]:
    """The context of `wait.html`."""
    wait: why.Wait | None = row.wait
    if wait is None:
        return {}
    linked = may(request, "view_action")

    def address(holder: why.Holder) -> str:
        if holder.action and linked:
            return url(Action, "change", holder.action)
        return url(Process, "change", holder.process)

    resting = isinstance(wait.code, Sleep) and not wait.by_hand
    return {
        "wait": wait,
        "wait_tone": "bad" if isinstance(wait.code, Outage) else "rest" if resting else "wait",
        "wait_holders": [] if wait.code is Sleep.CHILD else [(h.name, address(h)) for h in wait.holders],
        "wait_buttons": [row.release] if row.release else [],
    }
