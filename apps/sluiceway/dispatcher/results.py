"""What follows from the end of an attempt: success, another attempt, or failure."""

import json
import logging
from random import random
from typing import Any

from sluiceway import data
from sluiceway.broker.messages import Result, Verdict
from sluiceway.dispatcher import actions, flow, lifecycle
from sluiceway.dispatcher.memory import Memory
from sluiceway.dispatcher.records import Act, Run
from sluiceway.dispatcher.scope import remember_output, scope_for
from sluiceway.policy.retries import retry_delay
from sluiceway.states import ActionState, ProcessState, Sleep
from sluiceway.workflows.expressions import ExpressionError

logger = logging.getLogger(__name__)

_RETRYABLE = frozenset({Verdict.ERRORED, Verdict.TIMED_OUT, Verdict.LOST})
OUTCOME_UNKNOWN = frozenset({Verdict.LOST, Verdict.KILLED})


def conclude(memory: Memory, run: Run, act: Act, result: Result, finished_at: str) -> None:
    step, verdict = act.step, result.verdict
    if verdict is Verdict.SUCCEEDED:
        if step.until is None or _until_holds(memory, run, act, result, finished_at):
            actions.end(
                memory, run, act, ActionState.SUCCEEDED, finished_at=finished_at, output=result.output
            )
            if step.successors and act.index is None:
                remember_output(memory, run, step.name, result.output)
            flow.go_on(memory, run, step)
        return

    state = ActionState.INTERRUPTED if verdict in OUTCOME_UNKNOWN else ActionState.FAILED
    ending = {"finished_at": finished_at, "error": result.error, "traceback": result.traceback}
    if verdict is Verdict.DEFERRED:
        _repeat(memory, run, act, Sleep.RETRY, result.retry_after, state=state.value, **ending)
    elif verdict in _RETRYABLE and act.failures < step.retries:
        act.failures += 1
        delay = retry_delay(step.retry_delays, step.back_off, act.failures, random())
        _repeat(memory, run, act, Sleep.RETRY, delay, state=state.value, failures=act.failures, **ending)
    else:
        logger.warning(
            "%s: action %s (%s) %s: %s",
            *(run.plan.name, act.id, step.name, state, result.error),
            extra={"process_id": run.id, "action_id": act.id},
        )
        actions.end(memory, run, act, state, **ending)
        if verdict is Verdict.KILLED and run.state is not ProcessState.INTERRUPTED:
            lifecycle.set_state(memory, run, ProcessState.INTERRUPTED)
            memory.to_hold.add(run.id)
        flow.go_on(memory, run, step)


def _repeat(memory: Memory, run: Run, act: Act, why: Sleep, seconds: float | None, **ending: Any) -> None:
    memory.writes.action(act.id, **ending)
    actions.archive(memory, act)
    actions.put_to_sleep(memory, run, act, why, seconds)


def _until_holds(memory: Memory, run: Run, act: Act, result: Result, finished_at: str) -> bool:
    """If it does not, the action has been put to sleep, or has failed."""
    step = act.step
    assert step.until
    scope = scope_for(memory, run, step, act.index)
    scope["output"] = scope["outputs"].own[step.name] = json.loads(result.output or "null")
    try:
        if step.until.evaluate(scope):
            return True
    except ExpressionError as error:
        conclude(memory, run, act, Result(Verdict.FAILED, error=data.storable(str(error))), finished_at)
    else:
        ending = {"state": ActionState.SUCCEEDED.value, "finished_at": finished_at, "output": result.output}
        _repeat(memory, run, act, Sleep.UNTIL, step.every, **ending)
    return False
