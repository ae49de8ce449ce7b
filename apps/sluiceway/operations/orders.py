"""Asking the engine for something, and waiting a moment for its answer."""

import time
from typing import Any

from django.db import connection
from django.utils import timezone

from sluiceway.broker import bell
from sluiceway.conf import options
from sluiceway.errors import Conflict
from sluiceway.operations.access import Actor
from sluiceway.processes.models import Order

# Seconds after which a caller stops waiting if no dispatcher shows a pulse.
PATIENCE_WITHOUT_PULSE = 0.5
ANSWER = ["state", "done", "refused", "outcome", "finished_at"]


def give(actor: Actor, verb: Order.Verb, targets: list[int], **arguments: Any) -> Order:
    """Place an order and wait for it. The caller has checked the permission and the targets' client."""
    return await_outcome(place(actor, verb, targets, arguments))


def place(
    actor: Actor, verb: Order.Verb, targets: list[int], arguments: dict[str, Any], engine_wide: bool = False
) -> Order:
    order = Order.objects.create(
        client_id=None if engine_wide else actor.client_id,
        verb=verb,
        targets=targets,
        arguments=arguments,
        ordered_by=actor.name,
        **({} if targets or verb == Order.Verb.CLEANUP else _done("Nothing was selected.")),
    )
    bell.ring_on_commit()
    return order


def finish(order: Order, outcome: str) -> None:
    """Close an order that leaves the engine nothing to do."""
    Order.objects.filter(pk=order.pk).update(**_done(outcome))
    order.refresh_from_db(fields=ANSWER)


def _done(outcome: str) -> dict[str, Any]:
    return {"state": Order.State.DONE, "outcome": outcome, "finished_at": timezone.now()}


def await_outcome(order: Order, seconds: float | None = None, accept_refusal: bool = False) -> Order:
    """Return the order once it is done, or still pending when the time is up. A refusal raises `Conflict`.

    Inside a transaction it returns at once, since nobody else can see the order before the commit.
    """
    began = time.monotonic()
    allowed = options().order_wait if seconds is None else seconds
    while order.state == Order.State.PENDING and not connection.in_atomic_block:
        waited = time.monotonic() - began
        if waited >= allowed or (waited >= PATIENCE_WITHOUT_PULSE and _nobody_listens(order)):
            break
        time.sleep(min(0.002 + waited / 10, 0.1))
        order.refresh_from_db(fields=ANSWER)
    if order.state == Order.State.REFUSED and not accept_refusal:
        raise Conflict(order.outcome)
    return order


def _nobody_listens(order: Order) -> bool:
    return order.verb != Order.Verb.KILL_WORKERS and not bell.dispatcher_pulse()


def describe(order: Order) -> str:
    """What came of an order or, while it is pending, why: a sentence or two for whoever gave it."""
    if order.state != Order.State.PENDING:
        return order.outcome
    return f"{order} is pending: {_why_pending(order)}."


def _why_pending(order: Order) -> str:
    if connection.in_atomic_block:
        return "it will be carried out once the present transaction commits"
    if order.verb == Order.Verb.KILL_WORKERS:
        return "a host has not yet confirmed that its workers are dead"
    if not bell.redis_answers():
        return "Redis does not answer. It will be carried out when Redis is back"
    if not bell.dispatcher_pulse():
        return "no dispatcher is running. It will be carried out when one starts"
    if so_far := order.done + order.refused:
        return f"the dispatcher has dealt with {so_far:,} so far, and goes on"
    return "the dispatcher has not come to it yet"
