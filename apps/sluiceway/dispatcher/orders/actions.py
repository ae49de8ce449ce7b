"""The verbs whose targets are actions."""

from collections.abc import Callable, Iterator
from functools import partial

from sluiceway import data
from sluiceway.broker.messages import Result, Verdict
from sluiceway.dispatcher import (
    actions,
    cancelling,
    families,
    flights,
    flow,
    offering,
    reads,
    retrying,
    sleepers,
)
from sluiceway.dispatcher.memory import Memory
from sluiceway.dispatcher.orders.batch import Handler, Task
from sluiceway.dispatcher.records import Act, Run
from sluiceway.processes.models import Order
from sluiceway.queues import budget
from sluiceway.queues.models import Engine, Worker
from sluiceway.states import (
    ADMITTED,
    ENDED_PROCESS,
    RETRYABLE_ACTION,
    SLEEPING_KINDS,
    TIMED_SLEEP,
    ActionState,
    ProcessState,
    Sleep,
)


class Refusal(Exception):
    """Its text follows the action's name."""


def _for_each(did: str, verb: Callable[[Task, Run, Act], None], task: Task) -> Iterator[None]:
    memory = task.memory
    for batch in task.batches():
        memory.begin_phase()
        reported = set()
        for pk in batch:
            # Read one by one, since what is done to one action can change the next.
            sleepers.begin_all(memory)
            memory.flush()
            found = reads.acts("id = ? AND superseded = 0", [pk])
            if not found:
                task.refuse(f"Action {pk} has been replaced by a retry, or pruned.")
                continue
            act, run = memory.flights.get(pk, found[0]), memory.run(found[0].process_id)
            try:
                if run.state in ENDED_PROCESS:
                    raise Refusal(f"belongs to a process that is {run.state}.")
                verb(task, run, act)
            except Refusal as refusal:
                task.refuse(f"Action {pk} ({act.step.name}) {refusal}")
            else:
                task.done()
                if (run.id, act.step.name) not in reported:
                    reported.add((run.id, act.step.name))
                    task.report(run.plan.client_id, f'{did} "{act.step.name}".', process_id=run.id)
            if memory.out_of_time():
                break
        if task.more:
            yield
    task.sum_up(did, "action", "actions")


def _check_went_wrong(run: Run, act: Act) -> None:
    if not retrying.went_wrong(run.tallies[act.step.name]):
        raise Refusal("failed within its loop's tolerance, and what follows has used that result.")


def _retry(task: Task, run: Run, act: Act) -> None:
    if act.state not in RETRYABLE_ACTION:
        raise Refusal(f"is {act.state}. Only a failed or interrupted action can be retried.")
    _check_went_wrong(run, act)
    retrying.retry_action(task.memory, run, act)
    families.revive_parents(task.memory, run)


def _skip(task: Task, run: Run, act: Act) -> None:
    memory = task.memory
    flights.withdraw(memory, [act])
    if act.state in RETRYABLE_ACTION:
        _check_went_wrong(run, act)
        retrying.reopen(memory, run, act)
    elif act.state is ActionState.SLEEPING:
        if act.sleep == Sleep.CHILD:
            cancelling.cancel_children(memory, [act.id])
        actions.rouse(memory, run, act)
    elif act.state in (ActionState.WAITING, ActionState.HELD):
        memory.disturb_lines()
    else:
        raise Refusal(f"is {act.state}, so it cannot be skipped.")
    actions.end(memory, run, act, ActionState.SKIPPED, output=None)
    # Unlike one that its `when` skipped, it counts as a success for what follows.
    tally = run.tallies[act.step.name]
    tally.skipped, tally.passed = tally.skipped - 1, tally.passed + 1
    flow.go_on(memory, run, act.step)
    families.revive_parents(memory, run)


def _run_now(task: Task, run: Run, act: Act) -> None:
    if act.sleep not in TIMED_SLEEP:
        raise Refusal("is not sleeping on a timer, so there is no delay to cut short.")
    sleepers.wake(task.memory, run, act)


def _decide(approved: bool, task: Task, run: Run, act: Act) -> None:
    if act.sleep != Sleep.APPROVAL:
        raise Refusal(f"is {act.state}, and does not wait for an approval.")
    who, comment = task.order.ordered_by, task.order.arguments.get("comment", "")
    if approved:
        result = Result(Verdict.SUCCEEDED, data.encode({"approved": True, "by": who, "comment": comment}))
    else:
        result = Result(Verdict.FAILED, error=f"Rejected by {who}" + (f": {comment}" if comment else "."))
    sleepers.answer(task.memory, run, act, result)


def _ignore_queue(task: Task, run: Run, act: Act) -> None:
    memory, line = task.memory, task.memory.lines.get(act.queue_id)
    flights.withdraw(memory, [act])
    if (
        line is None
        or act.step.kind in SLEEPING_KINDS
        or act.state not in (ActionState.WAITING, ActionState.HELD)
    ):
        raise Refusal(f"is {act.state}, and does not wait for a slot.")
    if run.state not in (*ADMITTED, ProcessState.INTERRUPTED):
        raise Refusal("belongs to a process that has yet to be admitted again.")
    if line.rules.exclusive:
        raise Refusal(f'runs on "{line.rules.name}", which is exclusive: nothing may break its lock.')
    _find_worker(memory, act.queue_id)
    offering.rush(memory, act)
    task.report(run.plan.client_id, f"Started action {act.id} past the queue.", queue_type_id=act.queue_id)


def _find_worker(memory: Memory, queue_id: int) -> None:
    line = memory.lines[queue_id]
    # Offers that no worker has taken yet go back, so that the count of idle workers stays true.
    flights.withdraw(memory, [act for act in line.offered.values() if not act.urgent])
    seats = Worker.objects.filter(queue_type=queue_id)
    if seats.filter(status__in=[Worker.Status.SERVING, Worker.Status.WANTED]).count() > len(
        line.running
    ) + len(line.offered):
        return
    engine = Engine.lock()
    workers = engine.assigned_workers + Worker.objects.filter(one_off=True).count() + 1
    if problem := budget.shortfall(workers, engine.booked_vcores):
        raise Refusal(
            f'finds no idle worker on "{line.rules.name}", and no room for a one-off worker: {problem}'
        )
    seats.create(queue_type_id=queue_id, status=Worker.Status.WANTED, one_off=True)
    Engine.announce_change()


HANDLERS: dict[str, Handler] = {
    Order.Verb.RETRY_ACTION: partial(_for_each, "Retried", _retry),
    Order.Verb.SKIP: partial(_for_each, "Skipped", _skip),
    Order.Verb.RUN_NOW: partial(_for_each, "Woke", _run_now),
    Order.Verb.APPROVE: partial(_for_each, "Approved", partial(_decide, True)),
    Order.Verb.REJECT: partial(_for_each, "Rejected", partial(_decide, False)),
    Order.Verb.IGNORE_QUEUE: partial(_for_each, "Ignored the queue for", _ignore_queue),
}
