"""A process's changes of state, and its place under the process limit."""

import orjson

from sluiceway.dispatcher.memory import Memory
from sluiceway.dispatcher.records import Run
from sluiceway.policy import graph
from sluiceway.policy.admission import needs_place
from sluiceway.processes.tally import pack
from sluiceway.states import ADMITTED, ENDED_PROCESS, LIVE_PROCESS, Entry, Place, ProcessState, StepState


def set_state(memory: Memory, run: Run, state: ProcessState) -> None:
    was_admitted, admitted = run.state in ADMITTED, state in ADMITTED
    run.state = state
    memory.touched[run.id] = run
    if admitted:
        memory.writes.process(run.id, state=state.value)
        memory.admitted[run.lane] += not was_admitted
        return
    memory.writes.process(
        run.id, state=state.value, finished_at=None if state in LIVE_PROCESS else memory.stamp
    )
    if was_admitted:
        memory.admitted[run.lane] -= 1
        set_place(memory, run, Place.NONE)
    memory.admit |= memory.admission_blocked or state is ProcessState.QUEUED
    if run.lane.entry is Entry.CHILD and state not in (ProcessState.QUEUED, ProcessState.INTERRUPTED):
        memory.ended_children.append(run)


def mark_started(memory: Memory, run: Run, stamp: str) -> None:
    run.started = True
    if run.state is ProcessState.READY:
        run.state = ProcessState.RUNNING
    memory.writes.process(run.id, state=run.state.value, started_at=stamp)


def set_place(memory: Memory, run: Run, place: Place) -> None:
    if place is not run.place:
        memory.placed += (place is Place.TAKEN) - (run.place is Place.TAKEN)
        run.place = place
        memory.writes.process(run.id, place=place.value)


def claim_place(memory: Memory, run: Run) -> bool:
    """Give a process that has slept its place back, or put it first in line for one."""
    if not needs_place(run.lane.entry, run.priority):
        return True
    limit = memory.settings.process_limit
    if limit is None or (memory.placed < limit and not memory.returning):
        set_place(memory, run, Place.TAKEN)
        return True
    set_place(memory, run, Place.WANTED)
    memory.returning = memory.admit = True
    return False


def flag_unfit(memory: Memory, run: Run, name: str, unfit: bool) -> None:
    run.tallies[name].unfit = unfit
    memory.touched[run.id] = run


def review(memory: Memory, run: Run) -> None:
    """Draw the conclusions from a process's tallies, and write them down."""
    states, busy, expanding, attention = set(), False, False, False
    for name, tally in run.tallies.items():
        states.add(tally.state)
        if tally.state is StepState.ACTIVE:
            step = run.plan.steps[name]
            unmade = tally.made < tally.total
            expanding |= unmade or tally.deferred > 0
            begun = tally.live - tally.deferred
            has_room = not step.max_parallel or begun < step.max_parallel
            busy |= begun > tally.idle or (has_room and (unmade or tally.deferred > 0))
            attention |= tally.unfit or tally.interrupted > 0 or tally.failed > step.tolerate
    if run.state in ADMITTED:
        if end := graph.process_end(states):
            set_state(memory, run, end)
        elif not busy and run.place is not Place.NONE:
            set_place(memory, run, Place.NONE)
            memory.admit |= memory.admission_blocked
    attention = run.state not in ENDED_PROCESS and (
        attention or StepState.FAILED in states or StepState.INTERRUPTED in states
    )
    if attention != run.needs_attention or expanding != run.expanding:
        if run.needs_attention and not attention:
            memory.relieved.add(run.id)
        memory.change(run, needs_attention=attention, expanding=expanding)
    memory.writes.process(run.id, steps=orjson.dumps(pack(run.tallies)).decode())
