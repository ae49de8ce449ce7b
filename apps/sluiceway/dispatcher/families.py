"""What a parent's priority and stop mean for the children that it waits for, and the reverse."""

from sluiceway.dispatcher import actions, admitting, flights, lifecycle, reads, retrying, sleepers
from sluiceway.dispatcher.memory import Memory
from sluiceway.dispatcher.records import Run
from sluiceway.policy.admission import needs_place
from sluiceway.processes.models import Action, Process
from sluiceway.sql import among
from sluiceway.states import ENDED_PROCESS, ActionState, Entry, Place


def with_children(memory: Memory, runs: list[Run]) -> list[Run]:
    memory.flush()
    family, parents = list(runs), [run.id for run in runs]
    while parents:
        children = Process.objects.filter(parent__in=parents, entry=Entry.CHILD).exclude(
            state__in=ENDED_PROCESS
        )
        parents = list(children.values_list("pk", flat=True))
        memory.load_runs(parents)
        family += map(memory.run, parents)
    return family


def set_priority(memory: Memory, runs: list[Run], priority: int) -> None:
    ids = {run.id for run in runs}
    flights.withdraw(memory, [act for act in flights.of_processes(memory, ids) if not act.urgent])
    for run in runs:
        memory.change(run, priority=priority)
        memory.writes.process(run.id, promoted_at=memory.stamp)
    placeless = [run for run in runs if not needs_place(run.lane.entry, priority)]
    if waiting := [run.id for run in placeless if run.place is Place.WANTED]:
        admitting.wake_for_place(memory, waiting)
    for run in placeless:
        lifecycle.set_place(memory, run, Place.NONE)
    memory.flush()
    Action.objects.filter(process__in=ids, finished_at=None).update(priority=priority)
    memory.disturb_lines()
    memory.admit = True


def revive_parents(memory: Memory, run: Run) -> None:
    """A child has been retried or mended, so the action that failed with it waits for it again."""
    while run.lane.entry is Entry.CHILD and run.parent_action_id and run.state not in ENDED_PROCESS:
        memory.flush()
        callers = reads.acts(f"id {among([run.parent_action_id])} AND state = 'failed' AND superseded = 0")
        if not callers:
            return
        (caller,) = callers
        run = memory.run(caller.process_id)
        if run.state in ENDED_PROCESS or not retrying.went_wrong(run.tallies[caller.step.name]):
            return
        retrying.retry_action(memory, run, caller)
        if caller.sleep or caller.state is ActionState.HELD:
            # At once, admitted or not: if the child failed again meanwhile, a later start would retry it.
            actions.rouse(memory, run, caller)
            caller.state = ActionState.SLEEPING
            memory.to_begin.append(caller)
        sleepers.begin_all(memory)
