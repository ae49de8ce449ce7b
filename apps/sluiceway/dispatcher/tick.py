"""One tick: everything that is due, in one transaction. The caller commits, then publishes the gates."""

from math import inf

from django.db.models import Q

from sluiceway.broker.messages import Gate, Snapshot
from sluiceway.dispatcher import (
    admitting,
    ageing,
    children,
    flights,
    flow,
    holding,
    lifecycle,
    offering,
    orders,
    reads,
    reloading,
    schedules,
    sleepers,
)
from sluiceway.dispatcher.alerts import incidents
from sluiceway.dispatcher.memory import Memory
from sluiceway.processes.models import RecentStart

CHORES_EVERY = 2.0


def next_due(memory: Memory) -> float:
    """When a tick is needed even if no report comes and no bell rings."""
    if memory.again or memory.admit or memory.expanding or memory.dirty_lines:
        return memory.now
    return min(memory.next_wake, memory.next_schedule, memory.next_line, memory.next_ageing)


def tick(memory: Memory, snapshot: Snapshot, check_inbox: bool, offer: bool = True) -> list[Gate]:
    memory.set_clock(max(memory.now, snapshot.now))
    now, has_orders, has_signals = memory.now, False, False
    if now >= memory.next_line:
        reloading.follow_the_clock(memory)
    if check_inbox or memory.again:
        revision, has_orders, has_signals = reads.inbox()
        if revision != memory.settings.revision:
            flights.note_starts(memory, snapshot)
            reloading.reload(memory)
        memory.admit = True
    if "seats" in snapshot.bell:
        memory.dirty_lines.update(memory.lines)

    flights.record(memory, snapshot)
    memory.again = False
    if has_orders or has_signals:
        _draw_conclusions(memory)
        memory.again |= has_signals and sleepers.deliver_signals(memory)
        memory.again |= has_orders and orders.carry_out(memory)
    if now >= memory.next_wake:
        sleepers.wake_due(memory)
    if now >= memory.next_schedule:
        memory.focus(None)
        memory.admit |= schedules.fire_due(now)
        memory.next_schedule = schedules.next_due() or inf
    if now >= memory.next_ageing:
        ageing.promote(memory)
    _draw_conclusions(memory)
    if memory.admit:
        admitting.admit(memory)
        _draw_conclusions(memory)
    if memory.expanding:
        flow.expand_loops(memory)
        _draw_conclusions(memory)

    gates = offering.fill_lines(memory) if offer else []
    _draw_conclusions(memory)
    memory.focus(None)
    memory.flush()
    if now >= memory.next_chores or not offer:
        _do_chores(memory)
    memory.trim()
    return gates


def _draw_conclusions(memory: Memory) -> None:
    """Until nothing is left that only this tick's memory knows of."""
    while memory.to_begin or memory.to_hold or memory.touched or memory.ended_children:
        if memory.to_begin:
            sleepers.begin_all(memory)
        elif memory.to_hold:
            process_ids, memory.to_hold = memory.to_hold, set()
            holding.apply(memory, Q(process__in=process_ids))
        elif memory.touched:
            touched, memory.touched = memory.touched, {}
            for pk in touched:
                lifecycle.review(memory, memory.run(pk))
                memory.touched.pop(pk, None)
        else:
            children.answer_parents(memory)


def _do_chores(memory: Memory) -> None:
    memory.next_chores = memory.now + CHORES_EVERY
    memory.estimates.save(set(memory.settings.workflows))
    memory.traffic.save(memory.now)
    if memory.relieved:
        incidents.close_attention(memory.relieved)
        memory.relieved = set()
    memory.admitted = +memory.admitted
    for pk, line in memory.lines.items():
        if line.rules.rate and line.starts:
            RecentStart.objects.filter(queue_type=pk, at__lt=memory.now - line.rules.rate[1]).delete()
