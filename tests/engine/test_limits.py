"""How many of a queue type's actions run at once, and how often they may start."""

import pytest
from django.core.exceptions import ValidationError

import sluiceway
from sluiceway.operations import actions, queues
from tests.engine.vocabulary import (
    OPERATOR,
    action,
    deploy,
    failing,
    queue,
    standing,
    start,
    start_each,
    states,
    step,
)

KEYED = step("a", key="{{ process.key[0] }}")


@pytest.mark.parametrize(("max_slots", "expected"), [(-1, 3), (0, 0), (2, 2), (9, 3)])
def test_the_limit_is_the_lesser_of_workers_and_max_slots(engine, max_slots, expected):
    default = queue(workers=3, max_slots=max_slots)
    deploy("w")
    start_each("w", "A B C D E")
    assert len(engine.busy().split()) == expected
    row = standing(default)
    assert (row.used_slots, row.waiting, row.status) == (
        expected,
        5 - expected,
        "start" if expected else "no_slots",
    )


def test_a_lowered_limit_kills_nothing_and_a_raised_one_applies_at_once(engine):
    default = queue(workers=3)
    deploy("w")
    start_each("w", "A B C D E F")
    engine.start()
    queue(max_slots=1)
    assert engine.busy() == "A.a B.a C.a"
    assert standing(default).used_slots == 3
    assert engine.end("A.a") == "B.a C.a"
    assert engine.end("B.a") == "C.a"
    assert engine.end("C.a") == "D.a"
    queue(max_slots=-1)
    assert engine.busy() == "D.a E.a F.a"


def test_a_limit_of_one_is_a_lock_across_workflows(engine):
    queue("lock")
    deploy("one", step("a", queue="lock"), step("b", queue="lock"))
    deploy("two", queue="lock", priority="real_time")
    start("one", "A")
    assert engine.busy() == "A.a"
    start("two", "B")
    engine.restart()
    assert engine.busy() == "A.a"
    assert engine.end("A.a") == "B.a"
    assert engine.end("B.a") == "A.b"


def test_a_lock_covers_one_attempt(engine):
    queue("lock")
    deploy("w", failing("a", retries=1, queue="lock"))
    start_each("w", "A B")
    assert engine.end("A.a") == "B.a"
    engine.advance(2, run=False)
    assert engine.busy() == "B.a"
    assert engine.end("B.a") == "A.a"


def test_a_cancelled_action_keeps_the_lock_until_its_worker_is_dead(engine):
    lock = queue("lock")
    deploy("w", queue="lock")
    a, _ = start_each("w", "A B")
    engine.start()
    sluiceway.cancel(a)
    engine.restart()
    assert (engine.busy(), standing(lock).used_slots) == ("A.a", 1)
    assert engine.end("A.a", "killed") == "B.a"
    assert (states(a), action(a).state) == ("cancelled", "cancelled")


def test_an_exclusive_queue_type_refuses_every_way_round_its_lock(engine):
    lock = queue("lock", workers=2, max_slots=1, exclusive=True)
    deploy("w", queue="lock")
    _, b = start_each("w", "A B")
    engine.start()
    for attempt in (
        lambda: queue("lock", max_slots=2),
        lambda: queues.modify(OPERATOR, lock, max_slots=-1),
        lambda: actions.ignore_queue(OPERATOR, action(b)),
        lambda: start("w", queues={"a": "Default"}),
    ):
        with pytest.raises(ValidationError, match="exclusive"):
            attempt()
    assert engine.busy() == "A.a"


def test_no_period_holds_more_starts_than_the_rate_limit_through_retries_and_restarts(engine):
    queue(workers=4, rate_limit="3/10s")
    deploy("w", failing("a", until_attempt=2, retries=1))
    processes = start_each("w", "A B C D E F")
    for _ in range(5):
        engine.advance(7)
        engine.restart()
    starts = [attempt.started_at for attempt in engine.started]
    assert (len(starts), states(*processes)) == (12, " ".join(["succeeded"] * 6))
    assert all(later - earlier >= 10 for earlier, later in zip(starts, starts[3:], strict=False))


def test_an_action_that_waited_for_a_slot_counts_against_the_rate_limit_from_its_start(engine):
    queue(workers=1, rate_limit="2/10s")
    deploy("w")
    start_each("w", "A B C D")
    engine.start()
    engine.advance(60, run=False)
    engine.run()
    assert engine.order == "A.a B.a C.a"
    engine.advance(11)
    assert engine.order == "A.a B.a C.a D.a"


def test_a_key_at_its_limit_lets_others_pass(engine):
    queue(workers=4, max_per_key=2)
    deploy("w", KEYED)
    start_each("w", "x1 x2 x3 x4 y1")
    assert engine.busy() == "x1.a x2.a y1.a"
    assert engine.end("y1.a") == "x1.a x2.a"
    assert engine.end("x2.a") == "x1.a x3.a"
    queue(max_per_key=None)
    assert engine.busy() == "x1.a x3.a x4.a"


def test_actions_without_a_key_have_no_limit_per_key(engine):
    queue(max_per_key=1)
    deploy("w")
    start_each("w", "A B")
    assert engine.busy() == "A.a B.a"


def test_an_action_whose_key_comes_free_has_kept_its_place(engine):
    queue(workers=1, max_per_key=1)
    deploy("w", KEYED)
    start_each("w", "x1 x2 y1 x3 y2")
    engine.run()
    assert engine.order == "x1.a x2.a y1.a x3.a y2.a"


def test_a_key_goes_on_when_its_next_action_is_cancelled_or_held(engine):
    queue(max_per_key=1)
    deploy("w", KEYED)
    _, second, third, _ = start_each("w", "x1 x2 x3 x4")
    engine.start()
    sluiceway.cancel(second)
    sluiceway.stop(third)
    assert engine.end("x1.a") == "x4.a"
    sluiceway.resume(third)
    assert engine.end("x4.a") == "x3.a"


@pytest.mark.parametrize(("key", "words"), [([1], "text or a number"), ("x" * 201, "the limit is 200")])
def test_a_bad_key_fails_its_action_alone(engine, key, words):
    deploy("w", step("a", key="{{ input.key }}"))
    bad, good = start("w", input={"key": key}), start("w", input={"key": 7})
    engine.run()
    assert states(bad, good) == "failed succeeded"
    assert words in action(bad).error
