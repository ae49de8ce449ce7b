"""Dispatchers that die, freeze and change hands, and messages that arrive twice."""

import signal
import time
from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

import sluiceway
from sluiceway.broker import bell
from sluiceway.processes.models import Action, Attempt, Process
from sluiceway.queues.models import Engine
from sluiceway.workflows.models import ArmedTrigger
from tests.faults import gauge
from tests.faults.scene import all_succeed, await_output, outcome
from tests.harness import wait_until

pytestmark = pytest.mark.both_databases

LEASE = {} if gauge.SOAK else {"dispatcher_lease": 1.5}


def leads(dispatcher):
    return bell.dispatcher_pulse().get("name", "").endswith(f":{dispatcher.pid}")


def each_is_recorded_once():
    return set(Action.objects.values_list("attempt", flat=True)) == {1} and not Attempt.objects.exists()


@pytest.mark.parametrize("look_ahead", [0, 32])
def test_two_dispatchers_and_two_supervisors_never_exceed_a_limit(scene, book, cluster, look_ahead):
    scene.queue("one", workers=2, max_slots=1)
    scene.queue("three", workers=4, max_slots=3)
    for _ in range(2):
        cluster.dispatcher(look_ahead=look_ahead)
        cluster.supervisor(max_workers=4)
    wait_until(cluster.fully_staffed, 60)
    names = scene.start_many("one", 150, queue="one", seconds=0.001)
    names += scene.start_many("three", 350, queue="three", seconds=0.005)

    assert all_succeed()
    assert book.has_each_once(names)
    assert (book.most_at_once("one"), book.most_at_once("three")) == (1, 3)


@pytest.mark.soak
def test_a_standby_takes_over_from_a_killed_dispatcher(scene, book, cluster):
    first, _ = cluster.start(**LEASE)
    standby = cluster.dispatcher(**LEASE)
    scene.hold("held")
    names = scene.start_many("flood", 200, seconds=0.002)
    book.await_ends(20)
    assert leads(first)

    killed_at = time.time()
    first.kill()
    await_output(standby, "leads")
    gauge.note_since(killed_at, "From a dispatcher's death to its standby's lead", 15)
    scene.release()

    assert all_succeed()
    assert book.has_each_once(["held", *names])
    assert each_is_recorded_once()


def test_a_dispatcher_that_is_stopped_hands_over_without_waiting_for_its_lease(scene, book, cluster):
    first, _ = cluster.start(dispatcher_lease=3600)
    standby = cluster.dispatcher()
    names = scene.start_many("flood", 200, seconds=0.002)
    book.await_ends(20)
    first.terminate()

    assert first.wait() == 0
    assert all_succeed()
    assert book.has_each_once(names)
    wait_until(lambda: leads(standby))


@pytest.mark.postgres_only
def test_a_dispatcher_that_thaws_after_a_take_over_does_no_harm(scene, book, cluster):
    scene.queue("lock", workers=2, max_slots=1)
    first, _ = cluster.start(**LEASE)
    standby = cluster.dispatcher(**LEASE)
    names = scene.start_many("flood", 300, queue="lock", seconds=0.002)
    book.await_ends(20)
    first.send_signal(signal.SIGSTOP)
    await_output(standby, "leads")
    first.send_signal(signal.SIGCONT)

    assert all_succeed()
    assert book.has_each_once(names)
    assert book.most_at_once() == 1
    assert first.alive


@pytest.mark.parametrize("what", ["offers", "results"])
def test_a_dispatcher_that_dies_between_commit_and_publish_spends_no_attempt(scene, book, cluster, what):
    cluster.supervisor()
    wait_until(cluster.fully_staffed, 60)
    scene.deploy("two", scene.step("a", "a"), scene.step("b", "b", after=["a"]))
    process = sluiceway.start("two")
    mishap = "tests.faults.mishaps.dispatcher_that_dies_before_publishing"
    assert cluster.run(mishap, str(scene.folder / "died"), what, **LEASE).wait() == -signal.SIGKILL
    cluster.dispatcher()

    assert outcome(process) == "succeeded"
    assert book.has_each_once(["a", "b"])
    assert each_is_recorded_once()


def test_shifts_takes_and_reports_that_arrive_twice_change_nothing(scene, book, cluster):
    scene.queue("lock", workers=2, max_slots=1)
    dispatcher = cluster.run("tests.faults.mishaps.dispatcher_that_doubles_shifts_and_reports")
    cluster.run("tests.faults.mishaps.supervisor_whose_takes_arrive_again")
    names = scene.start_many("flood", 100, queue="lock", seconds=0.001)

    assert all_succeed(30)
    assert book.has_each_once(names)
    assert book.most_at_once() == 1
    assert each_is_recorded_once()
    assert "Traceback" not in dispatcher.output


def test_a_schedule_fires_once_when_the_dispatcher_dies_at_its_due_time(scene, book, cluster):
    scene.deploy("yearly", scene.step(called="fired"), triggers=[{"cron": "0 0 1 1 *"}])
    cluster.supervisor()
    wait_until(cluster.fully_staffed, 60)
    first = cluster.run(
        "tests.faults.mishaps.dispatcher_that_dies_before_publishing",
        str(scene.folder / "died"),
        "offers",
        **LEASE,
    )
    await_output(first, "leads")
    standbys = [cluster.dispatcher(**LEASE) for _ in range(2)]
    ArmedTrigger.objects.update(due_at=timezone.now() - timedelta(days=367))
    Engine.announce_change()

    assert first.wait() == -signal.SIGKILL
    book.await_ends(1)
    assert all_succeed()
    assert Process.objects.count() == 1
    assert Counter(map(leads, standbys)) == {True: 1, False: 1}
    assert book.has_each_once(["fired"])
