"""Admits queued processes, after giving back the places of those that have slept."""

from collections.abc import Iterator

from django.db.models import Q

from sluiceway.dispatcher import flow, holding, lifecycle, reads
from sluiceway.dispatcher.memory import Memory
from sluiceway.dispatcher.records import Run
from sluiceway.policy.admission import Admission, Queued, needs_place
from sluiceway.processes.models import Process
from sluiceway.states import Place, ProcessState, Sleep

PER_TICK = 500


def admit(memory: Memory) -> None:
    memory.admit = False
    if memory.admission_paused:
        return
    memory.focus(None)
    memory.writes.flush_processes()
    if memory.returning:
        _give_places_back(memory)
        if memory.admit:
            return

    settings = memory.settings
    heads = reads.lane_heads(settings.revision)
    admission = Admission(settings, memory.now, memory.placed, memory.admitted if heads else {})
    lanes = {reads.lane_of(pk, name): _lane(memory, name, (priority, pk)) for name, priority, pk in heads}
    chosen = admission.choose(lanes, PER_TICK)
    memory.admit, memory.admission_blocked = admission.cut_short, admission.refused or memory.returning

    memory.begin_phase()
    memory.load_runs(chosen)
    retried = []
    for run in map(memory.run, chosen):
        if run.tallies:
            retried.append(run.id)
        _admit(memory, run)
        if memory.out_of_time():
            memory.admit = True
            break
    if retried:
        memory.to_hold.update(retried)
        wake_for_place(memory, retried)


def _lane(memory: Memory, name: str, head: Queued) -> Iterator[Queued]:
    yield head
    count = 16
    while True:
        page = reads.queued(name, head, count, memory.settings.revision)
        yield from page
        if len(page) < count:
            return
        head, count = page[-1], PER_TICK


def _admit(memory: Memory, run: Run) -> None:
    lifecycle.set_state(memory, run, ProcessState.RUNNING if run.started else ProcessState.READY)
    memory.writes.process(run.id, admitted_at=memory.stamp)
    if needs_place(run.lane.entry, run.priority):
        lifecycle.set_place(memory, run, Place.TAKEN)
    flow.proceed(memory, run, run.plan.steps if run.tallies else [step.name for step in run.plan.roots])


def _give_places_back(memory: Memory) -> None:
    limit = memory.settings.process_limit
    free = PER_TICK if limit is None else min(PER_TICK, limit - memory.placed)
    if free <= 0:
        return
    wanting = Process.objects.filter(place=Place.WANTED).order_by("priority", "id")
    ids = list(wanting.values_list("pk", flat=True)[:free])
    memory.returning, memory.admit = len(ids) == free, len(ids) == PER_TICK
    memory.load_runs(ids)
    for run in map(memory.run, ids):
        lifecycle.set_place(memory, run, Place.TAKEN)
    if ids:
        wake_for_place(memory, ids)


def wake_for_place(memory: Memory, process_ids: list[int]) -> None:
    memory.flush()
    holding.enter_again(memory, Q(process__in=process_ids, sleep=Sleep.PLACE))
