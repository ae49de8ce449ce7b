"""Stopping and resuming whole workflows and clients. Running actions finish; the rest are held."""

from sluiceway.operations import orders
from sluiceway.operations.access import Actor, Targets
from sluiceway.processes.models import Order
from sluiceway.queues.models import Client
from sluiceway.workflows.models import Workflow


def stop_workflows(actor: Actor, targets: Targets[Workflow]) -> Order:
    actor.require("stop_workflow")
    return orders.give(actor, Order.Verb.STOP_WORKFLOW, actor.ids(Workflow, targets))


def resume_workflows(actor: Actor, targets: Targets[Workflow]) -> Order:
    actor.require("stop_workflow")
    return orders.give(actor, Order.Verb.RESUME_WORKFLOW, actor.ids(Workflow, targets))


def stop_clients(actor: Actor, targets: Targets[Client]) -> Order:
    actor.require("stop_client")
    return orders.give(actor, Order.Verb.STOP_CLIENT, actor.ids(Client, targets))


def resume_clients(actor: Actor, targets: Targets[Client]) -> Order:
    actor.require("stop_client")
    return orders.give(actor, Order.Verb.RESUME_CLIENT, actor.ids(Client, targets))
