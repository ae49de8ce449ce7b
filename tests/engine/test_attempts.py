"""Retries, `until`, and what a lost or killed worker means for an action."""

from itertools import pairwise

import pytest

import sluiceway
from sluiceway.broker.messages import Result, Verdict
from tests.engine.vocabulary import action, actions_of, deploy, failing, fresh, queue, start, states, step


def pauses(engine):
    return [later.started_at - earlier.started_at for earlier, later in pairwise(engine.started)]


@pytest.mark.parametrize(
    ("verdict", "end"), [("errored", "failed"), ("timed_out", "failed"), ("lost", "interrupted")]
)
def test_retries_cover_errors_timeouts_and_lost_workers(engine, verdict, end):
    deploy("w", step("a", retries=1))
    process = start("w")
    assert engine.end("a", verdict) == ""
    assert (action(process).state, fresh(process).needs_attention) == ("sleeping", False)
    engine.advance(2, run=False)
    engine.end("a", verdict)
    last = action(process)
    assert (states(process), last.state, last.attempt) == (end, end, 2)
    assert list(last.earlier_attempts.values_list("attempt", "error")) == [(1, f"It was {verdict}.")]


def test_fail_is_never_retried(engine):
    deploy("w", failing("a", for_good=True, retries=5))
    assert (engine.run_to_end(start("w")).state, engine.order) == ("failed", "a")


def test_a_back_off_doubles_with_some_jitter(engine):
    deploy("w", failing("a", retries=3, retry_delay="10s"))
    engine.run_to_end(start("w"))
    assert [
        delay <= pause <= delay * 1.11 for delay, pause in zip([10, 20, 40], pauses(engine), strict=True)
    ] == [True] * 3


def test_a_list_of_delays_is_followed_and_its_last_repeats(engine):
    deploy("w", failing("a", retries=3, retry_delay=["1m", "5s"]))
    engine.run_to_end(start("w"))
    assert pauses(engine) == pytest.approx([60, 5, 5], abs=0.01)


def test_a_pause_that_the_other_side_asks_for_spends_no_retry(engine):
    deploy("w")
    process = start("w")
    engine.finish(*engine.start(), Result(Verdict.DEFERRED, retry_after=30))
    assert engine.run_to_end(process).state == "succeeded"
    assert pauses(engine) == pytest.approx([30], abs=0.01)


def test_an_action_that_never_began_goes_back_to_its_place_with_no_attempt_spent(engine):
    queue(workers=1)
    deploy("w")
    process = start("w")
    assert engine.end("a", "returned") == "a"
    engine.run()
    assert (states(process), action(process).attempt) == ("succeeded", 1)


def test_after_a_lost_worker_no_handler_runs_and_other_branches_finish(engine):
    deploy("w", step("a"), step("handler", "a", outcome="any"), step("b"), step("c", "b"))
    process = start("w")
    engine.end("a", "lost")
    assert (states(process), fresh(process).needs_attention) == ("running", True)
    engine.run()
    assert states(process) == "interrupted"
    assert actions_of(process) == {"a": "interrupted", "b": "succeeded", "c": "succeeded"}


def test_after_a_kill_nothing_further_starts_whatever_the_retries(engine):
    deploy("w", step("a", retries=3), step("b"), step("c", "b"), step("d"))
    process = start("w")
    assert engine.end("a", "killed") == "b"
    engine.advance(3600)
    assert states(process) == "interrupted"
    assert actions_of(process) == {"a": "interrupted", "b": "succeeded", "c": "held", "d": "held"}


def test_the_idempotency_key_is_the_same_on_every_attempt_and_differs_between_actions(engine, tmp_path):
    book = tmp_path / "keys"
    script = f'echo "$SLUICEWAY_IDEMPOTENCY_KEY" >> {book}; exit 1'
    deploy("w", step("a", script=script, retries=1))
    process = engine.run_to_end(start("w"))
    sluiceway.retry(process)
    engine.run_to_end(process)
    deploy("w", step("a", script=script))
    sluiceway.retry(process, current_version=True)
    engine.run()
    engine.run_to_end(start("w"))
    *same, other = book.read_text().split()
    assert same == same[:1] * 5
    assert other not in same


def test_until_repeats_and_sleeps_between(engine):
    deploy(
        "w", step("a", until="{{ output == 'ready' }}", every="1m"), step("b", "a", value="{{ outputs.a }}")
    )
    process = start("w")
    for output in ('"busy"', '"busy"', '"ready"'):
        engine.finish(*engine.start(), Result(Verdict.SUCCEEDED, output))
        engine.advance(60, run=False)
    engine.run()
    assert pauses(engine)[:2] == pytest.approx([60, 60], abs=0.01)
    assert sluiceway.outputs(process) == {"a": "ready", "b": "ready"}


def test_an_until_that_cannot_be_judged_fails_its_action(engine):
    deploy("w", step("a", until="{{ output.done }}", retries=3))
    assert (engine.run_to_end(start("w")).state, engine.order) == ("failed", "a")


def test_there_is_no_hidden_timeout(engine):
    deploy("w", step("a"), step("wait", signal="go"))
    process = start("w")
    engine.start()
    engine.advance(1000 * 86400, run=False)
    assert actions_of(process) == {"a": "running", "wait": "sleeping"}
