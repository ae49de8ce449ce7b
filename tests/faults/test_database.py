"""A database that is away or locked, or that drops its connections."""

import signal
import time

import psutil
import pytest
from django.db import connection, transaction

import sluiceway
from sluiceway.processes.models import Action, Event
from tests.faults.scene import all_succeed, await_output, worker_pids
from tests.harness import wait_until


@pytest.mark.postgres_only
def test_dropped_connections_stop_nobody_and_workers_share_none(scene, cluster):
    parts = cluster.start()
    workers = worker_pids()

    def backends():
        """Each worker's own, asked for while the other is busy."""
        gate = scene.folder / f"gate-{Action.objects.count()}"
        ask = {"name": "ask", "call": "tests.tasks.database_backend"}
        scene.deploy("ask", ask | {"with": {"meet_in": str(gate)}})
        processes = sluiceway.start_many("ask", [{}, {}])
        assert all_succeed()
        return {sluiceway.outputs(process)["ask"] for process in processes}

    before = backends()
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            "WHERE pid <> pg_backend_pid() AND backend_type = 'client backend'"
        )

    assert len(before | backends()) == 4
    assert worker_pids() == workers
    assert all(part.alive for part in parts)


@pytest.mark.postgres_only
def test_an_outage_longer_than_the_lease_loses_nothing(scene, book, cluster, postgres_server):
    parts = cluster.start(host_lease=1.5, dispatcher_lease=1.5)
    scene.hold("held")
    names = scene.start_many("flood", 200, seconds=0.002)
    book.await_ends(20)
    postgres_server.crash()
    connection.close()
    late = cluster.supervisor(host_lease=1.5)
    for part in (*parts, late):
        await_output(part, "cannot use the database")
    time.sleep(1.5)  # The leases run out.
    postgres_server.start()
    book.await_ends(200)
    scene.release()

    assert all_succeed()
    assert book.has_each_once(["held", *names])
    assert not Event.objects.filter(what="host_lost").exists()


@pytest.mark.postgres_only
def test_a_restart_in_the_middle_of_a_recovery_recovers_nothing_twice(scene, book, cluster, postgres_server):
    scene.resize(4)
    cluster.start(dispatcher_lease=1.5, host_lease=3600)
    names = scene.start_many("lost", 4, held=True, retries=1, retry_delay="10ms")
    wait_until(lambda: Action.objects.filter(state="running").count() == 4)
    cluster.kill_everything()
    scene.release()

    recovering = cluster.run(
        "tests.faults.mishaps.dispatcher_that_freezes_in_its_recovery", str(scene.folder / "froze")
    )
    wait_until(lambda: psutil.Process(recovering.pid).status() == psutil.STATUS_STOPPED, 60)
    postgres_server.crash()
    postgres_server.start()
    connection.close()
    recovering.send_signal(signal.SIGCONT)
    cluster.supervisor()

    assert all_succeed()
    assert sorted(book.started) == sorted(names * 2)
    assert set(Action.objects.values_list("attempt", "failures")) == {(2, 1)}


def test_a_long_write_transaction_on_sqlite_only_pauses_dispatch(scene, book, cluster):
    impatient = "tests.faults.mishaps.with_short_patience_for_sqlite"
    dispatcher = cluster.run(impatient, "sluiceway.dispatcher.service.run", dispatcher_lease=0.1)
    cluster.run(impatient, "sluiceway.workers.supervisor.run", [], None, host_lease=0.1)
    await_output(dispatcher, "leads")
    standby = cluster.dispatcher(dispatcher_lease=0.1)
    scene.queue("lock", workers=1)
    scene.hold("held", queue="lock")
    names = scene.start_many("flood", 200, seconds=0.002)
    book.await_ends(20)

    with transaction.atomic():
        await_output(dispatcher, "database is locked")
    scene.release()

    assert all_succeed()
    assert book.has_each_once(["held", *names])
    assert "leads" not in standby.output
