import subprocess

import psutil
import pytest
from django.db import connection

from sluiceway.broker import bell
from sluiceway.conf import options
from sluiceway.queues.models import Engine, QueueType
from tests.harness import sandbox, wait_until


def book_vcores_and_leave_an_orphan():
    Engine.objects.update(booked_vcores=options().look_ahead)
    print(subprocess.Popen(["sleep", "600"], start_new_session=True).pid)


def test_the_run_keeps_to_its_sandbox():
    assert options().home.is_relative_to(sandbox.folder())
    assert str(sandbox.folder()) in options().redis_url
    assert str(sandbox.folder()) in connection.settings_dict["HOST"] + connection.settings_dict["NAME"]


@pytest.mark.both_databases
def test_a_clusters_processes_share_the_database_and_leave_nothing_behind(cluster):
    part = cluster.run(f"{__name__}.book_vcores_and_leave_an_orphan", look_ahead=77)

    assert part.wait() == 0
    assert Engine.get().booked_vcores == 77
    assert [process.pid for process in cluster.processes()] == [int(part.output)]
    cluster.kill_everything()
    wait_until(lambda: not psutil.pid_exists(int(part.output)))


@pytest.mark.postgres_only
def test_postgresql_can_be_restarted(postgres_server):
    postgres_server.restart()
    connection.close()

    assert QueueType.objects.get().name == "Default"


def test_redis_can_be_stopped_and_started(redis_server):
    redis_server.stop()
    assert not bell.redis_answers()
    redis_server.start()
    assert bell.redis_answers()
