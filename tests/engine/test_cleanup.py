"""Cleanup Now."""

import sluiceway
from sluiceway.dispatcher.orders import cleanup
from sluiceway.operations import engine as engine_operations
from tests.engine.vocabulary import (
    OPERATOR,
    action,
    child_of,
    configure,
    deploy,
    failing,
    queue,
    reported,
    start,
    start_each,
    states,
    step,
)


def clean_up(**options):
    return engine_operations.cleanup(OPERATOR, **options)


def test_it_removes_the_queued_and_the_ready_and_reports_each_step(engine, monkeypatch):
    monkeypatch.setattr(cleanup, "BATCH", 2)
    queue(workers=1)
    configure(process_limit=3)
    deploy("w")
    processes = start_each("w", "A B C D E F")
    engine.start()
    preview = engine_operations.preview_cleanup(OPERATOR)
    assert (preview.ready, preview.queued) == (2, 3)
    assert clean_up().outcome == "Removed 5 processes."
    assert states(*processes) == "running removed removed removed removed removed"
    assert reported("cleanup") == [
        "Paused admission.",
        "Removed 2 ready processes.",
        "Removed 3 queued processes.",
        "Resumed admission.",
    ]
    start("w", "G")
    engine.run()
    assert engine.order == "A.a G.a"


def test_it_spares_what_was_started_after_it_was_ordered(engine):
    configure(workflows_disabled=True)
    deploy("w")
    early = start("w")
    preview = engine_operations.preview_cleanup(OPERATOR)
    late = start("w")
    clean_up(through=preview.through)
    assert states(early, late) == "removed queued"


def test_it_spares_a_process_that_sleeps_or_waits_to_be_retried(engine):
    deploy("sleeper", step("a", delay="1h"))
    deploy("w", failing("a"))
    sleeper, retried = start("sleeper"), start("w")
    engine.run()
    configure(workflows_disabled=True)
    sluiceway.retry(retried)
    assert clean_up().done == 0
    assert states(sleeper, retried) == "running queued"


def test_it_spares_a_process_whose_start_the_dispatcher_has_yet_to_hear_of(engine):
    queue(workers=1)
    deploy("w")
    _, b, c = start_each("w", "A B C")
    engine.start()
    engine.finish(engine.running[0])
    clean_up()
    assert (states(b), states(c)) == ("running" if "B.a" in engine.order else "removed", "removed")


def test_a_waiting_parent_sees_its_child_fail(engine):
    queue(max_slots=0)
    deploy("w")
    deploy("parent", step("a", workflow="w"))
    parent = start("parent")
    engine.start()
    clean_up()
    assert states(parent, child_of(parent)) == "failed removed"
    assert "was removed" in action(parent).error


def test_a_key_is_freed_by_removing_or_cancelling_and_by_no_other_end(engine):
    deploy("w", failing("a", unless="{{ process.key != 'failed' }}"))
    kept = start_each("w", "succeeded failed")
    engine.run()
    freed = start_each("w", "cancelled removed")
    configure(workflows_disabled=True)
    sluiceway.cancel(freed[0])
    clean_up()
    assert states(*kept, *freed) == "succeeded failed cancelled removed"
    assert start_each("w", "succeeded failed") == kept
    assert set(start_each("w", "cancelled removed")).isdisjoint(freed)
