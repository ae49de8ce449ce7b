"""What must be true between any two ticks: the tallies, the rows and the dispatcher's memory agree."""

from collections import Counter, defaultdict

from sluiceway.lanes import Lane
from sluiceway.policy.admission import needs_place
from sluiceway.processes.models import Action, Process
from sluiceway.processes.tally import pack, unpack
from sluiceway.states import ADMITTED, IDLE_SLEEP, IN_FLIGHT, LIVE_ACTION, Entry, Place, Sleep, StepState


def audit(rehearsal):
    rehearsal.tick()
    processes = list(Process.objects.defer("input"))
    actions = list(Action.objects.defer("input", "output"))
    current = defaultdict(lambda: defaultdict(list))
    for action in actions:
        if action.superseded:
            assert action.state not in LIVE_ACTION, f"{action} is history, and {action.state}"
        else:
            current[action.process_id][action.transition].append(action)
    for process in processes:
        _check_process(process, current[process.pk])
    _check_memory(rehearsal._memory, processes, actions)


def _check_process(process, by_transition):
    tallies = unpack(process.steps)
    live = [action for actions in by_transition.values() for action in actions if action.state in LIVE_ACTION]
    if process.state in ("succeeded", "failed", "cancelled", "removed"):
        assert not live, f"{process} is {process.state}, with live actions"
    if process.state in ADMITTED:
        assert live, f"{process} is {process.state}, with nothing to wait for"
    else:
        assert process.place == Place.NONE, process
    if not needs_place(Entry(process.entry), process.priority):
        assert process.place == Place.NONE, f"{process} skips the process limit, and has a place"
    if process.state in ("failed", "interrupted"):
        assert process.needs_attention, process
    if process.state in ("cancelled", "removed"):
        assert not process.needs_attention, process
        return
    assert by_transition.keys() <= tallies.keys(), process
    for name, tally in tallies.items():
        actions = by_transition.get(name, [])
        states, sleeps = Counter(a.state for a in actions), Counter(a.sleep for a in actions)
        assert {
            "made": tally.made,
            "ended well": tally.passed + tally.skipped,
            "failed": tally.failed,
            "interrupted": tally.interrupted,
            "idle": tally.idle,
            "deferred": tally.deferred,
            "active": tally.state is StepState.ACTIVE,
        } == {
            "made": len(actions),
            "ended well": states["succeeded"] + states["skipped"],
            "failed": states["failed"],
            "interrupted": states["interrupted"],
            "idle": sum(sleeps[why] for why in IDLE_SLEEP),
            "deferred": sleeps[Sleep.TURN],
            "active": any(states[state] for state in LIVE_ACTION),
        }, f"{process}, transition {name}"


def _check_memory(memory, processes, actions):
    admitted = [process for process in processes if process.state in ADMITTED]
    assert memory.placed == sum(process.place == Place.TAKEN for process in admitted)
    assert memory.admitted == Counter(Lane.parse(process.lane) for process in admitted)
    in_flight = {action.pk for action in actions if action.state in IN_FLIGHT or action.dying}
    assert memory.flights.keys() == in_flight
    assert {pk for line in memory.lines.values() for pk in (*line.running, *line.offered)} == in_flight
    for process in processes:
        if run := memory.known_run(process.pk):
            remembered = run.state, run.place, run.priority, bool(run.stopped), unpack(pack(run.tallies))
            stored = process.state, process.place, process.priority, process.stopped, unpack(process.steps)
            assert remembered == stored, process
