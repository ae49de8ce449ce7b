"""Workflows that call workflows."""

import pytest

import sluiceway
from sluiceway.operations import actions
from sluiceway.processes.models import Process
from tests.engine.vocabulary import (
    OPERATOR,
    action,
    chain,
    child_of,
    configure,
    deploy,
    failing,
    fresh,
    start,
    states,
    step,
)


@pytest.fixture
def parent(engine):
    deploy("child", *chain("1 2"))
    deploy("parent", step("a", workflow="child"), step("then", "a"))
    return start("parent")


def test_a_child_gets_its_input_and_gives_its_outputs(engine):
    deploy("child", step("twice", value="{{ input.n * 2 }}"))
    deploy("parent", step("a", workflow="child", for_each=[1, 2], **{"with": {"n": "{{ item }}"}}))
    assert sluiceway.outputs(engine.run_to_end(start("parent"))) == {"a": [{"twice": 2}, {"twice": 4}]}


def test_a_child_that_is_not_waited_for_lives_its_own_life(engine):
    deploy("child", step("wait", signal="go"))
    deploy("parent", step("a", workflow="child", wait=False), step("wait", signal="go"))
    parent = engine.run_to_end(start("parent"))
    sluiceway.cancel(parent)
    assert (action(parent).output, states(child_of(parent))) == ({"process": child_of(parent).pk}, "running")


@pytest.mark.parametrize(("name", "words"), [("chld", 'Did you mean "child"?'), ("child", "required")])
def test_a_child_that_cannot_start_fails_the_action(engine, name, words):
    deploy("child", input={"type": "object", "required": ["n"]})
    deploy("parent", step("a", workflow=name))
    parent = engine.run_to_end(start("parent"))
    assert parent.state == "failed"
    assert words in action(parent).error


@pytest.mark.parametrize("retried", ["parent", "child"])
def test_retrying_either_runs_only_what_failed_in_the_child(engine, parent, retried):
    engine.end("1")
    engine.end("2", "errored")
    child = child_of(parent)
    assert states(parent, child) == "failed failed"
    sluiceway.retry(parent if retried == "parent" else child)
    engine.run()
    assert (states(parent, child), engine.order) == ("succeeded succeeded", "1 2 2 then")


def test_a_child_that_is_retried_once_runs_once_although_its_parent_must_queue(engine, parent):
    engine.end("1", "errored")
    configure(workflows_disabled=True)
    sluiceway.retry(child_of(parent))
    engine.end("1", "errored")
    configure(workflows_disabled=False)
    engine.run()
    assert (states(parent), engine.order) == ("failed", "1 1")


def test_the_calling_transition_s_retries_take_up_the_same_child(engine):
    deploy("child", step("1"), failing("2", "1", until_attempt=2))
    deploy("parent", step("a", workflow="child", retries=1))
    assert (engine.run_to_end(start("parent")).state, engine.order) == ("succeeded", "1 2 2")


def test_skipping_what_failed_in_a_child_lets_its_parent_go_on(engine, parent):
    engine.end("1", "errored")
    actions.skip(OPERATOR, action(child_of(parent), "1"))
    engine.run()
    assert (states(parent), engine.order) == ("succeeded", "1 2 then")


def test_a_parent_waits_while_its_child_is_interrupted(engine, parent):
    engine.end("1", "killed")
    child = child_of(parent)
    assert (states(parent, child), child.needs_attention) == ("running interrupted", True)
    sluiceway.retry(child)
    engine.run()
    assert states(parent) == "succeeded"


def test_cancel_reaches_running_actions_and_the_children_that_are_waited_for(engine, parent):
    deploy("grandparent", step("a", workflow="parent"))
    sluiceway.cancel(parent)
    top = start("grandparent")
    engine.start()
    sluiceway.cancel(top)
    lowest = child_of(child_of(top))
    assert (states(top, child_of(top), lowest), action(lowest, "1").dying) == (
        " ".join(["cancelled"] * 3),
        True,
    )
    assert engine.end("1") == ""


def test_a_cancelled_child_fails_its_parent_whose_retry_starts_another(engine, parent):
    engine.tick()
    first = child_of(parent)
    sluiceway.cancel(first)
    assert states(parent) == "failed"
    sluiceway.retry(parent)
    engine.run()
    assert (states(parent, first), fresh(parent).children.count()) == ("succeeded cancelled", 2)


def test_skipping_the_call_cancels_the_child(engine, parent):
    engine.tick()
    actions.skip(OPERATOR, action(parent))
    engine.run()
    assert (states(parent, child_of(parent)), engine.order) == ("succeeded cancelled", "then")


def test_a_timeout_cancels_the_child(engine):
    deploy("child", step("wait", signal="go"))
    deploy("parent", step("a", workflow="child", timeout="1m"))
    parent = engine.run_to_end(start("parent"))
    assert states(parent, child_of(parent)) == "failed cancelled"


def test_children_nest_twenty_deep_and_no_deeper(engine):
    deploy("w", step("a", workflow="w"))
    assert engine.run_to_end(start("w")).state == "failed"
    deepest = Process.objects.latest("pk")
    assert deepest.depth == 20
    assert "more than 20 deep" in action(deepest).error
