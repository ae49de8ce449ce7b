"""A judge that passed everything would prove nothing, so each promise is broken here on paper."""

from dataclasses import replace

import pytest

from tests.chaos.book import Run
from tests.chaos.judge import Evidence, Judge, Row
from tests.chaos.limits import Limit
from tests.chaos.operator import Decision
from tests.chaos.workload import QUEUES, WORKFLOWS, Job

POST, TELL = (1, "post", None), (1, "tell", None)  # Without and with `retries`.
DEAD = 99


def add_chain(evidence, process, began):
    """Its steps run one after the other, for 5 ns of every 100."""
    evidence.jobs[process] = Job("chain", {name: [[0, 0]] for name in WORKFLOWS["chain"]})
    evidence.living.add(process)
    given = 0
    for name in WORKFLOWS["chain"]:
        evidence.runs.append(Run((process, name, None), 1, process, began, given, began - 1, began + 5, True))
        evidence.rows[process, name, None] = Row("succeeded", 1, began)
        given, began = began, began + 100


@pytest.fixture
def evidence():
    evidence = Evidence({}, [], set(), [], {}, {name: Limit(**values) for name, values in QUEUES.items()}, {})
    add_chain(evidence, 1, began=100)
    return evidence


def broken(evidence):
    return set(Judge(evidence).problems)


def run_earlier(evidence, action, worker):
    (run,) = [run for run in evidence.runs if run.action == action]
    evidence.runs.append(
        replace(run, worker=worker, began=run.began - 50, last_seen=run.began - 45, ended=False)
    )
    return run.began - 20


def test_a_clean_record_passes(evidence):
    assert broken(evidence) == set()


def test_an_action_that_never_ran_is_lost_whatever_sql_says(evidence):
    evidence.runs.pop()
    assert broken(evidence) == {"lost"}


@pytest.mark.parametrize(
    ("action", "worker", "verdict"),
    [(TELL, DEAD, set()), (TELL, 1, {"repeated"}), (POST, DEAD, {"repeated"})],
)
def test_a_repeat_needs_both_retries_and_a_lost_worker(evidence, action, worker, verdict):
    run_earlier(evidence, action, worker)
    assert broken(evidence) == verdict


@pytest.mark.parametrize(("worker", "verdict"), [(DEAD, set()), (1, {"lost"})])
def test_the_operators_retry_accounts_for_a_repeat_if_the_worker_was_lost(evidence, worker, verdict):
    evidence.decisions.append(Decision(POST, "retry", at=run_earlier(evidence, POST, worker)))
    assert broken(evidence) == verdict


def test_two_actions_at_once_break_a_lock(evidence):
    add_chain(evidence, 2, began=102)
    assert broken(evidence) == {"over a limit"}


@pytest.mark.parametrize(("answered_at", "verdict"), [(250, {"over a limit"}), (301, set())])
def test_nothing_is_taken_once_a_stop_has_answered(evidence, answered_at, verdict):
    evidence.limits["lock"].stop.ask(0, 240).answered_at = answered_at
    assert broken(evidence) == verdict


def test_a_step_may_not_begin_before_its_predecessor_has_ended(evidence):
    evidence.runs[0].last_seen = evidence.runs[1].began + 1
    assert broken(evidence) == {"out of order"}


def test_a_result_that_was_seen_or_passed_on_may_not_change(evidence):
    assert broken(replace(evidence, results_seen={POST: (7, 350)})) == {"undone"}
    evidence.runs[-1].given = 7
    assert broken(evidence) == {"undone"}


def test_sql_must_name_the_run_that_ended(evidence):
    evidence.rows[TELL] = Row("succeeded", 1, 7)
    assert broken(evidence) == {"SQL disagrees"}
