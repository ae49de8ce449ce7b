"""Runs again what failed or was interrupted, and forgets what had followed from it."""

from collections.abc import Collection, Iterator

from django.db.models import F

from sluiceway.dispatcher import actions, cancelling, flow, lifecycle, reads
from sluiceway.dispatcher.memory import Memory
from sluiceway.dispatcher.records import Act, Run
from sluiceway.dispatcher.scope import items_of
from sluiceway.policy.graph import Decision
from sluiceway.processes.models import Action
from sluiceway.processes.tally import Tally
from sluiceway.states import LIVE_ACTION, RETRYABLE_PROCESS, ActionState, ProcessState, Sleep, StepState
from sluiceway.workflows.expressions import ExpressionError
from sluiceway.workflows.plan import Plan, Step

PER_TICK = 1000
_WENT_WELL = (StepState.SUCCEEDED, StepState.KEPT)


def went_wrong(tally: Tally) -> bool:
    """A loop whose failures were all tolerated has not: what follows it has used its result."""
    return bool(tally.failed or tally.interrupted) and tally.state not in _WENT_WELL


def retry_process(memory: Memory, process_id: int) -> Iterator[None]:
    """Yields between batches, so that the caller can let a tick end."""
    for name in list(memory.run(process_id).plan.steps):
        after = -2
        while (tally := (run := memory.run(process_id)).tallies.get(name)) and went_wrong(tally):
            if run.state is ProcessState.CANCELLED:
                return
            memory.flush()
            where = f"""state IN ('failed', 'interrupted') AND COALESCE("index", -1) > {after:d}"""
            batch = reads.of_step(process_id, name, where, PER_TICK)
            for act in batch:
                retry_action(memory, run, act)
            if len(batch) < PER_TICK:
                break
            after = batch[-1].index or 0
            yield


def retry_action(memory: Memory, run: Run, act: Act) -> None:
    step = act.step
    tally = reopen(memory, run, act)
    if step.for_each and not tally.loop:  # It was the list itself that failed.
        discard(memory, run, [step.name])
        flow.proceed(memory, run, [step.name])
        return
    if act.attempt:
        actions.archive(memory, act)
    act.failures = 0
    # An expression that reads an output flushes this, and only a live action may lack a finish time.
    memory.writes.action(act.id, state=ActionState.WAITING.value, finished_at=None)
    memory.writes.action(act.id, failures=0, priority=run.priority, error="", traceback="")
    if actions.prepare(memory, run, act):
        if step.max_parallel and tally.loop:
            actions.put_to_sleep(memory, run, act, Sleep.TURN)
        else:
            actions.enter(memory, run, act)
    if act.state not in LIVE_ACTION or step.max_parallel:
        flow.go_on(memory, run, step)


def reopen(memory: Memory, run: Run, act: Act) -> Tally:
    """Make a failed or interrupted action live again in its tally, and its process with it."""
    tally = run.tallies[act.step.name]
    if tally.state is not StepState.ACTIVE:
        discard(memory, run, _decided_after(run, [act.step.name]))
        tally.state = StepState.ACTIVE
        run.forget_values()
    tally.failed -= act.state is ActionState.FAILED
    tally.interrupted -= act.state is ActionState.INTERRUPTED
    readmit(memory, run)
    return tally


def readmit(memory: Memory, run: Run) -> None:
    memory.touched[run.id] = run
    if run.state in RETRYABLE_PROCESS:
        lifecycle.set_state(memory, run, ProcessState.QUEUED)
        memory.writes.process(run.id, error="", promoted_at=memory.stamp)  # It ages from here.


def following(plan: Plan, names: Collection[str]) -> set[str]:
    found: set[str] = set()
    for step in plan.steps.values():
        if step.name in names or step.name in found:
            found.update(step.successors)
    return found


def _decided_after(run: Run, names: Collection[str]) -> set[str]:
    found = following(run.plan, names)
    return {
        name for name, tally in run.tallies.items() if name in found and tally.state is not StepState.KEPT
    }


def discard(memory: Memory, run: Run, names: Collection[str]) -> None:
    """Forget these transitions, so that they are decided afresh. Their actions stay as history."""
    if any(run.tallies[name].made for name in names):
        cancelling.cancel_actions(memory, [run.id], names)
        Action.objects.filter(process=run.id, superseded=0, transition__in=names).update(superseded=F("id"))
    for name in names:
        del run.tallies[name]


def move_to(memory: Memory, run: Run, plan: Plan) -> None:
    """Carry a process that has nothing running over to another version, ready for `retry_process`.

    What succeeded is kept by name. What failed keeps its actions, and so their idempotency keys,
    if the new version runs it at the same point, on the same items. The rest is decided afresh.
    """
    old = run.plan
    wrong = {name for name, tally in run.tallies.items() if went_wrong(tally)}
    outdated = _decided_after(run, wrong)
    kept = {name for name, tally in run.tallies.items() if tally.state in _WENT_WELL or name in wrong}
    items = {name: _items(memory, run, old.steps[name]) for name in wrong}
    discard(memory, run, run.tallies.keys() - ((kept - outdated) & plan.steps.keys()))
    wrong &= run.tallies.keys()
    for name in run.tallies.keys() - wrong:
        run.tallies[name].state = StepState.KEPT
    run.forget_values()

    run.plan, run.lane = plan, run.lane._replace(queue_type_id=plan.queue_type_id or 0)
    memory.writes.process(run.id, version=plan.version_id, queue_type=plan.queue_type_id, lane=str(run.lane))
    readmit(memory, run)
    for name, step in plan.steps.items():
        if name in wrong:
            same = step.kind is old.steps[name].kind and flow.decision_on(run, step) is Decision.RUN
            if same and _items(memory, run, step) == items[name]:
                _carry_over(memory, run, name)
                continue
            discard(memory, run, [name])
        flow.open_step(memory, run, step)


def _carry_over(memory: Memory, run: Run, name: str) -> None:
    """Its unfinished actions count as interrupted, so that their arguments are worked out again."""
    memory.flush()
    tally = run.tallies[name]
    theirs = Action.objects.filter(process=run.id, superseded=0, transition=name)
    tally.interrupted += theirs.filter(finished_at=None).update(
        state=ActionState.INTERRUPTED, finished_at=memory.moment, sleep="", wake_at=None
    )
    tally.state, tally.idle, tally.deferred = StepState.ACTIVE, 0, 0
    theirs.exclude(state=ActionState.SUCCEEDED).update(version=run.plan.version_id)
    memory.expanding[run.id] = None


def _items(memory: Memory, run: Run, step: Step) -> list[object] | None:
    try:
        return items_of(memory, run, step) if step.for_each else None
    except ExpressionError:
        return None
