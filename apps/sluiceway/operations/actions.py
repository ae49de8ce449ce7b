"""The verbs on actions. The dispatcher judges their states."""

from dataclasses import dataclass

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from sluiceway.errors import Conflict
from sluiceway.operations import checks, live, orders
from sluiceway.operations.access import Actor, Targets
from sluiceway.processes.models import Action, Order
from sluiceway.sql import chunks
from sluiceway.states import ActionState, Kind, Sleep

LONGEST_COMMENT = 2000


def retry(actor: Actor, targets: Targets[Action]) -> Order:
    actor.require("retry_process")
    return orders.give(actor, Order.Verb.RETRY_ACTION, actor.ids(Action, targets))


def skip(actor: Actor, targets: Targets[Action]) -> Order:
    """Go on as if they had succeeded, with no output. Only its own group may skip an approval."""
    actor.require("skip_action")
    ids = actor.ids(Action, targets)
    _require_membership(actor, _approval_groups(ids), "skip")
    return orders.give(actor, Order.Verb.SKIP, ids)


def run_now(actor: Actor, targets: Targets[Action]) -> Order:
    """Cut a delay short."""
    actor.require("run_now_action")
    return orders.give(actor, Order.Verb.RUN_NOW, actor.ids(Action, targets))


def approve(actor: Actor, targets: Targets[Action], comment: str = "") -> Order:
    return _decide(actor, Order.Verb.APPROVE, targets, comment)


def reject(actor: Actor, targets: Targets[Action], comment: str = "") -> Order:
    return _decide(actor, Order.Verb.REJECT, targets, comment)


def approvals(actor: Actor) -> QuerySet[Action]:
    """The approvals that wait for this actor's decision."""
    waiting = actor.visible(Action).filter(state=ActionState.SLEEPING, sleep=Sleep.APPROVAL)
    return waiting if actor.unrestricted else waiting.filter(awaited__in=actor.user.groups.values("name"))


def _decide(actor: Actor, verb: Order.Verb, targets: Targets[Action], comment: str) -> Order:
    """Membership of the approval's group stands in for a permission."""
    ids = actor.ids(Action, targets)
    if not (groups := _approval_groups(ids)):
        actor.require("view_action")
    _require_membership(actor, groups, verb.value)
    return orders.give(actor, verb, ids, comment=checks.text(comment, "comment", LONGEST_COMMENT, blank=True))


def _approval_groups(ids: list[int]) -> set[str]:
    """From the input, since an approval that a stop holds has a group and does not await it yet."""
    rows = Action.objects.filter(kind=Kind.APPROVAL).values_list("input", flat=True)
    return {(asked or {}).get("group", "") for chunk in chunks(ids) for asked in rows.filter(pk__in=chunk)}


def _require_membership(actor: Actor, groups: set[str], verb: str) -> None:
    if not actor.unrestricted and (foreign := groups - {group.name for group in actor.user.groups.all()}):
        who = f'a member of the group "{min(foreign)}"' if min(foreign) else "a superuser"
        raise PermissionDenied(f"Only {who} may {verb} this approval. Ask one.")


@dataclass(frozen=True)
class IgnorePreview:
    action: Action
    breaks_lock: bool
    message: str


def preview_ignore_queue(actor: Actor, target: Action | int) -> IgnorePreview:
    """What Ignore queue would pass over. An exclusive queue type refuses it."""
    actor.require("ignore_queue")
    action = actor.get(Action.objects.select_related("queue_type").defer("input", "output"), target)
    queue_type = action.queue_type
    if queue_type.exclusive:
        raise Conflict(
            f'Queue type "{queue_type}" is exclusive, so action {action.pk} cannot ignore it. '
            "Raise its process's priority, or start the queue if it is stopped."
        )
    state = live.states([queue_type])[queue_type.pk]
    breaks_lock = state.limit == 1 or (state.limit == 0 and state.used_slots > 0)
    message = (
        f'Action {action.pk} ({action}) starts now, past any stop of queue type "{queue_type}" and past its '
        f"limit of {state.limit}, of which {state.used_slots} is in use."
    )
    if breaks_lock:
        message += " This breaks a lock: two of the queue type's actions may run at once."
    return IgnorePreview(action, breaks_lock, message)


def ignore_queue(actor: Actor, target: Action | int) -> Order:
    """Start one waiting action now, past a stop and past the limit."""
    return orders.give(actor, Order.Verb.IGNORE_QUEUE, [preview_ignore_queue(actor, target).action.pk])
