"""Workers that die, freeze or overstay, and the processes that their actions leave."""

import os
import signal
import time

import psutil
import pytest
from rq.registry import StartedJobRegistry

import sluiceway
from sluiceway import sql
from sluiceway.broker import shifts
from sluiceway.operations import queues
from sluiceway.processes.models import Action, Event
from sluiceway.queues.models import QueueType
from tests.faults import gauge
from tests.faults.scene import all_succeed, await_action, await_output, outcome, worker_pids
from tests.harness import wait_until
from tests.harness.standalone import living

# A child, one in a session of its own, and one whose parent is gone. All ignore SIGTERM.
STUBBORN = """
trap '' TERM HUP INT
sleep 600 & echo $! >> "$1"
setsid sleep 600 & echo $! >> "$1"
(setsid sleep 600 & echo $! >> "$1")
echo $$ >> "$1"
wait
"""
# Prints those of them that are still there.
SURVIVORS = 'for pid in $(cat "$1"); do if [ -e "/proc/$pid" ]; then echo "$pid"; fi; done'


class Brood:
    """A running action with stubborn descendants, on a lock, and another action that waits for the lock."""

    def __init__(self, scene, **step):
        pids = scene.folder / "pids"
        pids.touch()
        shared = {"name": "step", "queue": "lock", "args": [str(pids)]}
        scene.deploy("brood", {"script": STUBBORN, **shared, **step})
        scene.deploy("next", {"script": SURVIVORS, "output": "lines", **shared})
        (self.worker,) = map(psutil.Process, worker_pids(queue_type__name="lock"))
        self.process, self.next = sluiceway.start("brood"), sluiceway.start("next")
        wait_until(lambda: len(pids.read_text().split()) == 4, what="the descendants to start")

    def survivors_seen_by_the_next_action(self):
        assert outcome(self.next) == "succeeded"
        return sluiceway.outputs(self.next)["step"]


@pytest.fixture
def supervisor(scene, cluster):
    scene.queue("lock", workers=1)
    return cluster.start(dispatcher_lease=2)[1]


@pytest.mark.soak
@pytest.mark.both_databases
def test_a_killed_workers_slot_comes_back_once_its_descendants_are_gone(scene, supervisor):
    brood = Brood(scene)
    killed_at = time.time()
    brood.worker.kill()

    assert brood.survivors_seen_by_the_next_action() == []
    gauge.note_since(killed_at, "From a worker's death to the end of the next action on its slot", 5)
    assert outcome(brood.process) == "interrupted"
    assert "SIGKILL" in brood.process.actions.get().error


def test_a_timeout_kills_the_whole_tree(scene, supervisor):
    brood = Brood(scene, timeout="1500ms")

    assert brood.survivors_seen_by_the_next_action() == []
    assert outcome(brood.process) == "failed"
    assert brood.process.actions.get().error == "Timed out after 1.5 s."


@pytest.mark.both_databases
def test_a_cancel_kills_the_whole_tree(scene, supervisor):
    brood = Brood(scene)
    sluiceway.cancel(brood.process)

    assert brood.survivors_seen_by_the_next_action() == []
    assert outcome(brood.process) == "cancelled"


@pytest.mark.soak
@pytest.mark.both_databases
def test_kill_worker_kills_the_whole_tree_even_with_no_dispatcher(scene, cluster, supervisor):
    brood = Brood(scene)
    tree = [brood.worker, *brood.worker.children(recursive=True)]
    cluster.parts[0].kill()
    ordered_at = time.time()
    queues.kill(scene.actor, QueueType.objects.get(name="lock"))
    wait_until(lambda: not living(tree), what="the tree to die")
    gauge.note_since(ordered_at, "From Kill worker to the death of the whole tree", 2)

    cluster.dispatcher()
    assert brood.survivors_seen_by_the_next_action() == []
    assert outcome(brood.process) == "interrupted"


def test_the_keepers_death_leaves_no_descendant_and_the_workers_come_back(scene, cluster, supervisor):
    brood = Brood(scene)
    brood.worker.parent().kill()

    assert brood.survivors_seen_by_the_next_action() == []
    assert outcome(brood.process) == "interrupted"
    wait_until(cluster.fully_staffed)
    await_output(supervisor, "keeper died")


@pytest.mark.both_databases
def test_nothing_outlives_a_killed_supervisor_and_the_next_one_needs_no_lease_to_end(
    scene, cluster, supervisor
):
    brood = Brood(scene)
    family = supervisor.descendants()
    supervisor.kill()
    cluster.supervisor()

    assert brood.survivors_seen_by_the_next_action() == []
    assert not living(family)
    assert outcome(brood.process) == "interrupted"
    assert Event.objects.filter(what="host_lost").count() == 1


def test_a_task_that_always_kills_its_worker_stops_after_its_retries(scene, book, cluster):
    cluster.start()
    process = scene.start("fatal", die=True, retries=2, retry_delay="10ms")

    assert outcome(process) == "interrupted"
    assert [line["attempt"] for line in book.lines("start")] == [1, 2, 3]
    assert process.actions.get().error == "Its worker was ended by signal 9 (SIGKILL)."
    assert outcome(scene.start("healthy")) == "succeeded"


def test_a_worker_that_is_frozen_cancelled_and_thawed_starts_no_successor(scene, book, cluster):
    _, supervisor = cluster.start()
    scene.deploy("two", scene.step("a", "a", held=True), scene.step("b", "b", after=["a"]))
    process = sluiceway.start("two")
    worker = book.await_start("a")["pid"]
    # The supervisor too, or it would kill the worker before that could report its success.
    supervisor.send_signal(signal.SIGSTOP)
    os.kill(worker, signal.SIGSTOP)
    sluiceway.cancel(process)
    assert outcome(process) == "cancelled"

    scene.release()
    os.kill(worker, signal.SIGCONT)
    wait_until(lambda: not Action.objects.filter(dying=True).exists(), what="the late result")
    supervisor.send_signal(signal.SIGCONT)

    assert outcome(scene.start("later")) == "succeeded"
    assert book.has_each_once(["a", "later"])
    assert outcome(process) == "cancelled"
    assert [action.state for action in process.actions.all()] == ["cancelled"]


def test_a_frozen_worker_is_killed_by_a_cancel_and_by_a_timeout(scene, cluster):
    cluster.start()
    cancelled, first = scene.hold("cancelled")
    late, second = scene.hold("late", timeout="1500ms")
    workers = [psutil.Process(first), psutil.Process(second)]
    for worker in workers:
        worker.suspend()
    sluiceway.cancel(cancelled)

    wait_until(lambda: not living(workers))
    assert (outcome(cancelled), outcome(late)) == ("cancelled", "failed")


def test_a_worker_that_dies_as_it_takes_an_action_spends_no_attempt(scene, book, cluster):
    cluster.dispatcher()
    cluster.run("tests.faults.mishaps.supervisor_whose_worker_dies_on_taking", str(scene.folder / "died"))
    process = scene.start("once")

    assert outcome(process) == "succeeded"
    assert (scene.folder / "died").exists()
    assert book.has_each_once(["once"])
    assert process.actions.get().attempt == book.lines()[0]["attempt"] == 1


@pytest.mark.both_databases
def test_an_action_far_longer_than_any_lease_keeps_its_slot_and_runs_once(scene, book, cluster, redis_server):
    lease = 0.6
    queue = scene.queue("slow", workers=2, max_slots=2)
    cluster.start(host_lease=lease, dispatcher_lease=lease)
    names = scene.start_many("long", 3, queue="slow", held=True)
    wait_until(lambda: len(book.started) == 2)

    # RQ gives a shift up for abandoned after seven minutes.
    registry = StartedJobRegistry(queue=shifts.rq_queue(queue.pk, redis_server.client))
    assert registry.count
    registry.cleanup(time.time() + 86_400)
    time.sleep(0 if sql.is_sqlite() else 10 * lease)  # SQLite has file locks, and no leases.
    assert len(book.started) == 2
    scene.release()

    assert all_succeed()
    assert book.has_each_once(names)


def test_a_worker_that_has_grown_too_large_is_replaced_between_actions(scene, book, cluster):
    scene.resize(1)
    _, supervisor = cluster.start(worker_memory=300)
    grow = {"name": "grow", "call": "tests.tasks.hoard", "with": {"megabytes": 300}}
    scene.deploy("large", grow, scene.step("a", "a", held=True, after=["grow"]))
    process = sluiceway.start("large")
    await_output(supervisor, "is replaced")
    scene.release()

    assert outcome(process) == outcome(scene.start("later")) == "succeeded"
    assert book.has_each_once(["a", "later"])
    assert book.await_start("later")["pid"] != sluiceway.outputs(process)["grow"]


def test_a_memory_limit_below_a_new_workers_size_replaces_only_those_that_have_worked(scene, cluster):
    _, supervisor = cluster.start(worker_memory=1)
    before = worker_pids()
    process, pid = scene.hold("only")
    await_output(supervisor, "is replaced")
    scene.release()

    assert await_action(process, "succeeded")
    wait_until(lambda: pid not in worker_pids() and cluster.fully_staffed())
    assert before & worker_pids() == before - {pid}
