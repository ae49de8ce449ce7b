"""The kinds of transition that only wait, and the timers of every action that sleeps."""

import json

from sluiceway import sql
from sluiceway.broker.messages import Result, Verdict
from sluiceway.dispatcher import actions, cancelling, children, flow, lifecycle, reads, results
from sluiceway.dispatcher.memory import Memory
from sluiceway.dispatcher.reads import SIGNALS
from sluiceway.dispatcher.records import Act, Run
from sluiceway.processes.models import Signal
from sluiceway.states import LIVE_ACTION, ActionState, Kind, Sleep

PER_TICK = 500
MAX_NAME = 200
MOST_CHECKING = 0.2  # Seconds on children's inputs, after which the other children wait for the next tick.


def begin_all(memory: Memory) -> None:
    beginning, memory.to_begin = memory.to_begin, []
    reads.fill_inputs(beginning)
    memory.checking_seconds = 0
    for act in beginning:
        if act.state is not ActionState.SLEEPING:
            continue
        if act.step.kind is Kind.WORKFLOW and memory.checking_seconds > MOST_CHECKING:
            actions.put_to_sleep(memory, memory.run(act.process_id), act, Sleep.RETRY, 0)
        else:
            _begin(memory, memory.run(act.process_id), act)


def _begin(memory: Memory, run: Run, act: Act) -> None:
    arguments, kind = json.loads(act.input or "{}"), act.step.kind
    act.attempt += 1
    memory.writes.action(act.id, attempt=act.attempt, started_at=memory.stamp, error="", traceback="")
    if not run.started:
        lifecycle.mark_started(memory, run, memory.stamp)
    if kind is Kind.WORKFLOW:
        children.begin(memory, run, act, arguments["workflow"], arguments["with"])
    elif kind is Kind.DELAY:
        actions.put_to_sleep(memory, run, act, Sleep.DELAY, arguments["seconds"])
    elif len(awaited := arguments["signal" if kind is Kind.SIGNAL else "group"] or "") > MAX_NAME:
        error = f"The name that it waits for has {len(awaited):,} characters; the limit is {MAX_NAME}."
        results.conclude(memory, run, act, Result(Verdict.FAILED, error=error), memory.stamp)
    else:
        actions.put_to_sleep(memory, run, act, Sleep(kind.value), act.step.timeout)
        memory.writes.action(act.id, awaited=awaited)
        if kind is Kind.SIGNAL:
            early = sql.fetch(
                f"SELECT id, data FROM {SIGNALS} WHERE process_id = ? AND name = ? AND state = 'kept' "
                "ORDER BY id LIMIT 1",
                (run.id, awaited),
            )
            if early:
                _deliver(memory, run, act, *early[0])


def answer(memory: Memory, run: Run, act: Act, result: Result) -> None:
    """End a sleeping action's attempt."""
    actions.rouse(memory, run, act)
    results.conclude(memory, run, act, result, memory.stamp)


def wake(memory: Memory, run: Run, act: Act) -> None:
    """An action's timer has run out, or a person has cut it short."""
    if act.sleep == Sleep.DELAY:
        answer(memory, run, act, Result(Verdict.SUCCEEDED))
    elif act.sleep in (Sleep.SIGNAL, Sleep.APPROVAL, Sleep.CHILD):
        if act.sleep == Sleep.CHILD:
            cancelling.cancel_children(memory, [act.id])
        what = {"signal": "No signal came", "approval": "Nobody decided", "child": "Its child did not end"}
        error = f"Timed out. {what[act.sleep]} within {act.step.timeout:g} s."
        answer(memory, run, act, Result(Verdict.TIMED_OUT, error=error))
    else:
        actions.rouse(memory, run, act)
        actions.enter(memory, run, act)
        if act.state not in LIVE_ACTION:
            flow.go_on(memory, run, act.step)


def wake_due(memory: Memory) -> None:
    memory.flush()
    due = reads.due(memory.now, PER_TICK)
    memory.load_runs({act.process_id for act in due})
    for act in due:
        run = memory.run(act.process_id)
        if cancelling.counts(run, act):
            wake(memory, run, act)
    memory.flush()
    memory.next_wake = reads.next_wake()


def deliver_signals(memory: Memory) -> bool:
    """Give each new signal to the action that has waited longest, or keep it. True if more are left."""
    new = sql.fetch(
        f"SELECT id, process_id, name FROM {SIGNALS} WHERE state = 'new' ORDER BY id LIMIT {PER_TICK}"
    )
    memory.load_runs({process_id for _, process_id, _ in new})
    memory.begin_phase()
    for pk, process_id, name in new:
        run = memory.run(process_id)
        memory.flush()
        waiting = reads.acts(
            "process_id = ? AND sleep = 'signal' AND awaited = ? ORDER BY started_at, id LIMIT 1",
            (process_id, name),
            "sluiceway_action_once",
        )
        if waiting:
            _deliver(
                memory, run, waiting[0], pk, sql.fetch(f"SELECT data FROM {SIGNALS} WHERE id = ?", [pk])[0][0]
            )
        else:
            _mark(pk, Signal.State.KEPT)
        if memory.out_of_time():
            return True
    return len(new) == PER_TICK


def _deliver(memory: Memory, run: Run, act: Act, signal_id: int, text: str | None) -> None:
    _mark(signal_id, Signal.State.DELIVERED)
    answer(memory, run, act, Result(Verdict.SUCCEEDED, text))


def _mark(signal_id: int, state: Signal.State) -> None:
    sql.fetch(f"UPDATE {SIGNALS} SET state = ? WHERE id = ?", (state.value, signal_id))
