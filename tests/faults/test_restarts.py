"""Everything stops at once, and starts again."""

import pytest

import sluiceway
from sluiceway.processes.models import Action, Process
from tests.faults.scene import all_succeed, await_action, outcome
from tests.harness import wait_until

pytestmark = pytest.mark.both_databases

LEASE = {"dispatcher_lease": 1.5}


@pytest.fixture
def power_cut(cluster, redis_server):
    def power_cut():
        cluster.kill_everything()
        redis_server.restart()

    return power_cut


def test_a_stopped_queue_stays_stopped_and_then_resumes_in_its_old_order(scene, book, cluster, power_cut):
    scene.queue("lock", workers=1)
    cluster.start(**LEASE)
    scene.hold("first", queue="lock")
    names = scene.start_many("line", 20, queue="lock")
    wait_until(lambda: Action.objects.count() == 21)
    sluiceway.stop_queue("lock")
    scene.release()
    wait_until(Action.objects.filter(state="succeeded").exists)

    power_cut()
    cluster.start(**LEASE)
    assert outcome(scene.start("elsewhere")) == "succeeded"
    assert book.started == ["first", "elsewhere"]

    sluiceway.start_queue("lock")
    assert all_succeed()
    assert book.started[2:] == names


def test_a_rate_limit_holds_across_a_restart(scene, book, cluster, power_cut):
    scene.queue("carrier", workers=6, rate_limit="6/2s")
    cluster.start(**LEASE)
    names = scene.start_many("label", 18, queue="carrier", retries=1, retry_delay="10ms")
    book.await_ends(7)
    power_cut()
    cluster.start(**LEASE)

    assert all_succeed()
    assert set(book.ended) == set(names)
    # The limit is on the moment of the take, which an action sees a little later.
    starts = sorted(at.timestamp() for at in Action.objects.values_list("started_at", flat=True))
    own = sorted(line["at"] for line in book.lines("start"))
    assert min(later - first for first, later in zip(starts, starts[6:], strict=False)) >= 2
    assert min(later - first for first, later in zip(own, own[6:], strict=False)) >= 1.5


def test_a_power_cut_loses_no_process_and_no_recorded_result(scene, book, cluster, power_cut):
    scene.queue("unserved", workers=2)
    cluster.dispatcher(**LEASE)
    cluster.supervisor(queues=["Default"])
    done = scene.start("done")
    assert outcome(done) == "succeeded"
    running, _ = scene.hold("running")
    repeatable, _ = scene.hold("repeatable", retries=1, retry_delay="10ms")
    waiting = scene.start("waiting")
    offered = scene.start("offered", queue="unserved")
    offered_with_retries = scene.start("offered-with-retries", queue="unserved", retries=1)
    await_action(offered_with_retries, "ready")

    power_cut()
    accepted = scene.start("accepted")
    scene.release()
    cluster.start(**LEASE)

    for process in (done, repeatable, waiting, offered_with_retries, accepted):
        assert outcome(process) == "succeeded", process.workflow
    assert outcome(running) == outcome(offered) == "interrupted"
    assert "may not have started" in offered.actions.get().error
    assert offered_with_retries.actions.get().attempt == 1
    assert sorted(book.started) == sorted(
        ["done", "running", "repeatable", "repeatable", "waiting", "offered-with-retries", "accepted"]
    )

    sluiceway.retry([running, offered])
    wait_until(lambda: not Process.objects.exclude(state="succeeded").exists())


def test_a_power_cut_in_a_flood_undoes_nothing_that_was_recorded(scene, book, cluster, power_cut):
    cluster.start(**LEASE)
    names = scene.start_many("flood", 500, seconds=0.001, retries=1, retry_delay="10ms")
    book.await_ends(150)
    power_cut()
    recorded = set(Action.objects.filter(state="succeeded").values_list("output", flat=True))
    before = len(book.started)
    cluster.start(**LEASE)

    assert all_succeed()
    assert set(book.ended) == set(names)
    assert recorded
    assert not recorded & set(book.started[before:])
