"""Closes Kill worker orders. The supervisors carry them out, so that they work without a dispatcher."""

from django.utils import timezone

from sluiceway.processes.models import Order
from sluiceway.queues.models import Worker


def finish_kill_orders() -> None:
    for order in Order.objects.filter(state=Order.State.PENDING, verb=Order.Verb.KILL_WORKERS):
        seats = Worker.objects.filter(pk__in=order.arguments["workers"])
        if seats.filter(status=Worker.Status.KILLED).exists():
            continue
        count = len(order.arguments["workers"])
        return_of = (
            "while workflows are disabled they stay down" if seats.exists() else "new ones take their place"
        )
        Order.objects.filter(pk=order.pk).update(
            state=Order.State.DONE,
            done=count,
            finished_at=timezone.now(),
            outcome=f"Killed {count} {'worker' if count == 1 else 'workers'}; {return_of}. "
            "What they were running is interrupted.",
        )
