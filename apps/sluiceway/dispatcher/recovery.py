"""The one way in which a dispatcher comes to know the state: when it takes the lead, and after any error."""

from sluiceway import sql
from sluiceway.broker.messages import Result, Snapshot, Verdict
from sluiceway.dispatcher import flights, reads, reloading, results
from sluiceway.dispatcher.memory import Memory
from sluiceway.states import ActionState

LOST = Result(Verdict.LOST, error="Its worker was lost.")
IN_DOUBT = Result(
    Verdict.LOST, error="It may not have started: it was on offer when its host and Redis were both lost."
)


def recover(memory: Memory, snapshot: Snapshot, in_doubt: bool) -> None:
    """Square what SQL says is in the workers' hands with what they have declared. Nothing may be on offer.

    The tick that follows, in the same transaction, is given the same snapshot.
    """
    in_flight = (
        reads.acts("state = 'ready'") + reads.acts("state = 'running'") + reads.acts(sql.flag("dying", True))
    )
    accounted_for = {
        (report.action_id, report.ticket): report for report in snapshot.ended + snapshot.running
    }
    for act in in_flight:
        memory.flights[act.id] = act
        act.estimate = memory.estimates.of(act.plan, act.step)
        if line := memory.lines.get(act.queue_id):
            (line.offered if act.state is ActionState.READY else line.running)[act.id] = act

    memory.load_runs({act.process_id for act in in_flight})
    for act in in_flight:
        run = memory.run(act.process_id)
        if report := accounted_for.get((act.id, act.ticket)):
            act.started_at = report.started_at
        elif act.dying:
            flights.land(memory, act)
        elif act.state is ActionState.RUNNING:
            flights.land(memory, act)
            results.conclude(memory, run, act, LOST, memory.stamp)
        else:
            if in_doubt:
                flights.spend_token(memory, act.queue_id, memory.now)
            if in_doubt and not act.step.retries:
                flights.land(memory, act)
                results.conclude(memory, run, act, IN_DOUBT, memory.stamp)
            else:
                flights.give_back(memory, run, act)
    memory.flush()
    for each in memory.lines.values():
        each.read_ranks()
    flights.record(memory, snapshot)
    reloading.rank_lines(memory)
    reloading.bound_overrides(memory)
    reloading.report_missed_windows(memory)
