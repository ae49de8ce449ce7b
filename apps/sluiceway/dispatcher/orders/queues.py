"""Start queue, Stop queue and Modify."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from math import inf

from django.db.models import Q

from sluiceway.dispatcher import flights, holding, reloading
from sluiceway.dispatcher.line import Line
from sluiceway.dispatcher.orders.batch import Handler, Task
from sluiceway.processes.models import Order
from sluiceway.queues.models import QueueType


def _lines(task: Task) -> list[Line]:
    lines = []
    for pk in task.order.targets:
        if line := task.memory.lines.get(pk):
            lines.append(line)
            task.done()
        else:
            task.refuse(f"Queue type {pk} has been deleted.")
    return lines


def _set_stopped(stopped: bool, task: Task) -> Iterator[None]:
    memory, did = task.memory, "Stopped" if stopped else "Started"
    changed = [line for line in _lines(task) if line.rules.stopped != stopped]
    for line in changed:
        flights.withdraw(memory, list(line.offered.values()))
        task.report(line.rules.client_id, f'{did} queue "{line.rules.name}".', queue_type_id=line.rules.id)
    if ids := [line.rules.id for line in changed]:
        QueueType.objects.filter(pk__in=ids).update(stopped=stopped)
        reloading.reload(memory)
        holding.apply(memory, Q(process__queue_type__in=ids))
    task.sum_up(did, "queue", "queues")
    yield from ()


def _modify(task: Task) -> Iterator[None]:
    max_slots, priority = task.order.arguments.get("max_slots"), task.order.arguments.get("priority")
    given = {"max. slots": max_slots, "priority": priority}
    values = " and ".join(f"{name} {value}" for name, value in given.items() if value is not None)
    for line in _lines(task):
        rules = line.rules
        boundary = replace(rules, modified_max_slots=None, modified_priority=None).at(task.memory.now).until
        until = datetime.fromtimestamp(boundary, UTC) if values and boundary < inf else None
        QueueType.objects.filter(pk=rules.id).update(
            modified_max_slots=max_slots, modified_priority=priority, modified_until=until
        )
        end = f"{until.astimezone(rules.zone):%Y-%m-%d %H:%M %Z}" if until else "it is cleared"
        task.summary = (
            f'Queue "{rules.name}" has {values} until {end}.'
            if values
            else f'Queue "{rules.name}" is back on its own max. slots and priority.'
        )
        task.report(rules.client_id, task.summary, queue_type_id=rules.id)
    reloading.reload(task.memory)
    yield from ()


HANDLERS: dict[str, Handler] = {
    Order.Verb.START_QUEUE: partial(_set_stopped, False),
    Order.Verb.STOP_QUEUE: partial(_set_stopped, True),
    Order.Verb.MODIFY_QUEUE: _modify,
}
