"""Stopping and resuming queues, processes, workflows and clients."""

import pytest

import sluiceway
from sluiceway.operations import clients, queue_types, stops
from sluiceway.operations.access import Actor
from sluiceway.queues.models import Client
from tests.engine.vocabulary import (
    OPERATOR,
    action,
    actions_of,
    chain,
    child_of,
    deploy,
    queue,
    reported,
    standing,
    start,
    start_each,
    states,
    step,
)

STOPS = {
    "process": (sluiceway.stop, sluiceway.resume),
    "workflow": (
        lambda process: stops.stop_workflows(OPERATOR, process.workflow_id),
        lambda process: stops.resume_workflows(OPERATOR, process.workflow_id),
    ),
    "client": (
        lambda process: stops.stop_clients(OPERATOR, process.client_id),
        lambda process: stops.resume_clients(OPERATOR, process.client_id),
    ),
}


def test_a_stopped_queue_starts_nothing_across_a_restart_and_resumes_in_the_old_order(engine):
    default = queue(workers=1)
    deploy("w", *chain("1 2"))
    start_each("w", "A B C")
    engine.start()
    assert sluiceway.stop_queue("Default").outcome == "Stopped 1 queue."
    assert engine.end("A.1") == ""
    engine.restart()
    start("w", "D")
    assert engine.busy() == ""
    row = standing(default)
    assert (row.status, row.used_slots, row.hold, row.waiting) == ("stop", 0, 0, 4)
    sluiceway.start_queue("Default")
    engine.run()
    assert engine.order == "A.1 B.1 C.1 A.2 D.1 B.2 C.2 D.2"
    assert reported("stop_queue") + reported("start_queue") == [
        'Stopped queue "Default".',
        'Started queue "Default".',
    ]


def test_a_stop_withdraws_what_was_on_offer_and_leaves_other_queues_alone(engine):
    queue("other")
    deploy("w", step("a"), step("b", queue="other"))
    start("w")
    engine.tick()
    sluiceway.stop_queue("Default")
    assert engine.busy() == "b"


def test_stopping_a_workflow_s_own_queue_stops_the_whole_workflow(engine):
    own, other = queue("own"), queue("other")
    later = [step("here", "a"), step("there", "a", queue="other"), step("nap", "a", delay=0)]
    deploy("w", step("a"), *later, queue="own")
    first = start("w", "A")
    engine.start()
    sluiceway.stop_queue("own")
    second = start("w", "B", priority="real_time")
    assert engine.end("A.a") == ""
    assert actions_of(first) == {"a": "succeeded", "here": "waiting", "there": "held", "nap": "held"}
    assert (states(second), standing(own).waiting, standing(other).hold) == ("queued", 2, 1)
    sluiceway.start_queue("own")
    engine.run()
    assert states(first, second) == "succeeded succeeded"


@pytest.mark.parametrize("what", STOPS)
def test_a_stop_lets_running_actions_finish_and_holds_the_rest(engine, what):
    stop, resume = STOPS[what]
    default = queue(workers=1)
    deploy("w", step("a"), step("b"), step("c", "a"), step("nap", "a", delay=0))
    process = start("w")
    engine.start()
    stop(process)
    assert engine.end("a") == ""
    assert actions_of(process) == {"a": "succeeded", "b": "held", "c": "held", "nap": "held"}
    row = standing(default)
    assert (row.used_slots, row.hold, row.waiting) == (0, 3, 0)
    resume(process)
    engine.run()
    assert (engine.order, states(process)) == ("a b c", "succeeded")


@pytest.mark.parametrize("what", STOPS)
def test_a_stop_keeps_a_queued_process_queued(engine, what):
    stop, resume = STOPS[what]
    deploy("w")
    process = start("w")
    stop(process)
    engine.run()
    assert states(process) == "queued"
    resume(process)
    assert engine.busy() == "a"


def test_a_held_action_takes_no_slot_and_keeps_its_place(engine):
    queue(workers=1)
    deploy("w")
    _, b, *_ = start_each("w", "A B C D")
    engine.start()
    sluiceway.stop(b)
    assert engine.end("A.a") == "C.a"
    sluiceway.resume(b)
    assert engine.end("C.a") == "B.a"


def test_an_action_is_held_until_every_stop_on_it_has_ended(engine):
    queue(max_slots=0)
    deploy("w")
    process = start("w")
    engine.start()
    for stop, _ in STOPS.values():
        stop(process)
    queue(max_slots=-1)
    for _, resume in STOPS.values():
        assert (engine.busy(), action(process).state) == ("", "held")
        resume(process)
    assert engine.busy() == "a"


def test_stopping_a_parent_holds_the_child_that_it_waits_for(engine):
    deploy("child", *chain("1 2"))
    deploy("parent", step("call", workflow="child"))
    parent = start("parent")
    engine.start()
    sluiceway.stop(parent)
    assert engine.end("1") == ""
    assert action(child_of(parent), "2").state == "held"
    sluiceway.resume(parent)
    engine.run()
    assert states(parent) == "succeeded"


def test_stopping_a_client_leaves_the_others_alone(engine):
    other = Actor(clients.create(OPERATOR, "Other").pk, "operator")
    queue_types.resize(other, queue_types.named(other, "Default"), 1)
    deploy("w")
    deploy("w", actor=other)
    stops.stop_clients(OPERATOR, Client.FIRST)
    start("w", "A")
    start("w", "B", client=other.client_id)
    assert engine.busy() == "B.a"
