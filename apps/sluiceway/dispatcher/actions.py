"""One action's way from being made, through the line or a sleep, to its end."""

from typing import Any

from sluiceway import data, sql
from sluiceway.dispatcher import lifecycle
from sluiceway.dispatcher.memory import Memory
from sluiceway.dispatcher.records import Act, Run
from sluiceway.dispatcher.scope import scope_for
from sluiceway.errors import did_you_mean
from sluiceway.policy.holds import hold
from sluiceway.policy.settings import Settings
from sluiceway.states import IDLE_SLEEP, SLEEPING_KINDS, ActionState, Kind, Place, ProcessState, Sleep
from sluiceway.workflows.expressions import Expression, ExpressionError
from sluiceway.workflows.plan import Step

MAX_KEY = 200
LATEST = 250_000_000_000  # Seconds since 1970 that a database's date can still hold.
_IDLE_KINDS = SLEEPING_KINDS - {Kind.WORKFLOW}


def make(memory: Memory, run: Run, step: Step, index: int | None) -> Act:
    """A new action. `prepare` or `end` it next."""
    memory.last_action_id = pk = memory.last_action_id + 1
    act = Act(pk, run.id, run.plan, step, index, ActionState.WAITING, usual_queue(memory.settings, run, step))
    memory.writes.new_actions[pk] = {
        "client": run.plan.client_id,
        "process": run.id,
        "version": run.plan.version_id,
        "transition": step.name,
        "index": index,
        "kind": step.kind.value,
        "queue_type": act.queue_id,
        "priority": run.priority,
        "state": "waiting",
    }
    run.tallies[step.name].made += 1
    return act


def prepare(memory: Memory, run: Run, act: Act, scope: dict[str, Any] | None = None) -> bool:
    """Work out an action's expressions. False if that ends it: skipped by its `when`, or failed."""
    step = act.step
    act.input, act.key, act.queue_id = step.constant_json, "", usual_queue(memory.settings, run, step)
    if act.input is None or step.when or step.key or step.queue_expression:
        try:
            scope = scope or scope_for(memory, run, step, act.index)
            if step.when and not step.when.evaluate(scope):
                end(memory, run, act, ActionState.SKIPPED)
                return False
            act.input = act.input or data.encode(step.render(scope))
            if step.key:
                act.key = _key(step.key.source, step.key.evaluate(scope))
            if step.queue_expression and step.name not in run.queues:
                act.queue_id = _queue_named(memory, run, step.queue_expression, scope)
        except (ExpressionError, data.BadData) as error:
            message = f"The action's input {error}." if isinstance(error, data.BadData) else str(error)
            end(memory, run, act, ActionState.FAILED, error=data.storable(message))
            return False
    memory.writes.action(act.id, input=act.input, key=act.key, queue_type=act.queue_id)
    return True


def enter(memory: Memory, run: Run, act: Act) -> None:
    """Make an action executable, as far as its process's admission and any stop allow."""
    kind = act.step.kind
    if run.state is ProcessState.QUEUED or (
        run.place is not Place.TAKEN
        and run.state is not ProcessState.INTERRUPTED
        and kind not in _IDLE_KINDS
        and not lifecycle.claim_place(memory, run)
    ):
        put_to_sleep(memory, run, act, Sleep.PLACE)
    elif kind in SLEEPING_KINDS:
        if hold(memory.settings, run.lane, run.state, run.stopped):
            act.state = ActionState.HELD
        else:
            act.state = ActionState.SLEEPING
            memory.to_begin.append(act)
        memory.writes.action(act.id, state=act.state.value, executable_at=memory.stamp)
    elif line := memory.lines.get(act.queue_id):
        rank = line.ranks.give(line.rules.execution_priority, memory.now, run.id, run.priority, act.key)
        act.order, act.executable_at = (run.priority, rank, act.id), memory.now
        memory.writes.action(act.id, executable_at=memory.stamp, rank=rank, parked=False)
        line_up(memory, run, act)
    else:
        end(memory, run, act, ActionState.FAILED, error="Its queue type has been deleted.")


def line_up(memory: Memory, run: Run, act: Act) -> None:
    """Put an action in its line, at the rank that it has."""
    if run.state is ProcessState.QUEUED or hold(
        memory.settings, run.lane, run.state, run.stopped, act.queue_id
    ):
        act.state = ActionState.HELD
    else:
        act.state = ActionState.WAITING
        line = memory.lines[act.queue_id]
        memory.dirty_lines.add(act.queue_id)
        if act.id in memory.writes.new_actions:
            line.fresh.append(act)
        else:
            line.stored = True
    memory.writes.action(act.id, state=act.state.value)


def put_to_sleep(memory: Memory, run: Run, act: Act, why: Sleep, seconds: float | None = None) -> None:
    act.state, act.sleep = ActionState.SLEEPING, why
    _count_sleeper(memory, run, act, 1)
    wake_at = None
    if seconds is not None:
        moment = min(memory.now + seconds, LATEST)
        memory.next_wake, wake_at = min(memory.next_wake, moment), sql.stamp(moment)
    memory.writes.action(act.id, state=act.state.value, sleep=why.value, wake_at=wake_at)


def rouse(memory: Memory, run: Run, act: Act) -> None:
    """End an action's sleep. `enter` or `end` it next."""
    _count_sleeper(memory, run, act, -1)
    act.sleep = ""
    memory.writes.action(act.id, sleep="", wake_at=None)


def end(memory: Memory, run: Run, act: Act, state: ActionState, **values: Any) -> None:
    """Record an action's end in its transition's tally. `flow.go_on` draws the consequences."""
    act.state = state
    tally = run.tallies[act.step.name]
    if state is ActionState.SUCCEEDED:
        tally.passed += 1
    elif state is ActionState.SKIPPED:
        tally.skipped += 1
    elif state is ActionState.FAILED:
        tally.failed += 1
    else:
        tally.interrupted += 1
    memory.touched[run.id] = run
    values.setdefault("finished_at", memory.stamp)
    memory.writes.action(act.id, state=state.value, **values)


def archive(memory: Memory, act: Act) -> None:
    """Move an action's ended attempt to its history. Its error stays in view until the next one starts."""
    if not memory.writes.can_archive(act.id):
        memory.flush()
    memory.writes.archive(act.id)
    memory.writes.action(act.id, started_at=None, finished_at=None, worker="", progress=None)


def _count_sleeper(memory: Memory, run: Run, act: Act, change: int) -> None:
    memory.touched[run.id] = run
    if act.sleep in IDLE_SLEEP:
        run.tallies[act.step.name].idle += change
    elif act.sleep == Sleep.TURN:
        run.tallies[act.step.name].deferred += change


def usual_queue(settings: Settings, run: Run, step: Step) -> int:
    return (
        run.queues.get(step.name)
        or step.queue_type_id
        or run.plan.queue_type_id
        or run.inherited_queue_id
        or settings.default_queues[run.plan.client_id]
    )


def _queue_named(memory: Memory, run: Run, expression: Expression, scope: dict[str, Any]) -> int:
    name = expression.evaluate(scope)
    known = {q.name: q.id for q in memory.settings.queues.values() if q.client_id == run.plan.client_id}
    if not isinstance(name, str) or name not in known:
        shown = str(name)[:MAX_KEY]
        raise ExpressionError(
            expression.source, f'There is no queue type "{shown}".{did_you_mean(shown, known)}'
        )
    return known[name]


def _key(source: str, value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ExpressionError(
            source, f"key must give a text or a number, but gave {data.encode(value)[:50]}."
        )
    if len(key := data.storable(str(value))) > MAX_KEY:
        raise ExpressionError(source, f"key gave {len(key):,} characters; the limit is {MAX_KEY}.")
    return key
