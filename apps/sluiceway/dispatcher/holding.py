"""Moves executable actions between `waiting` and `held` when a stop begins or ends."""

from django.db.models import Q

from sluiceway.dispatcher import flights
from sluiceway.dispatcher.memory import Memory
from sluiceway.lanes import Lane
from sluiceway.policy.holds import hold
from sluiceway.processes.models import Action
from sluiceway.states import SLEEPING_KINDS, ActionState, ProcessState, Sleep

_ALIKE = ("state", "kind", "queue_type", "process__lane", "process__state", "process__stopped")


def apply(memory: Memory, scope: Q) -> None:
    """Withdraw every offer that a stop now forbids, then bring the actions in `scope` up to date."""
    offered = [act for act in memory.flights.values() if act.state is ActionState.READY and not act.urgent]
    memory.load_runs({act.process_id for act in offered})
    runs = {act: memory.run(act.process_id) for act in offered}
    flights.withdraw(
        memory, [a for a, r in runs.items() if hold(memory.settings, r.lane, r.state, r.stopped, a.queue_id)]
    )
    memory.flush()

    executable = Action.objects.filter(scope, state__in=[ActionState.WAITING, ActionState.HELD])
    for group in executable.values_list(*_ALIKE).distinct():
        state, kind, queue_id, lane, process_state, stopped = group
        alike = executable.filter(**dict(zip(_ALIKE, group, strict=True)))
        sleeps = kind in SLEEPING_KINDS
        if hold(memory.settings, Lane.parse(lane), process_state, stopped, 0 if sleeps else queue_id):
            if state == ActionState.WAITING:
                alike.update(state=ActionState.HELD)
        elif state == ActionState.HELD and process_state != ProcessState.QUEUED:
            if sleeps or queue_id not in memory.lines:
                enter_again(memory, Q(pk__in=alike))
            else:
                alike.update(state=ActionState.WAITING)
    memory.disturb_lines()
    memory.admit = True


def enter_again(memory: Memory, scope: Q) -> None:
    """Have these actions woken, a batch per tick, as if they had just become executable."""
    if Action.objects.filter(scope).update(
        state=ActionState.SLEEPING, sleep=Sleep.PLACE, wake_at=memory.moment
    ):
        memory.next_wake = memory.now
