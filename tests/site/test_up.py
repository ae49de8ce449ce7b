"""`up` for real: its own process, data folder, Redis, web server, dispatcher and workers."""

import json
import os
import signal
import socket
import stat

import httpx
import pytest

from tests.harness import wait_until
from tests.harness.standalone import living

# It says that it has started, and runs until the test lets it go.
GATED = """
name: gated
transitions:
  - name: wait
    script: |
      touch "$1/started"
      until [ -e "$1/release" ]; do sleep 0.05; done
    args: ["{{ input.folder }}"]
"""


def start_gated(standalone):
    standalone.run("workflow", "import", "-", typed=GATED)
    standalone.run("process", "start", "gated", "--input", json.dumps({"folder": str(standalone.folder)}))
    wait_until((standalone.folder / "started").exists)


def state_of_gated(standalone):
    return json.loads(standalone.run("process", "list", "--json").stdout)[0]["state"]


def healthy(up):
    return httpx.get(f"{up.url}/healthz", trust_env=False, timeout=30).status_code == 200


def test_the_first_run_is_private_lets_admin_in_and_drains_on_sigterm(standalone):
    # As in a container's entry point: the program that writes its log is a child that it did not start.
    up = standalone.up(wrapper=["bash", "-c", 'exec "$@" > >(cat)', "-"])

    assert up.url.startswith("http://127.0.0.1:")
    assert stat.S_IMODE((standalone.home / "redis.sock").stat().st_mode) == 0o600
    with httpx.Client(base_url=up.url, trust_env=False, follow_redirects=True) as browser:
        form = {"username": "admin", "password": up.wait_for(r"Password: (\S+)")[1]}
        login = browser.get("/")
        form["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
        assert "Log out" in browser.post(login.url, data=form).text

    start_gated(standalone)
    everything = [process for process in up.descendants() if process.name() != "cat"]
    up.process.terminate()
    up.wait_for("Stopping")
    up.process.terminate()
    assert healthy(up)
    (standalone.folder / "release").touch()

    assert up.process.wait(30) == 0
    assert living(everything) == []
    assert not (standalone.home / "redis.sock").exists()
    assert not (standalone.home / "sluiceway.sqlite3-wal").exists()
    assert state_of_gated(standalone) == "succeeded"
    wait_until(lambda: "has stopped" in up.output)
    assert "Traceback" not in up.output


def test_each_part_comes_back_when_it_is_killed_and_a_second_ctrl_c_ends_all(standalone):
    up = standalone.up()
    parts = up.parts()
    assert len(parts) == 4

    for number, part in enumerate(parts, 1):
        part.kill()
        up.wait_for(rf"(?s)(Starting it again.*){{{number}}}")
        wait_until(lambda: healthy(up))

    start_gated(standalone)
    everything = up.descendants()
    up.process.send_signal(signal.SIGINT)
    up.wait_for("Stopping")
    up.process.send_signal(signal.SIGINT)
    assert up.process.wait(30) == 0
    assert living(everything) == []


def test_a_second_up_is_refused_until_the_first_is_killed_and_then_starts_cleanly(standalone):
    first = standalone.up()
    assert f"as process {first.process.pid}" in standalone.run("up", "--port", 0, status=1).stderr

    start_gated(standalone)
    everything = first.descendants()
    first.process.kill()
    wait_until(lambda: not living(everything), what="the parts to die with their launcher")
    assert "Traceback" not in first.output

    second = standalone.up("--port", first.url.rpartition(":")[2])
    assert healthy(second)
    assert "Password" not in second.output
    wait_until(lambda: state_of_gated(standalone) == "interrupted")


@pytest.mark.postgres_only
def test_it_runs_on_postgresql_and_an_outside_redis(standalone, transactional_db):
    standalone.environ |= {name: os.environ[name] for name in ("DATABASE_URL", "REDIS_URL")}
    up = standalone.up()
    start_gated(standalone)
    (standalone.folder / "release").touch()

    wait_until(lambda: state_of_gated(standalone) == "succeeded")
    assert len(up.parts()) == 3
    up.process.terminate()
    assert up.process.wait(30) == 0


def test_a_busy_port_is_named(standalone):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is already in use" in standalone.run("up", "--port", port, status=1).stderr


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("DATABASE_URL", "postgres://app@/{folder}/flows", "The database does not answer"),
        ("REDIS_URL", "unix://{folder}/absent.sock", "Redis does not answer"),
        ("PATH", "{folder}", "    sudo apt-get install redis-server"),
        ("SLUICEWAY_MODULES", "absent.tasks", "No module named 'absent'. Correct SLUICEWAY_MODULES"),
        ("TIME_ZONE", "Berlin", 'TIME_ZONE is "Berlin"'),
    ],
)
def test_what_keeps_it_from_starting_is_said_plainly(standalone, name, value, message):
    refusal = standalone.run("up", "--port", 0, status=1, **{name: value.format(folder=standalone.folder)})

    assert message in refusal.stderr
    assert "Traceback" not in refusal.stderr


def test_a_database_of_ones_own_is_not_migrated_unasked(standalone):
    url = f"sqlite:///{standalone.folder}/own.sqlite3"

    assert '"migrate"' in standalone.run("queue", "list", status=1, DATABASE_URL=url).stderr


def test_a_start_arrives_in_chunks_or_without_the_final_slash(standalone):
    site = standalone.up()
    standalone.run("workflow", "import", "-", typed="{name: pause, transitions: [{name: nap, delay: 1h}]}")
    token = standalone.run("token", "create", "admin").stdout.splitlines()[-1]
    headers = {"Authorization": f"Token {token}", "Content-Type": "application/json"}

    with httpx.Client(base_url=site.url, headers=headers, timeout=60, follow_redirects=True) as api:
        chunked = api.post("/api/processes/", content=iter([b'{"workflow": "pause",', b'"key": "a"}']))
        unslashed = api.post("/api/processes", json={"workflow": "pause", "key": "b"})
        endless = api.post("/api/processes/", content=iter([b" " * 2**20] * 32 + [b"{}"]))

    assert [(each.status_code, each.json()["key"]) for each in (chunked, unslashed)] == [
        (201, "a"),
        (201, "b"),
    ]
    assert endless.status_code == 413
