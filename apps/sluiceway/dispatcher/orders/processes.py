"""The verbs whose targets are processes."""

from collections.abc import Callable, Iterator
from functools import partial

from django.db.models import Q

from sluiceway.dispatcher import cancelling, families, flights, holding, retrying
from sluiceway.dispatcher.orders.batch import Handler, Task
from sluiceway.dispatcher.records import Run
from sluiceway.processes.models import Order
from sluiceway.states import ENDED_PROCESS, RETRYABLE_PROCESS, Priority, ProcessState
from sluiceway.workflows.models import Workflow
from sluiceway.workflows.plan import plan_of


def _unended(task: Task, pk: int) -> Run | None:
    run = task.memory.find_run(pk)
    if run is None:
        task.refuse(f"Process {pk} has been pruned.")
    elif run.state in ENDED_PROCESS:
        task.refuse(f"Process {pk} has ended: it is {run.state}.")
    else:
        return run
    return None


def _for_all(task: Task, did: str, note: str, apply: Callable[[list[Run]], None]) -> Iterator[None]:
    for batch in task.batches():
        task.memory.load_runs(batch)
        runs = [run for pk in batch if (run := _unended(task, pk))]
        apply(runs)
        task.done(len(runs))
        for run in runs:
            task.report(run.plan.client_id, note, process_id=run.id)
        if task.more:
            yield
    task.sum_up(did, "process", "processes")


def _cancel(task: Task) -> Iterator[None]:
    return _for_all(task, "Cancelled", "Cancelled.", partial(cancelling.cancel_processes, task.memory))


def _set_stopped(stopped: bool, task: Task) -> Iterator[None]:
    def apply(runs: list[Run]) -> None:
        family = families.with_children(task.memory, runs)
        for run in family:
            task.memory.change(run, stopped=stopped)
        holding.apply(task.memory, Q(process__in=[run.id for run in family]))

    did = "Stopped" if stopped else "Resumed"
    return _for_all(task, did, f"{did}.", apply)


def _prioritise(task: Task) -> Iterator[None]:
    priority = Priority(task.order.arguments["priority"])

    def apply(runs: list[Run]) -> None:
        families.set_priority(task.memory, families.with_children(task.memory, runs), int(priority))

    return _for_all(task, "Changed the priority of", f"Priority set to {priority.word}.", apply)


def _retry(on_current_version: bool, task: Task) -> Iterator[None]:
    memory = task.memory
    for batch in task.batches():
        memory.begin_phase()
        memory.load_runs(batch)
        for pk in batch:
            if (run := _unended(task, pk)) and _make_ready_for_retry(task, run, on_current_version):
                yield from retrying.retry_process(memory, pk)
                families.revive_parents(memory, memory.run(pk))
                task.done()
                note = f"Retried on version {run.plan.number}." if on_current_version else "Retried."
                task.report(run.plan.client_id, note, process_id=pk)
            if memory.out_of_time():
                break
        if task.more:
            yield
    task.sum_up("Retried", "process", "processes")


def _make_ready_for_retry(task: Task, run: Run, on_current_version: bool) -> bool:
    memory = task.memory
    if run.state not in RETRYABLE_PROCESS and not any(map(retrying.went_wrong, run.tallies.values())):
        task.refuse(f"Process {run.id} is {run.state}, and nothing in it has failed or was interrupted.")
        return False
    current = on_current_version and Workflow.objects.get(pk=run.plan.workflow_id).current_version_id
    if current and current != run.plan.version_id:
        busy = any(not act.dying for act in flights.of_processes(memory, [run.id]))
        if busy or run.state not in (*RETRYABLE_PROCESS, ProcessState.QUEUED):
            task.refuse(
                f"Process {run.id} cannot change its version while it runs. Wait until it has failed."
            )
            return False
        retrying.move_to(memory, run, plan_of(current))
    retrying.readmit(memory, run)
    return True


HANDLERS: dict[str, Handler] = {
    Order.Verb.CANCEL: _cancel,
    Order.Verb.STOP_PROCESS: partial(_set_stopped, True),
    Order.Verb.RESUME_PROCESS: partial(_set_stopped, False),
    Order.Verb.PRIORITISE: _prioritise,
    Order.Verb.RETRY: partial(_retry, False),
    Order.Verb.RETRY_CURRENT: partial(_retry, True),
}
