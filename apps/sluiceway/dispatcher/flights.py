"""Actions in the workers' hands: on offer, or running."""

from collections.abc import Collection

from sluiceway import sql
from sluiceway.broker.messages import Offer, Report, Snapshot, Verdict
from sluiceway.dispatcher import actions, flow, lifecycle, results
from sluiceway.dispatcher.memory import Memory
from sluiceway.dispatcher.records import Act, Run
from sluiceway.policy.slots import token_time
from sluiceway.states import ActionState, ExecutionPriority


def record(memory: Memory, snapshot: Snapshot) -> None:
    """Take in the workers' reports. One that names an older offer, or comes twice, changes nothing."""
    flights, reports = memory.flights, snapshot.ended + snapshot.running
    memory.load_runs({flights[report[0]].process_id for report in reports if report[0] in flights})
    memory.begin_phase()
    for report in reports:
        act = flights.get(report.action_id)
        if act is None or act.ticket != report.ticket:
            continue
        run, result = memory.run(act.process_id), report.result
        if result is None:
            if act.state is ActionState.READY:
                _note_start(memory, run, act, report)
        elif result.verdict is Verdict.RETURNED:
            give_back(memory, run, act)
        else:
            if act.state is ActionState.READY:
                _note_start(memory, run, act, report)
            land(memory, act)
            if result.log:
                memory.writes.logs.append((act.id, act.attempt, result.log_position, result.log))
            counts = memory.traffic[act.queue_id]
            counts.ran += report.seconds
            if act.dying:
                counts.cancelled += 1
                continue
            if result.verdict is Verdict.SUCCEEDED:
                counts.succeeded += 1
                memory.estimates.add(act.plan, act.step, report.seconds)
            elif result.verdict in results.OUTCOME_UNKNOWN:
                counts.interrupted += 1
            else:
                counts.failed += 1
            finished_at = sql.stamp(report.started_at + report.seconds) if report.seconds else memory.stamp
            was_expanding = run.id in memory.expanding
            results.conclude(memory, run, act, result, finished_at)
            if run.id in memory.expanding and not (was_expanding or memory.out_of_time()):
                # Now, so that these items come before whatever the later reports make executable.
                flow.expand(memory, run, flow.ITEMS_PER_LOOP)


def note_starts(memory: Memory, snapshot: Snapshot) -> None:
    """Due before any withdrawal that precedes `record`: Redis does not tell of a result a second time."""
    record(memory, Snapshot(snapshot.now, [], [report._replace(result=None) for report in snapshot.ended]))


def withdraw(memory: Memory, offered: Collection[Act]) -> bool:
    """Put offers back in line. Those that a worker had taken count as running from here; True if any."""
    offered = [act for act in offered if act.state is ActionState.READY]
    if not offered:
        return False
    positions = [(act.queue_id, Offer.position_of(*act.order, act.urgent)) for act in offered]
    taken = {(report.action_id, report.ticket): report for report in memory.broker.withdraw(positions)}
    memory.load_runs({act.process_id for act in offered})
    for act in offered:
        run = memory.run(act.process_id)
        if report := taken.get((act.id, act.ticket)):
            _note_start(memory, run, act, report)
        else:
            give_back(memory, run, act)
    return any(act.state is ActionState.RUNNING for act in offered)


def of_processes(memory: Memory, process_ids: Collection[int]) -> list[Act]:
    return [act for act in memory.flights.values() if act.process_id in process_ids]


def give_back(memory: Memory, run: Run, act: Act) -> None:
    """An action that never began goes back to its place, with no attempt spent."""
    land(memory, act)
    if act.dying:
        return
    if act.state is ActionState.RUNNING:
        act.attempt -= 1
        memory.writes.action(act.id, attempt=act.attempt, started_at=None, worker="")
    act.urgent = False
    if act.queue_id in memory.lines:
        actions.line_up(memory, run, act)
    else:
        actions.enter(memory, run, act)


def land(memory: Memory, act: Act) -> None:
    del memory.flights[act.id]
    if act.dying:
        memory.writes.action(act.id, dying=False)
    if line := memory.lines.get(act.queue_id):
        if line.running.pop(act.id, None) is None:
            del line.offered[act.id]
        memory.dirty_lines.add(act.queue_id)
        if act.key and line.rules.max_per_key:
            line.freed_keys[act.key] += 1


def spend_token(memory: Memory, queue_id: int, started_at: float) -> None:
    line = memory.lines.get(queue_id)
    if line and line.rules.rate:
        # Never before an earlier token, so that they stay in order and none is given back early.
        moment = max(token_time(started_at, line.rules.rate[1]), line.starts[-1] if line.starts else 0)
        line.starts.append(moment)
        memory.writes.starts.append((queue_id, moment))


def _note_start(memory: Memory, run: Run, act: Act, report: Report) -> None:
    act.state, act.started_at, act.attempt = ActionState.RUNNING, report.started_at, act.attempt + 1
    counts = memory.traffic[act.queue_id]
    counts.started += 1
    if report.started_at > act.executable_at > 0:
        counts.waited += report.started_at - act.executable_at
    stamp = sql.stamp(report.started_at)
    memory.writes.action(act.id, state="running", attempt=act.attempt, started_at=stamp, worker=report.worker)
    if act.attempt > 1:
        memory.writes.action(act.id, error="", traceback="", output=None)
    if run.tallies[act.step.name].unfit:
        lifecycle.flag_unfit(memory, run, act.step.name, False)
    if not run.started:
        lifecycle.mark_started(memory, run, stamp)
    if line := memory.lines.get(act.queue_id):
        line.running[act.id] = line.offered.pop(act.id)
        memory.dirty_lines.add(act.queue_id)
        if line.rules.execution_priority is ExecutionPriority.FAIR and not act.urgent:
            line.ranks.started(act.order[0], act.order[1])
        if line.rules.rate:
            spend_token(memory, act.queue_id, report.started_at)
