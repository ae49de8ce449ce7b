"""Stopping and resuming workflows and clients."""

from collections.abc import Iterator
from functools import partial

from django.db.models import Q

from sluiceway.dispatcher import holding, reloading
from sluiceway.dispatcher.orders.batch import Handler, Task
from sluiceway.processes.models import Order
from sluiceway.queues.models import Client
from sluiceway.workflows.models import Workflow


def _workflows(stopped: bool, task: Task) -> Iterator[None]:
    did = "Stopped" if stopped else "Resumed"
    workflows = Workflow.objects.filter(pk__in=task.order.targets)
    for workflow in workflows.exclude(stopped=stopped):
        task.report(workflow.client_id, f'{did} workflow "{workflow.name}".', workflow=workflow)
    task.done(workflows.update(stopped=stopped))
    reloading.reload(task.memory)
    holding.apply(task.memory, Q(process__workflow__in=task.order.targets))
    task.sum_up(did, "workflow", "workflows")
    yield from ()


def _clients(stopped: bool, task: Task) -> Iterator[None]:
    did = "Stopped" if stopped else "Resumed"
    clients = Client.objects.filter(pk__in=task.order.targets)
    for client in clients.exclude(stopped=stopped):
        task.report(client.pk, f"{did} client {client}.")
    task.done(clients.update(stopped=stopped))
    reloading.reload(task.memory)
    holding.apply(task.memory, Q(client__in=task.order.targets))
    task.sum_up(did, "client", "clients")
    yield from ()


HANDLERS: dict[str, Handler] = {
    Order.Verb.STOP_WORKFLOW: partial(_workflows, True),
    Order.Verb.RESUME_WORKFLOW: partial(_workflows, False),
    Order.Verb.STOP_CLIENT: partial(_clients, True),
    Order.Verb.RESUME_CLIENT: partial(_clients, False),
}
