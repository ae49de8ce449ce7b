"""Moves a process that has waited long enough up one priority."""

from datetime import timedelta
from math import inf

from django.db.models import Q

from sluiceway.dispatcher import families
from sluiceway.dispatcher.memory import Memory
from sluiceway.policy.admission import promoted
from sluiceway.processes.models import Action, Process
from sluiceway.states import ActionState, Priority, ProcessState

PER_TICK = 1000
LONGEST_PAUSE = 30


def promote(memory: Memory) -> None:
    """It has waited if it is queued, or has an action without a slot, since its last change of priority."""
    period = memory.settings.promote_after
    if period is None:
        memory.next_ageing = inf
        return
    memory.flush()
    since = memory.moment - timedelta(seconds=min(period, memory.now))
    old = Process.objects.filter(
        Q(promoted_at=None) | Q(promoted_at__lte=since), created_at__lte=since, priority__gt=Priority.HIGH
    )
    waiting = Action.objects.filter(
        state__in=[ActionState.WAITING, ActionState.READY],
        priority__gt=Priority.HIGH,
        executable_at__lte=since,
    )
    ids = [
        pk
        for kind in (old.filter(state=ProcessState.QUEUED), old.filter(pk__in=waiting.values("process")))
        for pk in kind.order_by("pk").values_list("pk", flat=True)[:PER_TICK]
    ]
    memory.load_runs(ids)
    runs = list(map(memory.run, ids))
    for priority in sorted({run.priority for run in runs}):
        families.set_priority(memory, [run for run in runs if run.priority == priority], promoted(priority))
    memory.next_ageing = memory.now + (0 if len(ids) >= PER_TICK else min(period / 10, LONGEST_PAUSE))
