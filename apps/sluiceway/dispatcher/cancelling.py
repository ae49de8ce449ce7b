"""Ends processes and actions before their time."""

from collections.abc import Collection

from django.db.models import Q

from sluiceway.dispatcher import flights, lifecycle
from sluiceway.dispatcher.memory import Memory
from sluiceway.dispatcher.records import Act, Run
from sluiceway.processes.models import Action, Process
from sluiceway.states import ENDED_PROCESS, ActionState, Entry, Kind, ProcessState, StepState


def cancel_processes(memory: Memory, runs: Collection[Run]) -> None:
    """With their actions, and the children that those wait for."""
    cancel_actions(memory, {run.id for run in runs})
    for run in runs:
        for tally in run.tallies.values():
            if tally.state is StepState.ACTIVE:
                tally.state = StepState.CANCELLED
        if run.state not in ENDED_PROCESS:
            lifecycle.set_state(memory, run, ProcessState.CANCELLED)


def cancel_actions(
    memory: Memory, process_ids: Collection[int], names: Collection[str] | None = None
) -> None:
    """Cancel these processes' live actions, or those of some transitions. The caller mends the tallies."""

    def meant(act: Act) -> bool:
        return act.process_id in process_ids and (names is None or act.step.name in names)

    flights.withdraw(memory, list(filter(meant, memory.flights.values())))
    for act in filter(meant, memory.flights.values()):
        # Its supervisor kills it. Until that is reported, it keeps its slot and its key.
        act.dying = True
        memory.writes.action(act.id, dying=True)
    memory.to_begin = [act for act in memory.to_begin if not meant(act)]
    memory.flush()

    theirs = Action.objects.filter(
        Q(transition__in=names) if names is not None else Q(), process__in=process_ids
    )
    callers = list(theirs.filter(kind=Kind.WORKFLOW).values_list("pk", flat=True))
    if theirs.filter(finished_at=None).update(
        state=ActionState.CANCELLED, finished_at=memory.moment, sleep="", wake_at=None
    ):
        memory.disturb_lines()
    for start in range(0, len(callers), 1000):
        cancel_children(memory, callers[start : start + 1000])


def cancel_children(memory: Memory, action_ids: Collection[int]) -> None:
    memory.flush()
    waited_for = Process.objects.filter(parent_action__in=action_ids, entry=Entry.CHILD)
    ids = list(waited_for.exclude(state__in=ENDED_PROCESS).values_list("pk", flat=True))
    if ids:
        memory.load_runs(ids)
        cancel_processes(memory, [memory.run(pk) for pk in ids])
        # Whoever cancels a child here has given up waiting for it.
        memory.ended_children = [
            run for run in memory.ended_children if run.parent_action_id not in action_ids
        ]


def counts(run: Run, act: Act) -> bool:
    """False for an action that was read before this tick cancelled it."""
    tally = run.tallies.get(act.step.name)
    return tally is not None and tally.state is StepState.ACTIVE
