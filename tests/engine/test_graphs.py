"""When a transition runs, what a loop gives, and what a failure does to the rest."""

from itertools import permutations

import pytest

import sluiceway
from tests.engine.vocabulary import action, actions_of, deploy, failing, fresh, queue, start, states, step

PREDECESSORS = [step("good"), failing("bad"), step("off", when=False), step("blocked", "bad")]


@pytest.mark.parametrize(
    ("outcome", "runs_after"),
    [
        ("success", ["good", "good off"]),
        ("not_failed", ["good", "off", "good off"]),
        ("failure", ["bad", "blocked", "good bad", "off bad"]),
        ("any", ["good", "bad", "off", "blocked", "good off", "good bad", "off bad"]),
    ],
)
def test_outcome_decides_whether_a_transition_runs(engine, outcome, runs_after):
    cases = ["good", "bad", "off", "blocked", "good off", "good bad", "off bad"]
    deploy("w", *PREDECESSORS, *(step(f"after {case}", case, outcome=outcome) for case in cases))
    process = engine.run_to_end(start("w"))
    ran = actions_of(process)
    assert [case for case in cases if ran.get(f"after {case}") == "succeeded"] == runs_after


def test_a_skip_passes_down_and_its_output_is_null(engine):
    last = step("c", "b", outcome="not_failed", value="{{ [outputs.a, outputs.b] }}")
    deploy("w", step("a", when="{{ input.go }}", value=1), step("b", "a", value=2), last)
    process = engine.run_to_end(start("w", input={"go": False}))
    assert actions_of(process) == {"a": "skipped", "b": "skipped", "c": "succeeded"}
    assert sluiceway.outputs(process) == {"a": None, "b": None, "c": [None, None]}


def test_a_join_after_a_skipped_and_a_slow_branch_waits_and_runs_once_in_every_order(engine):
    queue(workers=3)
    deploy("w", step("x"), step("off", "x", when=False), step("y"), step("z"), step("join", "off y z"))
    for *first, last in permutations("xyz"):
        start("w")
        for name in first:
            assert "join" not in engine.end(name)
        assert engine.end(last) == "join"
        assert engine.end("join") == ""


def test_independent_branches_finish_and_a_handler_does_not_undo_the_failure(engine):
    handler = step("handler", "bad", outcome="failure", value="{{ errors.bad }}")
    deploy("w", failing("bad"), step("next", "bad"), handler, step("slow"), step("more", "slow"))
    process = start("w")
    assert engine.end("bad") == "handler slow"
    assert (states(process), fresh(process).needs_attention) == ("running", True)
    engine.run()
    assert (states(process), engine.order) == ("failed", "bad slow handler more")
    assert "boom" in sluiceway.outputs(process)["handler"]


def test_a_loop_gives_its_results_in_input_order(engine):
    queue(workers=3)
    deploy("w", step("a", for_each=["x", "y", "z"], value="{{ item }}{{ index }}"))
    process = start("w")
    for label in ("a[2]", "a[0]", "a[1]"):
        engine.end(label)
    assert sluiceway.outputs(process) == {"a": ["x0", "y1", "z2"]}


def test_an_empty_loop_succeeds(engine):
    deploy("w", step("a", for_each="{{ input.items }}"), step("b", "a", value="{{ outputs.a }}"))
    process = engine.run_to_end(start("w", input={"items": []}))
    assert (process.state, sluiceway.outputs(process)) == ("succeeded", {"a": [], "b": []})


def test_a_loop_over_anything_but_a_list_fails_with_a_clear_error(engine):
    deploy("w", step("a", for_each="{{ input.items }}"))
    for items, words in [("abc", "a text"), ({}, "an object"), (None, "null"), (3, "a number")]:
        process = engine.run_to_end(start("w", input={"items": items}))
        assert process.state == "failed"
        assert f"must give a list, but gave {words}" in action(process).error


def test_when_is_judged_for_each_item(engine):
    deploy("w", step("a", for_each=[1, 2, 3], when="{{ item != 2 }}", value="{{ item }}"))
    process = engine.run_to_end(start("w"))
    assert (engine.order, sluiceway.outputs(process)) == ("a[0] a[2]", {"a": [1, None, 3]})


@pytest.mark.parametrize(("tolerate", "state"), [(0, "failed"), (1, "failed"), (2, "succeeded")])
def test_all_items_run_and_the_loop_fails_past_its_tolerance(engine, tolerate, state):
    loop = failing("a", for_each=[False, True, False, True], unless="{{ item }}", tolerate=tolerate)
    deploy("w", loop, step("b", "a", outcome="any", value="{{ errors.a }}"))
    process = engine.run_to_end(start("w"))
    outputs = sluiceway.outputs(process)
    assert (process.state, process.needs_attention) == (state, state == "failed")
    assert outputs["a"] == [None, "fine", None, "fine"]
    assert [error["index"] for error in outputs["b"]] == [0, 2]


def test_max_parallel_bounds_the_items_that_run(engine):
    queue(workers=4)
    deploy("w", step("a", for_each=[0, 1, 2, 3, 4], when="{{ item != 2 }}", max_parallel=2))
    start("w")
    assert engine.busy() == "a[0] a[1]"
    assert engine.end("a[1]", "failed") == "a[0] a[3]"
    assert engine.end("a[0]") == "a[3] a[4]"


def test_a_loop_of_several_chunks_joins_once(engine):
    loop = step("a", for_each="{{ input.items }}", when="{{ item % 500 == 0 }}", value="{{ item }}")
    deploy("w", loop, step("join", "a", value="{{ outputs.a | length }}"))
    process = engine.run_to_end(start("w", input={"items": list(range(1200))}))
    assert (engine.order, action(process, "join").output) == ("a[0] a[500] a[1000] join", 1200)


def test_a_bad_expression_fails_its_process_alone(engine):
    deploy("w", step("a", value="{{ input.wanted }}"))
    bad, good = start("w"), start("w", input={"wanted": 1})
    engine.run()
    assert states(bad, good) == "failed succeeded"
    assert "wanted" in action(bad).error
