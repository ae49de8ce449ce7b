"""Each limit gives a clear refusal, within a cap on memory and on processor time."""

import pytest

from sluiceway import testing
from sluiceway.dispatcher import inputs, sleepers
from sluiceway.processes.models import Process
from sluiceway.testing import Rehearsal
from sluiceway.workflows.models import ArmedTrigger
from tests.faults import excesses

EXPECTED = {
    "long_file": ("refused", "2 MB"),
    "multiplying_aliases": ("refused", "100,000"),
    "deep_file": ("refused", "40"),
    "many_transitions": ("refused", "1,000"),
    "large_input": ("refused", "10 MB"),
    "deep_input": ("refused", "100 deep"),
    "largest_input_and_output": ("succeeded", ""),
    "endless_output": ("failed", "10 MB"),
    "multiplying_expression": ("failed", "replace"),
    "long_loop": ("failed", "100,000"),
    "endless_children": ("failed", "20 deep"),
    "backtracking_pattern": ("refused", "does not match"),
    "looking_pattern": ("refused", "look-around"),
    "backtracking_property_pattern": ("failed", "took more than 1 s"),
    "multiplying_references": ("failed", "took more than 1 s"),
}
SLOW = {"patternProperties": {"^(a+)+$": {}}}
SLOW_KEY = "a" * 100 + "!"


@pytest.mark.parametrize("name", EXPECTED)
def test_a_limit_is_named(cluster, name):
    part = cluster.run("tests.faults.excesses.attempt", name)

    assert part.wait(100) == 0
    outcome, words = EXPECTED[name]
    assert any(line.startswith(outcome) for line in part.output.splitlines())
    assert words in part.output


@pytest.fixture
def _little_time(db, monkeypatch):
    monkeypatch.setattr(inputs, "MOST_SECONDS", 0.03)
    monkeypatch.setattr(sleepers, "MOST_CHECKING", 0.001)


@pytest.mark.usefixtures("_little_time")
def test_children_whose_inputs_are_slow_to_check_do_not_all_begin_in_one_tick(monkeypatch):
    tick, failed = testing.tick, set()

    def tick_and_count(*arguments, **named):
        gates = tick(*arguments, **named)
        failed.add(process.actions.filter(state="failed").count())
        return gates

    monkeypatch.setattr(testing, "tick", tick_and_count)
    excesses.deploy(excesses.NOTHING, name="child", input={"properties": {"x": SLOW}})
    loop = {"name": "each", "workflow": "child", "for_each": "{{ input.items }}", "with": {"x": "{{ item }}"}}
    process = excesses.start(loop, given={"items": [{SLOW_KEY: 1}] * 4 + [{}]})
    with Rehearsal() as rehearsal:
        rehearsal.run_to_end(process)

    assert failed >= {1, 2, 3, 4}
    assert [action.state for action in process.actions.order_by("index")] == ["failed"] * 4 + ["succeeded"]
    assert {action.attempt for action in process.actions.all()} == {1}


@pytest.mark.usefixtures("_little_time")
def test_a_schedule_whose_input_is_slow_to_check_fails_alone():
    excesses.deploy(excesses.NOTHING, name="slow", input=SLOW, triggers=[{"cron": "* * * * *"}])
    ArmedTrigger.objects.update(definition={"cron": "* * * * *", "input": {SLOW_KEY: 1}})
    with Rehearsal() as rehearsal:
        rehearsal.advance(60)
        assert rehearsal.run_to_end(excesses.start(excesses.NOTHING)).state == "succeeded"

    assert "took more than" in ArmedTrigger.objects.get().error
    assert Process.objects.count() == 1
