from datetime import UTC, datetime

import pytest

from sluiceway.broker.messages import Result, Verdict
from sluiceway.dispatcher.backlog import oldest_waits
from sluiceway.dispatcher.traffic import Counters
from sluiceway.operations import processes, queue_types, queues, starting, traffic
from sluiceway.processes.models import Traffic
from sluiceway.testing import Rehearsal
from tests.monitoring.conftest import deploy

pytestmark = pytest.mark.both_databases
NOON = datetime(2027, 3, 1, 12, tzinfo=UTC)


def test_starts_outcomes_and_seconds_are_counted_across_a_restart(system):
    deploy()
    with Rehearsal(NOON) as rehearsal:
        started = [starting.start(system, "flow") for _ in range(4)]
        first, second = rehearsal.start()
        rehearsal.advance(60, run=False)
        rehearsal.restart()
        rehearsal.finish(first, Result(Verdict.SUCCEEDED))
        rehearsal.finish(second, Result(Verdict.FAILED, error="No."))
        third, fourth = rehearsal.start()
        processes.cancel(system, started[3])
        rehearsal.finish(third, Result(Verdict.LOST))
        rehearsal.finish(fourth, Result(Verdict.KILLED))
        rehearsal.advance(3)
        minutes = [counts for _began, counts in traffic.history([1], Traffic.MINUTE, 3)]

    total = traffic.totals([1])[1]
    assert (total.started, total.succeeded, total.failed, total.interrupted, total.cancelled) == (
        4,
        1,
        1,
        1,
        1,
    )
    assert (total.waited, total.ran) == pytest.approx((120, 120), abs=0.1)
    assert [counts.ended for counts in minutes] == [0, 0, 4]


def test_old_periods_are_dropped_and_the_totals_stay(db):
    counters = Counters()
    for hours in (0, 2, 40, 200):
        counters[1].started += 1
        counters.save(NOON.timestamp() + hours * 3600)

    kept = {span: Traffic.objects.filter(span=span).count() for span in (60, 1800, 10_800)}
    assert kept == {60: 1, 1800: 1, 10_800: 2}
    assert traffic.totals([1])[1].started == 4


def test_nothing_is_written_while_nothing_happens(db, django_assert_num_queries):
    with django_assert_num_queries(0):
        Counters().save(NOON.timestamp())
    assert not Traffic.objects.exists()


def test_the_oldest_waits_of_all_queue_types_take_one_query(system, django_assert_num_queries):
    idle = queue_types.create(system, name="idle")
    deploy()
    with Rehearsal() as rehearsal:
        queues.stop(system, 1)
        for _ in range(2):
            starting.start(system, "flow")
            rehearsal.advance(30)
        with django_assert_num_queries(1):
            assert oldest_waits([1, idle.pk]) == {1: pytest.approx(60, abs=0.1), idle.pk: 0}
