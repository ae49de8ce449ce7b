"""Carries out the operators' orders, a batch per tick, and writes down what came of them."""

from collections.abc import Iterator

from sluiceway.dispatcher import sleepers
from sluiceway.dispatcher.memory import Memory
from sluiceway.dispatcher.orders import actions, cleanup, processes, queues, stops
from sluiceway.dispatcher.orders.batch import Handler, Task
from sluiceway.processes.models import Order

AT_ONCE = 100

_HANDLERS: dict[str, Handler] = {
    **queues.HANDLERS,
    **stops.HANDLERS,
    **processes.HANDLERS,
    **actions.HANDLERS,
    Order.Verb.CLEANUP: cleanup.clean_up,
}


def carry_out(memory: Memory) -> bool:
    """Take each pending order one batch further. True if any has more to do."""
    pending = Order.objects.filter(state=Order.State.PENDING).exclude(verb=Order.Verb.KILL_WORKERS)
    ids = list(pending.order_by("pk").values_list("pk", flat=True)[:AT_ONCE])
    for pk in ids:
        memory.focus((Order, pk))
        if pk not in memory.orders:
            memory.orders[pk] = _batches(Task(memory, Order.objects.get(pk=pk)))
        if next(memory.orders[pk], memory) is memory:
            del memory.orders[pk]
        sleepers.begin_all(memory)  # The next order must find a wait begun, if it is to end it.
    memory.focus(None)
    return bool(memory.orders) or len(ids) == AT_ONCE


def _batches(task: Task) -> Iterator[None]:
    for _ in _HANDLERS[task.order.verb](task):
        task.save()
        yield
    task.finish()
