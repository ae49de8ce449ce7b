"""Moves a process through its graph."""

from collections import deque
from collections.abc import Iterable

from sluiceway import data
from sluiceway.dispatcher import actions, reads
from sluiceway.dispatcher.memory import Memory
from sluiceway.dispatcher.records import Run
from sluiceway.dispatcher.scope import items_of, scope_of
from sluiceway.policy import graph
from sluiceway.policy.graph import Decision
from sluiceway.processes.tally import Tally
from sluiceway.states import ActionState, StepState
from sluiceway.workflows.expressions import ExpressionError
from sluiceway.workflows.plan import Step

ITEMS_PER_TICK = 1000
ITEMS_PER_LOOP = 100  # At least, when many loops share a tick.


def proceed(memory: Memory, run: Run, names: Iterable[str]) -> None:
    """Decide those of these transitions that can be, and whatever that makes decidable in turn."""
    steps, todo = run.plan.steps, deque(names)
    while todo:
        step = steps[todo.popleft()]
        if open_step(memory, run, step):
            todo.extend(step.successors)


def go_on(memory: Memory, run: Run, step: Step) -> None:
    """After the end of one of this transition's actions."""
    tally = run.tallies[step.name]
    if _close(step, tally):
        proceed(memory, run, step.successors)
    elif step.max_parallel and (tally.made < tally.total or tally.deferred):
        memory.expanding[run.id] = None


def decision_on(run: Run, step: Step) -> Decision | None:
    tallies = run.tallies
    return graph.decide(
        step.outcome, [tallies[name].state if name in tallies else None for name in step.after]
    )


def open_step(memory: Memory, run: Run, step: Step) -> bool:
    """Decide a transition if that is due. True if it has ended with that."""
    if step.name in run.tallies:
        return run.tallies[step.name].state is StepState.KEPT and _settle_kept(memory, run, step)
    if (decision := decision_on(run, step)) is None:
        return False
    tally = run.tallies[step.name] = Tally()
    memory.touched[run.id] = run
    if decision is Decision.BLOCK:
        tally.state, tally.total = StepState.BLOCKED, 0
        return True
    if decision is Decision.SKIP:
        actions.end(memory, run, actions.make(memory, run, step, None), ActionState.SKIPPED)
    elif step.for_each:
        try:
            tally.total, tally.loop = len(items_of(memory, run, step)), True
            memory.expanding[run.id] = None
        except ExpressionError as error:
            act = actions.make(memory, run, step, None)
            actions.end(memory, run, act, ActionState.FAILED, error=data.storable(str(error)))
    else:
        act = actions.make(memory, run, step, None)
        if actions.prepare(memory, run, act):
            actions.enter(memory, run, act)
    return _close(step, tally)


def _settle_kept(memory: Memory, run: Run, step: Step) -> bool:
    if decision_on(run, step) in (None, Decision.BLOCK):
        return False
    run.tallies[step.name].state = StepState.SUCCEEDED
    memory.touched[run.id] = run
    return True


def expand_loops(memory: Memory) -> None:
    """Make the next chunk of each loop's actions. A loop that is not done goes to the back."""
    memory.begin_phase()
    budget, share = ITEMS_PER_TICK, max(ITEMS_PER_LOOP, ITEMS_PER_TICK // len(memory.expanding))
    turn = list(memory.expanding)[:ITEMS_PER_TICK]
    memory.load_runs(turn)
    for process_id in turn:
        if budget <= 0 or (budget < ITEMS_PER_TICK and memory.out_of_time()):
            break
        if memory.find_run(process_id):
            budget -= expand(memory, memory.run(process_id), share)
        else:
            del memory.expanding[process_id]


def expand(memory: Memory, run: Run, most: int) -> int:
    """Make up to this many actions for each of a process's loops. Returns how many were due."""
    del memory.expanding[run.id]
    loops = [name for name, tally in run.tallies.items() if tally.loop and tally.state is StepState.ACTIVE]
    return sum(_expand(memory, run, run.plan.steps[name], run.tallies[name], most) for name in loops)


def _expand(memory: Memory, run: Run, step: Step, tally: Tally, most: int) -> int:
    def room() -> int:
        wanted = tally.total - tally.made + tally.deferred
        return min(wanted, step.max_parallel - tally.live + tally.deferred) if step.max_parallel else wanted

    count = min(most, room())
    if count <= 0:
        return 0
    memory.touched[run.id] = run
    if tally.deferred:
        memory.flush()
        for act in reads.of_step(run.id, step.name, "sleep = 'turn'", count):
            actions.rouse(memory, run, act)
            actions.enter(memory, run, act)
    else:
        items, scope = items_of(memory, run, step), scope_of(memory, run)
        for index in range(tally.made, tally.made + count):
            scope["item"], scope["index"] = items[index], index
            act = actions.make(memory, run, step, index)
            if actions.prepare(memory, run, act, scope):
                actions.enter(memory, run, act)
            if memory.out_of_time():
                break
    if room() > 0:
        memory.expanding[run.id] = None
    elif _close(step, tally):
        proceed(memory, run, step.successors)
    return count


def _close(step: Step, tally: Tally) -> bool:
    if tally.made < tally.total or tally.live:
        return False
    tally.state = graph.step_end(
        loop=tally.loop,
        tolerate=step.tolerate,
        skipped=tally.skipped,
        failed=tally.failed,
        interrupted=tally.interrupted,
    )
    return True
