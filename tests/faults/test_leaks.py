"""A secret that a task prints and raises, followed through every store and every face."""

import io
import socket

import pytest
from django.core.management import call_command
from django.db import connection
from django.urls import reverse

import sluiceway
from sluiceway.operations import secrets, tokens
from tests.faults.scene import outcome
from tests.harness import wait_until

SECRET = "open-sesame-4711"


def every_row():
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            yield from map(str, cursor.fetchall())


@pytest.mark.both_databases
def test_a_printed_and_raised_secret_shows_nowhere(scene, cluster, redis_server, admin_client, admin_user):
    secrets.put(scene.actor, "token", SECRET)
    leak = {
        "name": "leak",
        "call": "tests.tasks.leak_named",
        "with": {"secret": "token"},
        "secrets": ["token"],
    }
    echo = {"name": "echo", "script": 'echo "$T"', "env": {"T": "{{ secrets.token }}"}, "output": "text"}
    scene.deploy("careless", leak | {"retries": 1, "retry_delay": "10ms"}, echo)
    with socket.socket(socket.AF_UNIX) as monitor:
        monitor.connect(str(redis_server.socket))
        monitor.sendall(b"MONITOR\r\n")
        parts = cluster.start()
        process = sluiceway.start("careless")
        assert outcome(process) == "failed"
        redis_server.client.echo("the-end")
        heard = bytearray()
        wait_until(lambda: heard.extend(monitor.recv(1 << 20)) or b"the-end" in heard)

    action = process.actions.get(transition="leak").pk
    headers = {"Authorization": f"Token {tokens.create(scene.actor, admin_user)[1]}"}
    urls = [
        reverse("admin:sluiceway_processes_process_change", args=[process.pk]),
        reverse("admin:sluiceway_processes_action_change", args=[action]),
        f"/api/processes/{process.pk}/",
        f"/api/actions/{action}/log/",
        "/api/actions/",
        "/api/actions/?format=csv",
    ]
    places = {url: admin_client.get(url, headers=headers, follow=True).getvalue().decode() for url in urls}
    call_command("action", "log", action, stdout=(printed := io.StringIO()))
    places |= {
        "Redis": heard.decode(),
        "the database": "".join(every_row()),
        "the engine's log": "".join(part.output for part in parts),
        "the command": printed.getvalue(),
    }

    assert [place for place, text in places.items() if "sesame" in text] == []
    assert [place for place, text in places.items() if "***" not in text] == []
