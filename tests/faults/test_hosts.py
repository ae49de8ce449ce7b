"""Several supervisors: sharing the seats, leaving, new task code, and falling silent."""

import signal
import time
from collections import Counter

import psutil
import pytest

import sluiceway
from sluiceway import sql
from sluiceway.operations import hosts
from sluiceway.processes.models import Event
from sluiceway.queues.models import Host, Worker
from tests.faults import gauge
from tests.faults.scene import all_succeed, await_action, await_output, outcome, worker_pids
from tests.harness import wait_until
from tests.harness.standalone import living

LEASE = 2


def await_seats(expected):
    """`expected` gives the number of live workers for each supervisor and queue type."""

    def seats():
        return Counter(Worker.objects.exclude(pid=None).values_list("host__pid", "queue_type__name"))

    wanted = {(part.pid, name): count for (part, name), count in expected.items()}
    wait_until(lambda: seats() == wanted, 60, f"the seats to be {wanted}")


def host_of(part):
    return Host.objects.get(pid=part.pid)


@pytest.mark.both_databases
def test_hosts_share_the_seats_within_their_queues_and_maximum(scene, cluster):
    scene.queue("images", workers=4)
    cluster.dispatcher()
    first = cluster.supervisor()
    await_seats({(first, "Default"): 2, (first, "images"): 4})

    second = cluster.supervisor(queues=["images"], max_workers=1)
    await_seats({(first, "Default"): 2, (first, "images"): 3, (second, "images"): 1})

    first.terminate()
    assert first.wait() == 0
    await_seats({(second, "images"): 1})
    assert outcome(scene.start("image", queue="images")) == "succeeded"
    assert not Event.objects.filter(what="host_lost").exists()


@pytest.mark.both_databases
def test_a_drained_host_finishes_its_action_and_its_seats_move(scene, book, cluster):
    scene.queue("lock", workers=1)
    _, first = cluster.start()
    scene.hold("held", queue="lock")
    second = cluster.supervisor()
    names = scene.start_many("behind", 3, queue="lock")
    hosts.drain(scene.actor, host_of(first))
    await_seats({(first, "lock"): 1, (second, "Default"): 2})
    assert book.started == ["held"]

    scene.release()
    assert all_succeed()
    await_seats({(second, "lock"): 1, (second, "Default"): 2})
    assert book.has_each_once(["held", *names])
    assert {line["pid"] for line in book.lines("start")[1:]} == worker_pids(queue_type__name="lock")


@pytest.mark.both_databases
def test_sigterm_lets_a_long_action_finish_and_starts_nothing_new(scene, book, cluster):
    scene.resize(1)
    _, supervisor = cluster.start(host_lease=LEASE)
    process, _ = scene.hold("long")
    behind = scene.start("behind")
    supervisor.terminate()
    await_output(supervisor, "Waiting up to 60 s")
    if not sql.is_sqlite():
        lease_end = host_of(supervisor).expires_at
        wait_until(lambda: (host_of(supervisor).expires_at - lease_end).total_seconds() > LEASE)
    scene.release()

    assert supervisor.wait() == 0
    assert outcome(process) == "succeeded"
    assert book.has_each_once(["long"])
    assert not Host.objects.exists()
    cluster.supervisor()
    assert outcome(behind) == "succeeded"


def test_an_action_that_outlasts_the_drain_is_interrupted(scene, cluster):
    _, supervisor = cluster.start(drain_timeout=0.3)
    process, _ = scene.hold("endless")
    family = supervisor.descendants()
    supervisor.terminate()

    assert supervisor.wait() == 0
    assert not living(family)
    assert outcome(process) == "interrupted"
    assert "did not finish in time" in process.actions.get().error


def test_a_result_that_a_draining_host_left_with_no_dispatcher_is_recorded_later(scene, cluster):
    dispatcher, supervisor = cluster.start()
    process, _ = scene.hold("last")
    for part in (dispatcher, supervisor):
        part.terminate()
    dispatcher.wait()
    scene.release()
    assert supervisor.wait() == 0

    cluster.start()
    assert outcome(process) == "succeeded"


class Code:
    """A module of tasks that the test rewrites."""

    def __init__(self, scene):
        self.scene, self.path = scene, scene.folder / "changing.py"
        self.write("'old'")
        scene.deploy("version", {"name": "ask", "call": "tests.tasks.version_of_changing"})

    def write(self, expression):
        self.path.write_text(f"VERSION = {expression}\n")

    def running(self):
        process = sluiceway.start("version")
        assert outcome(process) == "succeeded"
        return sluiceway.outputs(process)["ask"]


@pytest.fixture
def code(scene, monkeypatch):
    monkeypatch.setenv("SLUICEWAY_MODULES", "tests.tasks,changing")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    monkeypatch.syspath_prepend(scene.folder)
    return Code(scene)


MODULES = {"modules": ("tests.tasks", "changing")}


def test_a_reload_brings_new_code_and_broken_code_leaves_the_old(scene, book, cluster, code):
    _, supervisor = cluster.start(**MODULES)
    held, _ = scene.hold("held")

    code.write("1 / 0")
    hosts.reload(scene.actor, host_of(supervisor))
    await_output(supervisor, "The old code stays")
    assert "ZeroDivisionError" in supervisor.output
    assert code.running() == "old"

    code.write("'newer'")
    old = worker_pids()
    hosts.reload(scene.actor, host_of(supervisor))
    wait_until(lambda: worker_pids() - old, 60)
    assert code.running() == "newer"

    scene.release()
    assert outcome(held) == "succeeded"
    assert book.has_each_once(["held"])
    wait_until(lambda: len(psutil.Process(supervisor.pid).children()) == 1, what="the old keeper to end")


def test_a_host_that_is_resumed_after_a_deploy_runs_the_new_code(scene, cluster, code):
    _, supervisor = cluster.start(**MODULES)
    hosts.drain(scene.actor, host_of(supervisor))
    await_seats({})
    code.write("'newer'")
    hosts.resume(scene.actor, host_of(supervisor))

    assert code.running() == "newer"


def test_a_host_whose_code_does_not_load_says_so_and_takes_no_seat(scene, cluster, code):
    _, healthy = cluster.start(**MODULES)
    before = worker_pids()
    code.write("1 / 0")
    broken = cluster.supervisor(**MODULES)

    assert broken.wait() == 1
    assert "The task code cannot be loaded" in broken.output
    assert worker_pids(host=host_of(healthy), status="serving") == before


@pytest.mark.soak
@pytest.mark.postgres_only
def test_a_frozen_hosts_work_moves_and_its_late_result_changes_nothing(scene, book, cluster):
    lease = gauge.size(30, LEASE)
    _, frozen = cluster.start(host_lease=lease)
    process, pid = scene.hold("moved", retries=1, retry_delay="10ms")
    once, _ = scene.hold("once")
    family = [psutil.Process(frozen.pid), *frozen.descendants()]
    frozen_at = time.time()
    for member in family:
        member.suspend()
    other = cluster.supervisor(host_lease=lease)

    assert book.await_start("moved", 2)["pid"] != pid
    gauge.note_since(frozen_at, "From a host's silence to its action's next attempt elsewhere", lease + 5)
    assert outcome(once) == "interrupted"
    scene.release()
    assert outcome(process) == "succeeded"

    for member in family:
        member.resume()
    await_seats({(frozen, "Default"): 1, (other, "Default"): 1})
    assert outcome(scene.start("later")) == "succeeded"
    assert outcome(once) == "interrupted"
    assert process.actions.get().attempt == 2


@pytest.mark.postgres_only
def test_a_host_that_loses_redis_kills_what_holds_a_lock_and_leaves_the_rest(
    scene, book, cluster, redis_server
):
    scene.queue("lock", workers=1)
    scene.queue("keyed", workers=2, max_per_key=1)
    cable = scene.folder / "cable"
    cable.symlink_to(redis_server.socket)
    cluster.dispatcher(host_lease=2 * LEASE)
    cut_off = cluster.supervisor(host_lease=2 * LEASE, redis_url=f"unix://{cable}?client_name=cut")
    wait_until(cluster.fully_staffed, 60)
    again = {"retries": 1, "retry_delay": "10ms"}
    strict = [scene.hold("lock", queue="lock", **again), scene.hold("keyed", queue="keyed", key="k", **again)]
    plain, survivor = scene.hold("plain")
    doomed = [psutil.Process(pid) for _, pid in strict]

    cable.unlink()
    for client in redis_server.client.client_list():
        if client["name"] == "cut":
            redis_server.client.client_kill_filter(client["id"])
    cluster.supervisor(host_lease=2 * LEASE)
    wait_until(lambda: not living(doomed), what="the host to kill its actions on locks")
    assert Counter(book.started) == {"lock": 1, "keyed": 1, "plain": 1}

    book.await_start("lock", 2)
    book.await_start("keyed", 2)
    await_action(plain, "interrupted")
    assert psutil.pid_exists(survivor)
    await_output(cut_off, "cannot use Redis")
    scene.release()
    assert [outcome(process) for process, _ in strict] == ["succeeded", "succeeded"]


@pytest.mark.postgres_only
def test_a_dispatcher_that_was_itself_silent_gives_the_hosts_a_full_lease(scene, cluster):
    dispatcher, supervisor = cluster.start(host_lease=LEASE)
    process, _ = scene.hold("held")
    lease_end = host_of(supervisor).expires_at
    wait_until(lambda: (host_of(supervisor).expires_at - lease_end).total_seconds() > LEASE)
    for part in (dispatcher, supervisor):
        part.send_signal(signal.SIGSTOP)
    time.sleep(1.5 * LEASE)

    dispatcher.send_signal(signal.SIGCONT)
    scene.deploy("probe", {"name": "wait", "delay": "1ms"})
    assert outcome(sluiceway.start("probe")) == "succeeded"
    supervisor.send_signal(signal.SIGCONT)
    scene.release()

    assert outcome(process) == "succeeded"
    assert not Event.objects.filter(what="host_lost").exists()
