"""A Redis that is emptied, away, frozen, full, or back from the past."""

import signal

import pytest
from django.urls import reverse

import sluiceway
from sluiceway.processes.models import Action
from sluiceway.queues.models import Host
from tests.faults.scene import all_succeed, await_action, await_output, outcome
from tests.harness import wait_until


@pytest.mark.both_databases
def test_actions_in_every_state_run_once_when_redis_restarts_empty(
    scene, book, cluster, redis_server, admin_client
):
    scene.queue("unserved", workers=1)
    scene.queue("lock", workers=1)
    dispatcher, supervisor = cluster.dispatcher(), cluster.supervisor(queues=["Default", "lock"])
    scene.hold("running", queue="lock")
    await_action(scene.start("waiting", queue="lock"), "waiting")
    await_action(scene.start("ready", queue="unserved"), "ready")
    scene.deploy("nap", {"name": "nap", "signal": "go"}, scene.step(called="slept", after=["nap"]))
    await_action(sleeping := sluiceway.start("nap"), "sleeping")

    redis_server.stop()
    for part in (dispatcher, supervisor):
        await_output(part, "cannot use Redis")
    scene.start("meanwhile")
    sluiceway.signal(sleeping, "go")
    for page in ("queues_queuetype", "processes_process", "processes_action"):
        assert admin_client.get(reverse(f"admin:sluiceway_{page}_changelist")).status_code == 200
    redis_server.start()
    cluster.supervisor(queues=["unserved"])
    book.await_ends(3)
    assert "waiting" not in book.started

    scene.release()
    assert all_succeed()
    assert book.has_each_once(["running", "waiting", "ready", "slept", "meanwhile"])
    await_output(supervisor, "goes on")


def test_a_result_that_redis_lost_or_never_got_is_recorded(scene, book, cluster, redis_server):
    dispatcher, _ = cluster.start()
    process, _ = scene.hold("ends")
    dispatcher.kill()
    scene.release()
    book.await_ends(1)
    redis_server.restart()
    cluster.dispatcher()

    assert outcome(process) == "succeeded"
    assert book.has_each_once(["ends"])


@pytest.mark.both_databases
def test_a_flood_survives_redis_being_emptied_again_and_again(scene, book, cluster, redis_server):
    scene.queue("lock", workers=2, max_slots=1)
    cluster.start()
    names = scene.start_many("flood", 400, queue="lock", seconds=0.001)
    for count in (50, 150, 250):
        book.await_ends(count)
        redis_server.flush()

    assert all_succeed()
    assert book.has_each_once(names)
    assert book.most_at_once() == 1


def test_a_redis_restored_from_an_old_snapshot_runs_nothing_again(scene, book, cluster, redis_server):
    scene.queue("later", workers=2)
    dispatcher = cluster.dispatcher()
    cluster.supervisor(queues=["Default"])
    scene.hold("held")
    names = scene.start_many("offered", 2, queue="later")
    wait_until(lambda: Action.objects.filter(state="ready").count() == 2)
    cluster.supervisor(queues=["later"])
    redis_server.client.save()
    scene.release()
    assert all_succeed()

    # With no dispatcher to put it right, the workers alone must refuse what it offers.
    dispatcher.terminate()
    dispatcher.wait()
    redis_server.restart()
    assert redis_server.client.keys("sluiceway:*:ready:*")
    wait_until(
        lambda: redis_server.client.info("commandstats").get("cmdstat_evalsha", {}).get("calls", 0) > 50
    )
    cluster.dispatcher()

    assert outcome(scene.start("afterwards", queue="later")) == "succeeded"
    assert book.has_each_once(["held", *names, "afterwards"])


def test_a_redis_that_hangs_repeats_nothing(scene, book, cluster, redis_server):
    dispatcher, _ = cluster.start()
    names = scene.start_many("flood", 300, seconds=0.002)
    book.await_ends(30)
    redis_server.process.send_signal(signal.SIGSTOP)
    await_output(dispatcher, "cannot use Redis")
    redis_server.process.send_signal(signal.SIGCONT)

    assert all_succeed()
    assert book.has_each_once(names)


@pytest.mark.postgres_only
def test_a_long_outage_of_redis_for_everybody_costs_no_host_its_lease(scene, cluster, redis_server):
    scene.queue("lock", workers=1)
    cluster.start(dispatcher_lease=1, host_lease=4)
    process, _ = scene.hold("held", queue="lock")
    lease_end = Host.objects.get().expires_at
    redis_server.client.config_set("maxmemory", 1)
    try:
        wait_until(lambda: (Host.objects.get().expires_at - lease_end).total_seconds() > 4)
    finally:
        redis_server.client.config_set("maxmemory", 0)
    scene.release()

    assert outcome(process) == "succeeded"


def test_a_redis_that_is_out_of_memory_only_pauses_the_work(scene, book, cluster, redis_server):
    dispatcher, _ = cluster.start()
    names = scene.start_many("flood", 300, seconds=0.002)
    book.await_ends(30)
    redis_server.client.config_set("maxmemory", 1)
    try:
        await_output(dispatcher, "maxmemory")
    finally:
        redis_server.client.config_set("maxmemory", 0)

    assert all_succeed()
    assert book.has_each_once(names)
