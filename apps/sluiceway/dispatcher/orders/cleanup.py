"""Cleanup Now: removes the queued and ready processes that never started an action."""

import logging
from collections.abc import Iterator

from sluiceway.dispatcher import flights, lifecycle
from sluiceway.dispatcher.memory import Memory
from sluiceway.dispatcher.orders.batch import Task
from sluiceway.lanes import Lane
from sluiceway.processes.models import Action, Process
from sluiceway.states import ActionState, Entry, Place, ProcessState

logger = logging.getLogger(__name__)

BATCH = 2000


def clean_up(task: Task) -> Iterator[None]:
    memory, order = task.memory, task.order

    def note(message: str) -> None:
        logger.info("Cleanup Now, ordered by %s: %s", order.ordered_by, message)
        task.report(order.client_id, message)

    memory.admission_paused.add(order.pk)
    note("Paused admission.")
    for state in (ProcessState.READY, ProcessState.QUEUED):  # Ready ones first: they are about to start.
        unstarted = Process.objects.filter(state=state, started_at=None, pk__lte=order.arguments["through"])
        if order.client_id is not None:
            unstarted = unstarted.filter(client=order.client_id)
        after, removed = 0, 0
        while True:
            memory.flush()
            ids = list(unstarted.filter(pk__gt=after).order_by("pk").values_list("pk", flat=True)[:BATCH])
            count = _remove(memory, ids) if ids else 0
            removed += count
            task.done(count)
            if len(ids) < BATCH:
                break
            after = ids[-1]
            yield
        note(f"Removed {removed:,} {state} {'process' if removed == 1 else 'processes'}.")
    memory.admission_paused.remove(order.pk)
    memory.admit = True
    note("Resumed admission.")
    task.sum_up("Removed", "process", "processes")


def _remove(memory: Memory, ids: list[int]) -> int:
    flights.withdraw(memory, flights.of_processes(memory, set(ids)))
    memory.flush()
    rows = list(
        Process.objects.filter(pk__in=ids, started_at=None).values_list("pk", "state", "lane", "place")
    )
    ids = [pk for pk, *_ in rows]
    gone = set(ids)
    memory.to_begin = [act for act in memory.to_begin if act.process_id not in gone]
    for pk, state, name, place in rows:
        lane = Lane.parse(name)
        if lane.entry is Entry.CHILD or memory.known_run(pk):
            run = memory.run(pk)
            run.tallies.clear()
            lifecycle.set_state(memory, run, ProcessState.REMOVED)
        elif state == ProcessState.READY:
            memory.admitted[lane] -= 1
            memory.placed -= place == Place.TAKEN
    Process.objects.filter(pk__in=ids).update(
        state=ProcessState.REMOVED,
        finished_at=memory.moment,
        place=Place.NONE,
        steps={},
        needs_attention=False,
        expanding=False,
    )
    if Action.objects.filter(process__in=ids, finished_at=None).update(
        state=ActionState.CANCELLED, finished_at=memory.moment, sleep="", wake_at=None
    ):
        memory.disturb_lines()
    return len(ids)
