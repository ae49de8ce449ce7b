"""Which queue type an action runs on, and which version a process follows."""

import pytest

import sluiceway
from sluiceway.errors import Conflict
from sluiceway.operations import queue_types, workflows
from tests.engine.vocabulary import (
    OPERATOR,
    action,
    child_of,
    configure,
    deploy,
    failing,
    queue,
    start,
    states,
    step,
)


def queues_of(process, names):
    return " ".join(action(process, name).queue_type.name for name in names)


def test_default_serves_what_names_no_other_and_outlives_a_rename(engine):
    default = queue()
    assert default.workers == 2
    deploy("w")
    queue_types.edit(OPERATOR, default, name="Common")
    assert queues_of(engine.run_to_end(start("w")), "a") == "Common"
    configure(workflows_disabled=True)
    with pytest.raises(Conflict, match="it is the default"):
        queue_types.delete(OPERATOR, default)


def test_an_override_comes_before_the_transition_s_own_and_that_before_the_workflow_s(engine):
    for name in ("override", "own", "shared"):
        queue(name)
    deploy("w", step("a", queue="own"), step("b", queue="{{ input.queue }}"), step("c"), queue="shared")
    moved = start("w", input={"queue": "unknown"}, queues=dict.fromkeys("abc", "override"))
    plain = start("w", input={"queue": "own"})
    engine.run()
    assert queues_of(moved, "abc") == "override override override"
    assert queues_of(plain, "abc") == "own own shared"


@pytest.mark.parametrize(("own", "expected"), [(None, "caller"), ("own", "own")])
def test_a_child_runs_on_the_calling_transition_s_queue_type_unless_it_names_one(engine, own, expected):
    queue("caller")
    queue("own")
    deploy("child", queue=own)
    deploy("parent", step("call", workflow="child", queue="caller"))
    assert queues_of(child_of(engine.run_to_end(start("parent"))), "a") == expected


def test_an_unknown_queue_type_is_an_error_and_no_fall_back(engine):
    queue("images")
    deploy("w", step("a", queue="{{ input.queue }}"))
    process = engine.run_to_end(start("w", input={"queue": "imges"}))
    assert (process.state, engine.order) == ("failed", "")
    assert 'no queue type "imges". Did you mean "images"?' in action(process).error


def test_an_action_whose_queue_type_was_deleted_while_it_slept_fails_alone(engine):
    gone = queue("gone")
    deploy("child", step("wait", signal="go"), step("a", "wait", queue="{{ input.queue }}"))
    process = engine.run_to_end(start("child", input={"queue": "gone"}))
    configure(workflows_disabled=True)
    queue_types.delete(OPERATOR, gone)
    sluiceway.signal(process, "go")
    engine.run()
    assert states(process) == "failed"


def test_a_process_and_its_retries_keep_their_version(engine):
    deploy("w", failing("a", until_attempt=3, retries=1), step("b", "a", value="old"))
    old = start("w")
    engine.run()
    workflow = deploy("w", step("a"), step("b", "a", value="new"))
    new = start("w")
    assert engine.run_to_end(old).state == "failed"
    sluiceway.retry(old)
    workflows.publish_again(OPERATOR, workflow.versions.get(number=1))
    again = start("w")
    engine.run()
    assert [sluiceway.outputs(process)["b"] for process in (old, new)] == ["old", "new"]
    assert action(again).state == "sleeping"
