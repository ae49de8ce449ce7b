"""Values that are too large, or not JSON, fail their own action and nothing else."""

import pytest

from sluiceway import data
from tests.engine.vocabulary import action, deploy, start, states, step


@pytest.mark.parametrize("wanted", ["nul", "nan", "surrogate", "object"])
def test_a_result_that_cannot_be_stored_fails_its_action_alone(engine, wanted):
    deploy("odd", step("a", call="tests.tasks.unstorable", **{"with": {"kind": wanted}}))
    deploy("w")
    bad, good = start("odd"), start("w")
    engine.run()
    assert states(bad, good) == "failed succeeded"


def test_a_loop_takes_a_hundred_thousand_items_and_no_more(engine):
    deploy("w", step("a", for_each="{{ input.items }}", max_parallel=1))
    most, more = (start("w", input={"items": [0] * count}) for count in (100_000, 100_001))
    assert engine.busy() == "a[0]"
    assert states(most, more) == "running failed"
    assert "100,001 items; the limit is 100,000" in action(more).error


def test_an_input_or_a_child_s_output_that_grows_past_the_limit_fails_its_action(engine, monkeypatch):
    deploy("twice", step("a", value=["{{ input.text }}", "{{ input.text }}"]))
    deploy("child", step("a", value="{{ input.text }}"), step("b", value="{{ input.text }}"))
    deploy("parent", step("a", workflow="child", **{"with": "{{ input }}"}))
    processes = [start(name, input={"text": "x" * 6000}) for name in ("twice", "parent")]
    monkeypatch.setattr(data, "MAX_BYTES", 10_000)
    engine.run()
    assert states(*processes) == "failed failed"
    assert all("limit" in action(process).error for process in processes)
