"""Two callers at once, each on a connection of its own."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.core.exceptions import ValidationError
from django.db import connection, transaction

import sluiceway
from sluiceway.operations import engine, queue_types
from sluiceway.processes.models import Process
from sluiceway.queues.models import Engine
from tests.api.conftest import SYSTEM, put_in_state

pytestmark = [pytest.mark.both_databases, pytest.mark.usefixtures("transactional_db")]


def at_once(*calls):
    """What each call returned, or the refusal that it raised."""
    barrier = Barrier(len(calls))

    def run(call):
        try:
            connection.ensure_connection()
            barrier.wait()
            return call()
        except ValidationError as error:
            return error
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def refused(results):
    return [result for result in results if isinstance(result, ValidationError)]


def test_of_two_simultaneous_saves_only_one_gets_the_last_worker():
    for workers in range(3, 8):
        engine.edit(SYSTEM, booked_vcores=4 * workers + 4)
        names = (f"a{workers}", f"b{workers}")
        results = at_once(*(lambda name=name: queue_types.create(SYSTEM, name=name) for name in names))

        (refusal,) = refused(results)
        assert f"{workers + 1} workers in all" in refusal.messages[0]
        assert Engine.get().assigned_workers == workers


def test_lowering_the_budget_and_adding_workers_cannot_both_succeed():
    results = at_once(
        lambda: engine.edit(SYSTEM, booked_vcores=12), lambda: queue_types.create(SYSTEM, name="more")
    )
    assert len(refused(results)) == 1
    assert Engine.get().assigned_workers <= Engine.get().max_workers


def test_simultaneous_starts_with_one_key_share_a_process_and_leave_their_transactions_usable(pause):
    @transaction.atomic
    def start(key):
        keyed = sluiceway.start("pause", key=key)
        sluiceway.start("pause")
        return keyed.pk

    for key in "abcde":
        assert len(set(at_once(*[lambda key=key: start(key)] * 3))) == 1
    assert Process.objects.count() == 5 + 15


def test_simultaneous_lists_with_the_same_keys_in_opposite_orders_share_their_processes(pause):
    keys = [f"order-{number}" for number in range(500)]
    forwards, backwards = at_once(
        lambda: sluiceway.start_many("pause", [{}] * 500, keys=keys),
        lambda: sluiceway.start_many("pause", [{}] * 500, keys=reversed(keys)),
    )
    assert forwards == backwards[::-1]
    assert Process.objects.count() == 500


def test_wait_sees_every_end_whatever_their_order_and_names_what_is_left_at_its_timeout(pause):
    processes = sluiceway.start_many("pause", [{}] * 1200)
    with pytest.raises(TimeoutError, match="1,200 processes have not ended"):
        sluiceway.wait(processes, timeout=0)

    def finish():
        for process in reversed(processes[::100]):
            Process.objects.filter(pk__gt=process.pk).update(
                state="succeeded", finished_at=process.created_at
            )
        put_in_state(processes[0], "failed")

    done, _ = at_once(lambda: sluiceway.wait(processes, timeout=30), finish)
    assert [process.state for process in done] == ["failed"] + ["succeeded"] * 1199
