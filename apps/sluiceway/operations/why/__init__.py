"""Why processes and actions wait, by the policy that the dispatcher follows.

A page of rows costs a fixed number of queries. The caller has checked that its actor may see the rows.
"""

from collections.abc import Iterable
from dataclasses import replace

from sluiceway.lanes import Lane
from sluiceway.operations.access import Actor
from sluiceway.operations.why import lookup, sleeps, stops
from sluiceway.operations.why.admission import Gate
from sluiceway.operations.why.scene import Live, Scene, Standing, read_live
from sluiceway.operations.why.slots import Lines
from sluiceway.operations.why.wait import Wait
from sluiceway.processes.models import Action, Process
from sluiceway.processes.tally import Tally, unpack
from sluiceway.states import LIVE_PROCESS, SLEEPING_KINDS, ActionState, ProcessState, StepState
from sluiceway.workflows.plan import plan_of

IN_LINE = (ActionState.WAITING, ActionState.READY)
WAITS = (*IN_LINE, ActionState.HELD, ActionState.SLEEPING)


def of_actions(actor: Actor, actions: Iterable[Action]) -> dict[int, Wait]:
    """By id, for those that wait."""
    scene = Scene(actor.client_id)
    ids = [action.pk for action in actions if action.client_id == actor.client_id]
    return {action.id: wait for action, wait in _explain(scene, Gate(scene), ids)}


def of_processes(actor: Actor, processes: Iterable[Process]) -> dict[int, Wait]:
    """By id, for those that are queued or stopped, or have an action that waits."""
    scene = Scene(actor.client_id)
    gate, waits = Gate(scene), {}
    active: dict[int, dict[str, Tally]] = {}
    for row in processes:
        if row.state not in LIVE_PROCESS or row.client_id != actor.client_id:
            continue
        process = Standing(row.pk, Lane.parse(row.lane), row.state, row.stopped, row.priority)
        if row.state == ProcessState.QUEUED:
            waits[row.pk] = scene.or_outage(gate.explain(process))
        elif stop := stops.explain(scene, process):
            waits[row.pk] = stop
        else:
            active[row.pk] = {
                n: each for n, each in unpack(row.steps).items() if each.state is StepState.ACTIVE
            }
            if kept_back := _kept_back(scene, row, active[row.pk]):
                waits[row.pk] = kept_back
    # The last one written stands: a wait that needs a person, else that of the oldest action.
    found = _explain(scene, gate, lookup.first_waiting(scene, active) if active else [])
    for action, wait in sorted(found, key=lambda pair: (pair[1].by_hand, -pair[0].id)):
        waits[action.process.id] = replace(wait, action=action.id, label=action.name)
    return waits


def _kept_back(scene: Scene, process: Process, active: dict[str, Tally]) -> Wait | None:
    """Items beyond a loop's `max_parallel` have no action yet that could speak for them."""
    for name, tally in active.items():
        if tally.made < tally.total and (step := plan_of(process.version_id).steps[name]).max_parallel:
            return replace(scene.or_outage(sleeps.turn(scene, process.pk, step)), label=name)
    return None


def _explain(scene: Scene, gate: Gate, ids: list[int]) -> list[tuple[Live, Wait]]:
    # By exclusion, or SQLite would go through the index of all waiting actions.
    actions = read_live(Action.objects.filter(pk__in=ids).exclude(state__in=set(ActionState) - set(WAITS)))
    in_line = {a.id: a for a in actions if a.state in IN_LINE and a.queue_id in scene.settings.queues}
    lines, sleepers = Lines(scene, in_line.values()), sleeps.Sleepers(scene, gate, actions)

    def explain(action: Live) -> Wait:
        if action.id in in_line:
            return lines.explain(action)
        own_queue = 0 if action.kind in SLEEPING_KINDS else action.queue_id
        stop = stops.explain(scene, action.process, own_queue) if action.state == ActionState.HELD else None
        return stop or sleepers.explain(action)

    return [(action, scene.or_outage(explain(action))) for action in actions]
