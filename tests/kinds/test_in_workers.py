"""What only real workers show: adopted orphans, live rows, and what passes through Redis."""

import json

import psutil
import pytest
from django.apps import apps

import sluiceway
from sluiceway.processes.logs import read_log
from sluiceway.processes.models import Action
from sluiceway.queues.models import Client
from sluiceway.states import ProcessState
from sluiceway.workflows.deploying import import_file
from tests.harness import wait_until


def _start(*transitions):
    import_file(Client.FIRST, json.dumps({"name": "trial", "transitions": transitions}))
    return sluiceway.start("trial")


def test_what_a_script_leaves_behind_is_gone_when_its_action_ends(cluster, tmp_path):
    cluster.start()
    daemon = (
        f"trap '' TERM; sleep 600 & echo $$ $! > {tmp_path}/part; mv {tmp_path}/part {tmp_path}/pids; wait"
    )
    text = f'(setsid sh -c "$1" &); until [ -e {tmp_path}/pids ]; do sleep 0.01; done'
    process = sluiceway.wait(_start({"name": "leave", "script": text, "args": [daemon]}), 20)
    assert process.state == ProcessState.SUCCEEDED
    assert [psutil.pid_exists(int(pid)) for pid in (tmp_path / "pids").read_text().split()] == [False, False]


@pytest.mark.both_databases
def test_log_and_progress_show_while_the_task_runs(cluster, tmp_path):
    cluster.start()
    process = _start({"name": "work", "call": "tests.tasks.narrate", "with": {"wait_for": f"{tmp_path}/go"}})
    action = wait_until(Action.objects.filter(progress__isnull=False).first, what="progress")
    assert action.progress == {"done": 1000, "total": 2000, "message": "half"}
    assert read_log(action.pk, 1).text == "INFO tests.tasks: begun\n"

    (tmp_path / "go").touch()
    sluiceway.wait(process, 20)
    action.refresh_from_db()
    assert action.progress == {"done": 2000, "total": 2000, "message": ""}
    assert read_log(action.pk, 1).text == "INFO tests.tasks: begun\nended\n"


def test_a_secret_reaches_no_row_no_redis_command_and_no_output_of_the_engine(cluster, token, redis_server):
    parts = cluster.start()
    with redis_server.client.monitor() as monitor:
        process = _start(
            {
                "name": "task",
                "call": "tests.tasks.leak",
                "secrets": ["token"],
                "retries": 1,
                "retry_delay": 0.01,
            },
            {
                "name": "program",
                "script": 'printf %s "$A"',
                "env": {"A": "{{ secrets.token }}"},
                "output": "text",
            },
        )
        assert sluiceway.wait(process, 20).state == ProcessState.FAILED
        redis_server.client.echo("enough")
        commands = list(iter(lambda: monitor.next_command()["command"], "ECHO enough"))

    action = Action.objects.get(transition="task")
    assert (action.error, read_log(action.pk, 2).text) == ("ValueError: ***", "***\nERROR root: ***\n")
    assert sluiceway.outputs(process)["program"] == "***"
    rows = [list(model._base_manager.values()) for model in apps.get_models()]
    assert "ValueError: ***" in str(commands)
    assert '55 "' not in str([rows, commands, [part.output for part in parts]]).replace("\\", "")
