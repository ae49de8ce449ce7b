"""Skip, Cancel and Ignore queue."""

import pytest

import sluiceway
from sluiceway.errors import Conflict
from sluiceway.operations import actions, orders
from sluiceway.processes.models import Order
from sluiceway.queues.models import Worker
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
    standing,
    start,
    start_each,
    states,
    step,
)


@pytest.mark.parametrize("verdict", ["errored", "lost", "killed"])
def test_skip_goes_on_as_if_the_action_had_succeeded_with_no_output(engine, verdict):
    deploy("w", step("a"), step("b", "a", value="{{ [outputs.a] }}"))
    process = start("w")
    engine.end("a", verdict)
    actions.skip(OPERATOR, action(process))
    assert engine.run_to_end(process).state == "succeeded"
    assert sluiceway.outputs(process) == {"a": None, "b": [None]}


def test_skip_reaches_what_waits_or_sleeps_but_not_what_runs(engine):
    queue(workers=1)
    deploy("w", step("a"), step("b"), step("c", signal="go"), step("d", "b c"))
    process = start("w")
    engine.start()
    order = actions.skip(OPERATOR, process.actions.all())
    assert (order.done, order.refused) == (2, 1)
    engine.run()
    assert (states(process), engine.order) == ("succeeded", "a d")


def test_a_loop_goes_on_once_all_of_its_failed_items_are_skipped(engine):
    deploy("w", failing("a", for_each=[0, 1, 0], unless="{{ item }}"), step("b", "a"))
    process = engine.run_to_end(start("w"))
    actions.skip(OPERATOR, action(process, index=0))
    assert engine.run_to_end(process).state == "failed"
    actions.skip(OPERATOR, action(process, index=2))
    assert engine.run_to_end(process).state == "succeeded"
    assert sluiceway.outputs(process)["a"] == [None, "fine", None]


def test_orders_that_one_tick_finds_are_carried_out_one_after_the_other(engine):
    deploy("w", step("a", signal="go", timeout=1), step("wait", signal="end"))
    process = start("w")
    engine.advance(2)
    for verb in (Order.Verb.RETRY_ACTION, Order.Verb.SKIP):
        orders.place(OPERATOR, verb, [action(process).pk], {})
    engine.tick()
    assert actions_of(process) == {"a": "skipped", "wait": "sleeping"}


def test_cancel_ends_every_live_action_and_a_late_result_changes_nothing(engine):
    queue(workers=1)
    deploy("w", *chain("a b"), step("c"), step("d", delay=5), step("e", "a", outcome="any"))
    process = start("w")
    engine.start()
    sluiceway.cancel(process)
    engine.advance(10)
    assert (states(process), engine.order) == ("cancelled", "a")
    assert actions_of(process) == dict.fromkeys("acd", "cancelled")


def test_cancel_takes_queued_and_failed_processes_and_refuses_those_that_have_ended(engine):
    deploy("w", failing("a", unless="{{ process.key == 'good' }}"))
    good, bad = start_each("w", "good bad")
    engine.run()
    queued = start("w")
    order = sluiceway.cancel([good, bad, queued])
    assert (order.done, order.refused) == (2, 1)
    assert (states(good, bad, queued), fresh(bad).needs_attention) == ("succeeded cancelled cancelled", False)
    with pytest.raises(Conflict, match="it is cancelled"):
        sluiceway.retry(bad)


def test_ignore_queue_starts_one_action_past_the_limit(engine):
    default = queue(workers=1)
    deploy("w")
    *_, c = start_each("w", "A B C")
    engine.start()
    actions.ignore_queue(OPERATOR, action(c))
    assert (engine.busy(), standing(default).used_slots) == ("A.a C.a", 2)
    assert engine.end("A.a") == "C.a"
    assert engine.end("C.a") == "B.a"


@pytest.mark.parametrize(
    "stop", [lambda _: sluiceway.stop_queue("Default"), sluiceway.stop], ids=["queue", "process"]
)
def test_ignore_queue_starts_one_action_past_a_stop(engine, stop):
    deploy("w", *chain("a b"))
    process = start("w")
    engine.tick()
    stop(process)
    actions.ignore_queue(OPERATOR, action(process))
    assert engine.end("a") == ""


def test_ignore_queue_is_refused_with_no_idle_worker_and_no_room_in_the_budget(engine):
    queue(workers=1)
    configure(booked_vcores=8)
    deploy("w")
    a, b = start_each("w", "A B")
    engine.start()
    with pytest.raises(Conflict, match="no room for a one-off worker"):
        actions.ignore_queue(OPERATOR, action(b))
    with pytest.raises(Conflict, match="does not wait for a slot"):
        actions.ignore_queue(OPERATOR, action(a))
    assert (engine.busy(), Worker.objects.count()) == ("A.a", 0)
