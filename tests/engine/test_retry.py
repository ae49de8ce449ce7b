"""Retry, and Retry on the current version."""

import pytest

import sluiceway
from sluiceway.dispatcher import retrying
from sluiceway.errors import Conflict
from sluiceway.operations import actions, retries
from tests.engine.vocabulary import (
    OPERATOR,
    action,
    actions_of,
    chain,
    configure,
    deploy,
    failing,
    fresh,
    queue,
    start,
    states,
    step,
)


def test_retry_reruns_what_failed_and_what_follows_from_it(engine):
    queue(workers=1)
    handlers = [step("alarm", "b", outcome="failure"), step("tidy", "b", outcome="any")]
    deploy("w", step("a"), failing("b", "a", until_attempt=2), step("c", "b"), *handlers, step("aside"))
    process = engine.run_to_end(start("w"))
    preview = retries.preview(OPERATOR, process)
    assert [name.transition for name in (*preview.reruns, *preview.handlers)] == ["b", "alarm", "tidy"]
    sluiceway.retry(process)
    assert not fresh(process).needs_attention
    engine.run()
    assert engine.order == "a aside b alarm tidy b c tidy"
    assert (states(process), action(process, "alarm").state) == ("succeeded", "skipped")


@pytest.mark.parametrize("verdict", ["errored", "lost", "killed"])
def test_retry_passes_admission_again(engine, verdict):
    configure(process_limit=1)
    deploy("w")
    process = start("w", "A")
    start("w", "B")
    engine.end("A.a", verdict)
    sluiceway.retry(process)
    assert (states(process), engine.busy()) == ("queued", "B.a")
    assert engine.end("B.a") == "A.a"


def test_retry_gives_back_all_of_the_retries(engine):
    deploy("w", failing("a", retries=1))
    process = engine.run_to_end(start("w"))
    sluiceway.retry(process)
    assert (engine.run_to_end(process).state, engine.order) == ("failed", "a a a a")


def test_retry_is_refused_where_nothing_went_wrong_and_the_rest_go_on(engine):
    deploy("w", failing("a", unless="{{ input.fine }}", until_attempt=2))
    good, bad = start("w", input={"fine": True}), start("w", input={"fine": False})
    engine.run()
    with pytest.raises(Conflict, match="it is succeeded"):
        sluiceway.retry(good)
    order = sluiceway.retry([good, bad])
    assert (order.done, order.refused, engine.run_to_end(bad).state) == (1, 1, "succeeded")


def test_retrying_a_loop_runs_only_its_failed_items_within_max_parallel(engine, monkeypatch):
    monkeypatch.setattr(retrying, "PER_TICK", 2)
    queue(workers=4)
    loop = failing("a", for_each=[0, 1, 0, 0, 1], unless="{{ item }}", until_attempt=2, max_parallel=2)
    deploy("w", loop)
    process = engine.run_to_end(start("w"))
    sluiceway.retry(process)
    assert engine.busy() == "a[0] a[2]"
    assert engine.end("a[0]") == "a[2] a[3]"
    engine.run()
    assert sluiceway.outputs(process) == {"a": ["fine"] * 5}


def test_one_action_can_be_retried_while_its_process_runs_and_its_handler_is_called_off(engine):
    deploy("w", step("a"), step("alarm", "a", outcome="failure"), step("wait", signal="go"))
    process = start("w")
    assert engine.end("a", "errored") == "alarm"
    actions.retry(OPERATOR, action(process))
    engine.end("alarm", "killed")
    engine.end("a")
    assert actions_of(process) == {"a": "succeeded", "alarm": "skipped", "wait": "sleeping"}
    assert (states(process), fresh(process).needs_attention) == ("running", False)


def test_a_tolerated_failure_is_not_retried(engine):
    deploy("w", failing("a", for_each=[1], tolerate=1), step("wait", "a", signal="go"))
    process = engine.run_to_end(start("w"))
    with pytest.raises(Conflict, match="tolerance"):
        actions.retry(OPERATOR, action(process, index=0))


def test_retry_after_a_kill_releases_what_was_held(engine):
    queue(workers=1)
    deploy("w", step("a"), step("b"), step("nap", delay=1), step("c", "nap"))
    process = start("w")
    engine.end("a", "killed")
    engine.advance(5)
    sluiceway.retry(process)
    engine.run()
    assert (states(process), engine.order) == ("succeeded", "a b c a")


def test_a_stopped_process_that_is_retried_waits_until_it_is_resumed(engine):
    deploy("w")
    process = start("w")
    engine.start()
    sluiceway.stop(process)
    engine.end("a", "errored")
    sluiceway.retry(process)
    assert engine.busy() == ""
    sluiceway.resume(process)
    assert engine.busy() == "a"


def test_retry_on_the_current_version_keeps_succeeded_outputs_by_name(engine):
    deploy("w", step("a", value="old"), step("dropped"), failing("b", "a"), step("c", "b"))
    process = engine.run_to_end(start("w"))
    fixed = [step("new", "a", value="{{ outputs.a }}!"), step("b", "new", value="{{ outputs.new }}")]
    deploy("w", step("a", value="new"), *fixed, step("d", "b"))
    sluiceway.retry(process, current_version=True)
    assert engine.run_to_end(process).state == "succeeded"
    assert sluiceway.outputs(process) == {"a": "old", "new": "old!", "b": "old!", "d": None}
    assert process.version.number == 2


def test_on_the_current_version_nothing_starts_before_a_new_step_that_it_follows(engine):
    deploy("w", step("kept"), failing("b", "kept"))
    process = engine.run_to_end(start("w"))
    deploy("w", step("new", value=1), step("kept", "new"), step("b", "kept", value="{{ outputs.new }}"))
    sluiceway.retry(process, current_version=True)
    assert engine.busy() == "new"
    assert (engine.run_to_end(process).state, engine.order) == ("succeeded", "kept b new b")


@pytest.mark.parametrize(("items", "reruns"), [([1, 0], "a[1]"), ([1, 0, 2], "a[0] a[1] a[2]")])
def test_on_the_current_version_a_loop_keeps_its_succeeded_items_if_its_list_is_the_same(
    engine, items, reruns
):
    queue(workers=3)
    deploy("w", failing("a", for_each=[1, 0], unless="{{ item }}"))
    process = engine.run_to_end(start("w"))
    deploy("w", step("a", for_each=items))
    sluiceway.retry(process, current_version=True)
    assert engine.busy() == reruns
    assert engine.run_to_end(process).state == "succeeded"


def test_a_process_cannot_change_its_version_while_it_runs(engine):
    deploy("w", step("a"), step("b"))
    process = start("w")
    engine.end("a", "errored")
    deploy("w", *chain("a b"))
    with pytest.raises(Conflict, match="while it runs"):
        sluiceway.retry(process, current_version=True)
