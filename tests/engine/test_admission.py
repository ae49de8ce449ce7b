"""Which processes are admitted, and when they count against the process limit."""

from datetime import timedelta

import pytest

import sluiceway
from sluiceway.operations import services
from sluiceway.states import Priority
from tests.engine.vocabulary import (
    OPERATOR,
    chain,
    child_of,
    configure,
    deploy,
    failing,
    fresh,
    queue,
    start,
    start_each,
    states,
    step,
)


@pytest.fixture
def one_place(engine):
    queue(workers=6)
    configure(process_limit=1)
    deploy("w")


def test_a_process_is_queued_then_ready_then_running(engine):
    queue(workers=1)
    configure(process_limit=2)
    deploy("w")
    processes = start_each("w", "A B C")
    assert states(*processes) == "queued queued queued"
    engine.start()
    assert states(*processes) == "running ready queued"


def test_the_process_limit_changes_live(engine, one_place):
    start_each("w", "A B C D E")
    assert engine.busy() == "A.a"
    configure(process_limit=3)
    assert engine.busy() == "A.a B.a C.a"
    configure(process_limit=2)
    assert engine.end("A.a") == "B.a C.a"
    configure(process_limit=None)
    assert engine.busy() == "B.a C.a D.a E.a"


@pytest.mark.parametrize("verdict", ["succeeded", "failed", "lost", "killed"])
def test_a_process_counts_until_it_ends_fails_or_is_interrupted(engine, one_place, verdict):
    start_each("w", "A B")
    assert engine.end("A.a", verdict) == "B.a"


@pytest.mark.parametrize("max_parallel", [None, 1])
def test_a_process_keeps_its_place_between_steps_and_between_items(engine, one_place, max_parallel):
    deploy("loop", step("a"), step("b", "a", for_each=[1, 2], max_parallel=max_parallel), step("c", "b"))
    start("loop", "A")
    start("w", "B")
    engine.run()
    assert engine.order == "A.a A.b[0] A.b[1] A.c B.a"


@pytest.mark.parametrize(
    "wait",
    [
        step("wait", delay="1h"),
        step("wait", signal="go"),
        step("wait", approval={"message": "May I?", "group": "Operator"}),
        step("wait", delay="1h", for_each=[1, 2, 3], max_parallel=2),
        failing("wait", retries=1, retry_delay="1h"),
        step("wait", until="{{ false }}", every="1h"),
    ],
    ids=["delay", "signal", "approval", "loop", "retry", "until"],
)
def test_a_process_that_only_waits_does_not_count(engine, one_place, wait):
    deploy("sleeper", wait)
    sleeper, other = start("sleeper"), start("w")
    engine.run()
    assert states(sleeper, other) == "running succeeded"


def test_a_process_that_waits_in_one_branch_and_works_in_another_counts(engine, one_place):
    deploy("both", step("a"), step("wait", signal="go"))
    start("both", "A")
    start("w", "B")
    assert engine.busy() == "A.a"
    assert engine.end("A.a") == "B.a"


def test_a_process_that_wakes_waits_for_a_place_ahead_of_the_queued(engine, one_place):
    deploy("sleeper", step("wait", signal="go"), step("a", "wait"), priority="low")
    sleeper = start("sleeper", "S")
    engine.start()
    start_each("w", "A B", priority="high")
    engine.start()
    sluiceway.signal(sleeper, "go")
    assert engine.busy() == "A.a"
    assert engine.end("A.a") == "S.a"
    assert engine.end("S.a") == "B.a"


def test_admission_goes_by_priority_then_by_queue_priority_then_by_age(engine, one_place):
    queue("first", priority=1)
    queue("last", priority=255)
    deploy("early", queue="first")
    deploy("late", queue="last")
    start("early", "F", priority="low")
    start("late", "E")
    start_each("w", "C D")
    start("early", "B")
    start("late", "A", priority="high")
    engine.run()
    assert engine.order == "A.a B.a C.a D.a E.a F.a"


def test_a_queued_process_s_priority_can_be_changed(engine, one_place):
    *_, c, d = start_each("w", "A B C D")
    engine.start()
    sluiceway.prioritise(c, "High")
    sluiceway.prioritise(d, "real time")
    assert engine.busy() == "A.a D.a"
    assert engine.end("A.a") == "C.a D.a"


def test_a_process_that_is_made_real_time_gives_up_its_place(engine, one_place):
    a, _ = start_each("w", "A B")
    engine.start()
    sluiceway.prioritise(a, "real_time")
    assert engine.busy() == "A.a B.a"


def test_a_process_that_waits_for_its_place_back_goes_on_when_it_is_made_real_time(engine, one_place):
    deploy("sleeper", step("wait", signal="go"), step("a", "wait"))
    sleeper = start("sleeper", "S")
    start("w", "A")
    engine.start()
    sluiceway.signal(sleeper, "go")
    assert engine.busy() == "A.a"
    sluiceway.prioritise(sleeper, "real_time")
    assert engine.busy() == "A.a S.a"


def test_real_time_services_and_sequences_skip_the_limit_and_do_not_count(engine, one_place):
    deploy("service", step("served"), web_service=True)
    deploy("listener", step("heard"), triggers=[{"event": "ping", "in_sequence": True}])
    start("w", "R", priority="real_time")
    call = services.call(OPERATOR, "service", timeout=0)
    sluiceway.event("ping")
    start_each("w", "A B")
    assert engine.busy() == "A.a R.a heard served"
    assert fresh(call).priority == Priority.REAL_TIME
    start("w", "S", priority="real_time")
    assert engine.end("R.a") == "A.a S.a heard served"


def test_a_web_service_with_a_priority_of_its_own_still_skips_the_limit(engine, one_place):
    deploy("service", step("served"), web_service=True, priority="low")
    start("w", "A")
    engine.start()
    call = services.call(OPERATOR, "service", timeout=0)
    assert (engine.busy(), fresh(call).priority) == ("A.a served", Priority.LOW)


def test_a_child_that_is_waited_for_skips_the_limit_and_any_other_queues(engine, one_place):
    deploy("awaited", step("awaited"))
    deploy("spawned", step("spawned"))
    deploy("parent", step("a", workflow="awaited"), step("b", workflow="spawned", wait=False))
    start("parent")
    assert engine.busy() == "awaited"
    assert engine.end("awaited") == "spawned"


def test_ten_parents_three_deep_finish_on_one_worker_and_one_place(engine, one_place):
    queue(workers=1)
    for name, child in (("inner", "w"), ("middle", "inner"), ("outer", "middle")):
        deploy(name, step("call", workflow=child), step("then", "call"))
    parents = sluiceway.start_many("outer", [{}] * 10)
    engine.run()
    assert set(states(*parents).split()) == {"succeeded"}


def test_max_processes_binds_all_but_a_child_that_is_waited_for(engine):
    queue(workers=6)
    deploy("w", max_processes=1)
    deploy("other")
    deploy("parent", step("call", workflow="w"))
    start("w", "A")
    engine.start()
    start("w", "R", priority="real_time")
    start("other", "O")
    start("parent")
    assert engine.busy() == "A.a O.a a"
    engine.end("a")
    assert engine.end("A.a") == "O.a R.a"


def test_while_workflows_are_disabled_nothing_is_admitted_and_the_admitted_go_on(engine):
    deploy("w")
    deploy("parent", step("a"), step("call", "a", workflow="w"), step("spawn", "a", workflow="w", wait=False))
    parent = start("parent")
    engine.start()
    configure(workflows_disabled=True)
    urgent = start("w", priority="real_time")
    engine.run()
    spawned = fresh(parent).children.get(entry="normal")
    assert states(parent, urgent, spawned) == "succeeded queued queued"
    configure(workflows_disabled=False)
    engine.run()
    assert states(urgent, spawned) == "succeeded succeeded"


def test_nothing_ages_by_default(engine, one_place):
    _, waiting = start_each("w", "A B", priority="low")
    engine.start()
    engine.advance(timedelta(days=30), run=False)
    assert fresh(waiting).priority == Priority.LOW


@pytest.mark.parametrize("process_limit", [1, None], ids=["queued", "waiting for a slot"])
def test_what_has_waited_long_enough_moves_up_one_level_as_far_as_high(engine, process_limit):
    queue(workers=1)
    configure(process_limit=process_limit, promote_after=timedelta(seconds=10))
    deploy("w", *chain("a"))
    running, waiting = start_each("w", "A B", priority="low")
    engine.start()
    seen = []
    for _ in range(4):
        engine.advance(9, run=False)
        seen.append(Priority(fresh(waiting).priority).word)
    assert seen == ["low", "medium", "high", "high"]
    assert fresh(running).priority == Priority.LOW
    start("w", "C", priority="high")
    engine.tick()
    assert engine.end("A.a") == "B.a"


def test_a_retried_process_ages_from_its_retry(engine):
    deploy("w")
    process = start("w", priority="low")
    engine.end("a", "errored")
    configure(workflows_disabled=True, promote_after=timedelta(seconds=10))
    engine.advance(11)
    sluiceway.retry(process)
    engine.advance(9)
    assert fresh(process).priority == Priority.LOW
    engine.advance(3)
    assert fresh(process).priority == Priority.MEDIUM


def test_children_inherit_their_parent_s_priority_and_follow_a_change_of_it(engine):
    deploy("w", step("wait", signal="go"), priority="high")
    deploy("parent", step("call", workflow="w"))
    parent = start("parent", priority="low")
    engine.run()
    assert child_of(parent).priority == Priority.LOW
    sluiceway.prioritise(parent, "medium")
    assert child_of(parent).priority == Priority.MEDIUM
