"""The `workflow` kind: starts a child process, and answers its parent when it ends."""

import time
from typing import Any

from django.core.exceptions import ValidationError

from sluiceway import data
from sluiceway.broker.messages import Result, Verdict
from sluiceway.dispatcher import actions, inputs, reads, results, retrying
from sluiceway.dispatcher.memory import Memory
from sluiceway.dispatcher.records import Act, Run
from sluiceway.errors import did_you_mean
from sluiceway.processes import starting
from sluiceway.processes.models import Process
from sluiceway.processes.outputs import read_outputs
from sluiceway.sql import among
from sluiceway.states import LIVE_PROCESS, Entry, Priority, ProcessState, Sleep, StepState
from sluiceway.workflows.models import Workflow, WorkflowVersion
from sluiceway.workflows.plan import plan_of

MAX_DEPTH = 20
_STILL_GOING = (*LIVE_PROCESS, ProcessState.INTERRUPTED)


def begin(memory: Memory, run: Run, act: Act, name: str, given: Any) -> None:
    waits = act.step.static["wait"]
    if not (waits and act.attempt > 1 and _take_up_earlier_child(memory, act)):
        try:
            child_id = _start(memory, run, act, name, given, Entry.CHILD if waits else Entry.NORMAL)
        except ValidationError as error:
            refusal = Result(Verdict.FAILED, error=data.storable(" ".join(error.messages)))
            results.conclude(memory, run, act, refusal, memory.stamp)
            return
        if not waits:
            started = Result(Verdict.SUCCEEDED, data.encode({"process": child_id}))
            results.conclude(memory, run, act, started, memory.stamp)
            return
    actions.put_to_sleep(memory, run, act, Sleep.CHILD, act.step.timeout)


def answer_parents(memory: Memory) -> None:
    ended = {
        child.parent_action_id or 0: child
        for child in memory.ended_children
        if child.state not in _STILL_GOING
    }
    memory.ended_children = []
    if not ended:
        return
    memory.flush()
    waiting = reads.acts(f"id {among(ended)} AND sleep = 'child'")
    memory.load_runs({act.process_id for act in waiting})
    outputs = read_outputs({c.id: c.tallies for c in ended.values() if c.state is ProcessState.SUCCEEDED})
    for act in waiting:
        run, child = memory.run(act.process_id), ended[act.id]
        actions.rouse(memory, run, act)
        results.conclude(memory, run, act, _result(child, outputs.get(child.id)), memory.stamp)


def _result(child: Run, outputs: dict[str, Any] | None) -> Result:
    who = f'Its child, process {child.id} of "{child.plan.name}",'
    if child.state is ProcessState.SUCCEEDED:
        try:
            return Result(Verdict.SUCCEEDED, data.encode(outputs))
        except data.BadData as error:
            return Result(Verdict.FAILED, error=f"{who} gave an output that {error}.")
    if child.state is ProcessState.FAILED:
        failed = ", ".join(name for name, tally in child.tallies.items() if tally.state is StepState.FAILED)
        return Result(Verdict.ERRORED, error=f"{who} failed in: {failed}.")
    return Result(Verdict.FAILED, error=f"{who} was {child.state}.")


def _take_up_earlier_child(memory: Memory, act: Act) -> bool:
    """On a later attempt, the child of the last one goes on, so that what it has done is not done again."""
    latest = Process.objects.filter(parent_action=act.id).order_by("-pk").values_list("pk", flat=True).first()
    child = memory.find_run(latest) if latest else None
    if child is None or child.state in (ProcessState.CANCELLED, ProcessState.REMOVED):
        return False
    if child.state is ProcessState.SUCCEEDED:
        if act.step.until:
            return False
        memory.ended_children.append(child)
    elif child.state is ProcessState.FAILED:
        for _ in retrying.retry_process(memory, child.id):
            pass
    return True


def _start(memory: Memory, run: Run, act: Act, name: str, given: Any, entry: Entry) -> int:
    if run.depth >= MAX_DEPTH:
        raise ValidationError(f'Starting "{name}" would nest processes more than {MAX_DEPTH} deep.')
    version = _current_version(memory, run.plan.client_id, name)
    plan, began = plan_of(version.pk), time.thread_time()
    try:
        inputs.check(plan, given)
    finally:
        memory.checking_seconds += time.thread_time() - began
    start = starting.Start(
        version,
        data.encode(given),
        priority=Priority(run.priority),
        entry=entry,
        started_by=f"process {run.id}",
        parent_id=run.id,
        parent_action_id=act.id,
        inherited_queue_type_id=act.queue_id,
        depth=run.depth + 1,
    )
    memory.admit = True
    return starting.insert([start], memory.moment)[0]


def _current_version(memory: Memory, client_id: int, name: str) -> WorkflowVersion:
    if (client_id, name) not in memory.versions:
        deployed = Workflow.objects.filter(client=client_id, current_version__isnull=False)
        workflow = deployed.filter(name=name).select_related("current_version__workflow").first()
        if workflow is None or workflow.current_version is None:
            hint = did_you_mean(name[:100], deployed.values_list("name", flat=True))
            raise ValidationError(f'There is no deployed workflow "{name[:100]}".{hint}')
        memory.versions[client_id, name] = workflow.current_version
    return memory.versions[client_id, name]
