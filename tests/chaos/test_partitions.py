import time

import pytest
from django.db import connection, transaction
from django.db.models.functions import Now

import sluiceway
from sluiceway.processes.models import Event
from sluiceway.queues.models import Engine, Host, Worker
from tests.chaos.network import Network, obstacle
from tests.chaos.site import HOST_LEASE, Site, servers_on
from tests.harness import wait_until

pytestmark = pytest.mark.postgres_only


@pytest.fixture(scope="module")
def network(django_db_setup, _postgres, redis_server):
    if reason := obstacle():
        pytest.skip(reason)
    with Network() as network:
        network.add_servers()
        for host in "abd":
            network.add_host(host)
        with servers_on(network, _postgres, redis_server):
            yield network


@pytest.fixture
def site(network, cluster):
    yield Site(network, cluster)
    for host in network.hosts:
        network.mend(host)


def states(*processes):
    return [process.state for process in sluiceway.wait(list(processes), timeout=40)]


def host_row(supervisor):
    return Host.objects.filter(pid=supervisor.pid).values_list("pk", flat=True).last()


def lost_hosts():
    return Event.objects.filter(what="host_lost").count()


@pytest.mark.parametrize("cables", [["database", "redis"], ["redis"], ["database"]], ids="+".join)
def test_the_lock_of_a_host_that_is_cut_off_moves_without_overlap_and_the_host_rejoins(site, cables):
    holder, waiter = sluiceway.start("lock"), sluiceway.start("lock")
    others = sluiceway.start_many("other", [{}, {}])
    first, row = site.await_run(holder), host_row(site.a)
    (bystander,) = [process for process in others if site.lives_on(site.a, site.await_run(process))]
    assert site.lives_on(site.a, first)

    site.network.cut("a", cables)

    successor = site.await_run(waiter)
    assert site.lives_on(site.b, successor)
    assert not site.lives_on(site.a, first)
    wait_until(lambda: site.runs(bystander)[0].last_seen > successor.began, what="the bystander to run on")
    site.release("lock")
    assert states(holder, waiter) == ["succeeded", "succeeded"]
    again = site.await_run(holder, 2)
    assert not first.ended
    assert first.last_seen < successor.began < successor.last_seen < again.began

    site.network.mend("a")
    wait_until(lambda: host_row(site.a) not in (None, row), 40, "host a to rejoin")
    site.release("other")
    site.b.terminate()
    site.b.wait()
    afterwards = sluiceway.start("lock")
    assert states(afterwards) == ["succeeded"]
    assert site.lives_on(site.a, site.await_run(afterwards))
    # It ran to its end, but after it had been given up, and a late result changes nothing.
    assert [run.ended for run in site.runs(bystander)] == [True]
    assert states(bystander) == ["interrupted"]
    assert lost_hosts() == 1


def test_a_host_that_is_cut_off_inside_a_transaction_does_not_hold_up_the_others(site):
    def waits_for_the_lock():
        with connection.cursor() as cursor:
            cursor.execute("SELECT count(*) FROM pg_locks WHERE NOT granted")
            return cursor.fetchone()[0]

    site.release("lock")
    pid = wait_until(lambda: Worker.objects.get(queue_type__name="lock").pid)
    (worker,) = [process for process in site.a.descendants() if process.pid == pid]
    with transaction.atomic():
        Engine.lock()
        worker.kill()
        wait_until(waits_for_the_lock, what="host a to give up the dead worker's seat")
        site.network.cut("a")

    process = sluiceway.start("lock")
    assert states(process) == ["succeeded"]
    assert site.lives_on(site.b, site.await_run(process))


def test_a_dispatcher_that_was_itself_cut_off_waits_a_full_lease_before_it_judges(site):
    site.await_run(sluiceway.start("other"))
    row = host_row(site.b)
    for host in "dab":
        site.network.cut(host)
    wait_until(lambda: Host.objects.filter(expires_at__lt=Now()).count() == 2, what="both leases to run out")

    mended_at = time.monotonic()
    site.network.mend("d")
    site.network.mend("b")
    wait_until(lost_hosts, 40, "host a to be given up")

    assert time.monotonic() - mended_at >= HOST_LEASE
    assert (host_row(site.a), host_row(site.b), lost_hosts()) == (None, row, 1)
