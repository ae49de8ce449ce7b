"""The controls of a live queue: Start, Stop, Modify and Kill worker."""

from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from sluiceway.operations import orders, report
from sluiceway.operations.access import Actor, Targets
from sluiceway.processes.models import Action, Order
from sluiceway.queues.models import Engine, QueueType, Worker
from sluiceway.states import ActionState

# Seconds that a kill waits for the stop that goes with it.
STOP_BEFORE_KILL = 1


def start(actor: Actor, targets: Targets[QueueType]) -> Order:
    actor.require("start_queuetype")
    return orders.give(actor, Order.Verb.START_QUEUE, actor.ids(QueueType, targets))


def stop(actor: Actor, targets: Targets[QueueType]) -> Order:
    """Once the order is done, nothing more starts there. Running actions finish."""
    actor.require("stop_queuetype")
    return orders.give(actor, Order.Verb.STOP_QUEUE, actor.ids(QueueType, targets))


def modify(
    actor: Actor, target: QueueType | int, max_slots: int | None = None, priority: int | None = None
) -> Order:
    """Override max slots and priority until the next window boundary. With neither, clear the override."""
    actor.require("modify_queuetype")
    queue_type = actor.get(QueueType, target)
    values = {"max_slots": max_slots, "priority": priority}
    for name, value in values.items():
        try:
            field = next(field for field in QueueType._meta.concrete_fields if field.name == name)
            values[name] = None if value is None else field.clean(value, queue_type)
        except ValidationError as error:
            raise ValidationError({name: error.messages}) from None
    queue_type.check_exclusive(values["max_slots"])
    return orders.give(actor, Order.Verb.MODIFY_QUEUE, [queue_type.pk], **values)


@dataclass(frozen=True)
class KillPreview:
    queue_types: list[QueueType]  # The actor's own. The counts cover all that the kill would reach.
    workers: int
    running_actions: int
    stay_down: bool  # Workflows are disabled, so the workers will not come back by themselves.


def preview_kill(actor: Actor, targets: Targets[QueueType] | None = None) -> KillPreview:
    """What `kill` would end or, without targets, `kill_all`."""
    ids = _to_kill(actor, targets)
    return KillPreview(
        queue_types=list(actor.visible(QueueType).filter(pk__in=ids)),
        workers=_seats(ids).count(),
        running_actions=Action.objects.filter(state=ActionState.RUNNING, queue_type__in=ids).count(),
        stay_down=Engine.get().workflows_disabled,
    )


def kill(actor: Actor, targets: Targets[QueueType], stop: bool = False) -> Order:
    """Kill the workers of these queue types. Their running actions become interrupted."""
    return _kill(actor, _to_kill(actor, targets), stop, engine_wide=False)


def kill_all(actor: Actor, stop: bool = False) -> Order:
    """Kill the workers of every queue type of every client."""
    return _kill(actor, _to_kill(actor, None), stop, engine_wide=True)


def _to_kill(actor: Actor, targets: Targets[QueueType] | None) -> list[int]:
    if targets is None:
        actor.require("kill_all_workers")
        return list(QueueType.objects.values_list("pk", flat=True))
    actor.require("kill_queuetype")
    return actor.ids(QueueType, targets)


def _seats(queue_type_ids: list[int]) -> QuerySet[Worker]:
    seats = Worker.objects.filter(queue_type__in=queue_type_ids, host__isnull=False)
    return seats.exclude(status=Worker.Status.DOWN)


def _kill(actor: Actor, ids: list[int], stop: bool, engine_wide: bool) -> Order:
    if stop:
        # First, or the workers that replace the dead would take what waits.
        actor.require("stop_queuetype")
        stopping = orders.place(actor, Order.Verb.STOP_QUEUE, ids, {}, engine_wide)
        orders.await_outcome(stopping, STOP_BEFORE_KILL, accept_refusal=True)
    with transaction.atomic():
        Engine.announce_change()
        # The write comes first and holds the rows, so that none can go before the order names it.
        _seats(ids).update(status=Worker.Status.KILLED)
        seats = dict(_seats(ids).filter(status=Worker.Status.KILLED).values_list("pk", "queue_type"))
        order = orders.place(actor, Order.Verb.KILL_WORKERS, ids, {"workers": list(seats)}, engine_wide)
        for queue_type in QueueType.objects.filter(pk__in=ids):
            workers = report.count(list(seats.values()).count(queue_type.pk), "worker")
            message = f'Killed {workers} of queue type "{queue_type}".'
            about = {"client_id": queue_type.client_id, "queue_type": queue_type, "order": order}
            report.record(actor, order.verb, message, **about)
        if not seats:
            orders.finish(order, "No worker was running.")
    return orders.await_outcome(order)
