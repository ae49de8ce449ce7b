"""The verbs on processes. Each takes one, many or a queryset; the dispatcher judges their states."""

from typing import Any

from sluiceway.operations import checks, orders
from sluiceway.operations.access import Actor, Targets
from sluiceway.processes.models import Order, Process
from sluiceway.processes.outputs import outputs_of
from sluiceway.states import Priority


def outputs(actor: Actor, target: Process | int) -> dict[str, Any]:
    actor.require("view_process")
    process = actor.get(Process.objects.only("steps"), target)
    return outputs_of([process])[process.pk]


def cancel(actor: Actor, targets: Targets[Process]) -> Order:
    """End them for good, with their running actions and the children that they wait for."""
    return _order(actor, "cancel_process", Order.Verb.CANCEL, targets)


def stop(actor: Actor, targets: Targets[Process]) -> Order:
    """Let running actions finish, and start nothing further until `resume`."""
    return _order(actor, "stop_process", Order.Verb.STOP_PROCESS, targets)


def resume(actor: Actor, targets: Targets[Process]) -> Order:
    return _order(actor, "stop_process", Order.Verb.RESUME_PROCESS, targets)


def retry(actor: Actor, targets: Targets[Process], current_version: bool = False) -> Order:
    """Rerun what failed or was interrupted, and what follows it. `retries.preview` says what that is."""
    verb = Order.Verb.RETRY_CURRENT if current_version else Order.Verb.RETRY
    return _order(actor, "retry_process", verb, targets)


def prioritise(actor: Actor, targets: Targets[Process], priority: Priority | str) -> Order:
    level = checks.priority(priority)
    return _order(actor, "prioritise_process", Order.Verb.PRIORITISE, targets, priority=int(level))


def _order(
    actor: Actor, permission: str, verb: Order.Verb, targets: Targets[Process], **arguments: Any
) -> Order:
    actor.require(permission)
    return orders.give(actor, verb, actor.ids(Process, targets), **arguments)
