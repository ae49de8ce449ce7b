"""Chooses what each queue type's workers are offered next."""

from collections.abc import Iterator
from heapq import merge
from itertools import islice
from math import inf
from operator import attrgetter

from sluiceway.broker.messages import Gate, Job, Offer
from sluiceway.dispatcher import flights, lifecycle, reads
from sluiceway.dispatcher.line import Line
from sluiceway.dispatcher.memory import Memory
from sluiceway.dispatcher.records import Act
from sluiceway.policy.order import LAST_RANK, successor_rank
from sluiceway.policy.reasons import Reason
from sluiceway.policy.slots import Choice, Slots
from sluiceway.processes.models import Action
from sluiceway.states import ActionState, Entry, ExecutionPriority, Priority

MOST_READ = 2000  # Waiting actions, per line and tick.
MOST_TURNS = 20_000
_ERT = (Reason.WOULD_OVERRUN, Reason.FITS_NO_WINDOW)
_NO_GUARD = Offer.guard_of(max(Priority) + 1, LAST_RANK)
_order = attrgetter("order")


def fill_lines(memory: Memory) -> list[Gate]:
    memory.focus(None)
    gates = [_fill(memory, memory.lines[pk]) for pk in list(memory.dirty_lines) if pk in memory.lines]
    memory.dirty_lines.clear()
    if gates:
        memory.next_line = min(line.due for line in memory.lines.values())
    return gates


def rush(memory: Memory, act: Act) -> None:
    """Offer an action before its line, past any stop and limit."""
    line, act.urgent = memory.lines[act.queue_id], True
    act.estimate, act.started_at = memory.estimates.of(act.plan, act.step), memory.now
    reads.fill_inputs([act])
    line.rushed.append((act, _offer(memory, line, act)))
    memory.disturb_lines()


def _fill(memory: Memory, line: Line) -> Gate:
    limits = line.limits = line.rules.at(memory.now)
    if line.starts:
        line.forget_old_starts(memory.now)
    if line.disturbed or line.freed_keys:
        memory.writes.flush_changes()
        line.unpark()
    while True:
        choice, cut_short = _choose(memory, line)
        chosen = set(choice.offers)
        displaced = [act for act in line.offered.values() if act not in chosen and not act.urgent]
        # If a worker was quicker, the choice was made on a wrong count.
        if not displaced or not flights.withdraw(memory, displaced):
            break

    new = [act for act in choice.offers if act.state is not ActionState.READY]
    reads.fill_inputs(new)
    offers = [_offer(memory, line, act) for act in new]
    if line.rushed:
        offers += (offer for act, offer in line.rushed if memory.flights.get(act.id) is act)
        line.rushed = []
    for act, reason in choice.passed_over:
        _set_aside(memory, act, reason)
    line.stored = line.stored or any(act.state is ActionState.WAITING for act in line.fresh)
    line.fresh, line.page = [], len(new) + 4
    if len(line.ranks.given) > MOST_TURNS:
        line.ranks.given.clear()

    line.due = memory.now if cut_short else limits.until
    if choice.stopped_by is Reason.RATE_LIMIT and line.rules.rate:
        line.due = min(line.due, line.starts[0] + line.rules.rate[1] if line.starts else inf)
    low = max(0, len(line.offered) - limits.limit) // 2
    return Gate(line.rules.id, 0 if line.rules.stopped else limits.limit, limits.until, low, offers)


def _choose(memory: Memory, line: Line) -> tuple[Choice[Act], bool]:
    """The policy's choice, and whether it was made before enough of the line had been read."""
    running, known = list(line.running.values()), list(line.fresh)
    for act in line.offered.values():
        (running if act.urgent else known).append(act)
    for act in line.fresh:
        act.estimate = memory.estimates.of(act.plan, act.step)
    known.sort(key=_order)
    slots = Slots(line.rules, memory.now, running, line.starts, 0 if line.lockstep else memory.look_ahead)
    if not line.stored:
        return slots.choose(known), False

    most = MOST_READ + len(known) + slots.limit * (1 + memory.look_ahead)
    choice = slots.choose(islice(merge(known, _stored(memory, line, slots), key=_order), most))
    cut_short = len(choice.offers) + len(choice.passed_over) == most
    if choice.stopped_by is None and not cut_short:
        line.stored = any(reason in _ERT for _, reason in choice.passed_over)
    return choice, cut_short


def _stored(memory: Memory, line: Line, slots: Slots) -> Iterator[Act]:
    memory.writes.flush_changes()
    after, count = (-1, 0, 0), line.page
    overrunning: set[tuple[int, str]] = set()
    while True:
        page = reads.waiting(line.rules.id, after, count, overrunning)
        for act in page:
            act.estimate = memory.estimates.of(act.plan, act.step)
            if slots.ends is not None and slots.passes_over(act) in _ERT:
                overrunning.add((act.plan.version_id, act.step.name))
            yield act
        if len(page) < count:
            return
        after, count = page[-1].order, min(count * 4, 500)


def _offer(memory: Memory, line: Line, act: Act) -> Offer:
    act.state, act.ticket = ActionState.READY, act.ticket + 1
    line.offered[act.id] = memory.flights[act.id] = act
    memory.writes.action(act.id, state="ready", ticket=act.ticket)

    priority, rank, pk = act.order
    run = memory.known_run(act.process_id)
    in_child = run is None or run.lane.entry is Entry.CHILD
    guard, by = _NO_GUARD, line.rules.execution_priority
    if act.step.successors or in_child or act.step.max_parallel:
        # With one key for the whole workflow, what follows takes a turn after all that this key has now.
        same_key = by is ExecutionPriority.FAIR and act.plan.has_one_key and not in_child
        last = line.ranks.given.get((act.key, priority), rank) if same_key else rank
        guard = Offer.guard_of(priority, successor_rank(by, last, in_child))
    line.lockstep = (
        by is ExecutionPriority.OLDEST_PROCESS
        and act.index is None
        and bool(act.step.after or act.step.successors)
    )
    numbers = pk, act.ticket, act.attempt + 1, act.process_id, act.plan.client_id
    job = Job.pack(numbers, act.index, act.step.static_json, act.input or "{}")
    act.input = None
    return Offer(Offer.position_of(priority, rank, pk, act.urgent), guard, job)


def _set_aside(memory: Memory, act: Act, reason: Reason) -> None:
    if reason is Reason.KEY_LIMIT:
        memory.writes.action(act.id, parked=True)
    elif reason is Reason.FITS_NO_WINDOW and not memory.run(act.process_id).tallies[act.step.name].unfit:
        alike = Action.objects.filter(
            state=ActionState.WAITING,
            queue_type=act.queue_id,
            version=act.plan.version_id,
            transition=act.step.name,
        )
        others = alike.values_list("process", flat=True).distinct()[:MOST_READ]
        for run in map(memory.run, [act.process_id, *others]):
            lifecycle.flag_unfit(memory, run, act.step.name, True)
