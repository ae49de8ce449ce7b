"""The commands against a running dispatcher and running workers."""

import pytest

from sluiceway.processes.models import Action, Process
from sluiceway.queues.models import Host, QueueType, Worker
from tests.harness import wait_until

WORK = """
name: work
transitions:
  - name: step
    script: |
      printf 'working \\033[31m\\n'
      eval "$1"
    args: ["{{ input.does }}"]
    output: lines
"""


@pytest.fixture
def start(run, cluster):
    run("workflow import -", typed=WORK)
    cluster.start()

    def start(does, options="", status=0):
        return run(f"""process start work --input '{{"does": "{does}"}}' --json {options}""", status)

    return start


def reaches(process, state):
    return wait_until(
        lambda: Process.objects.get(pk=process).state == state, what=f"the process to be {state}"
    )


@pytest.mark.both_databases
def test_waiting_exits_with_zero_only_on_success(run, start, tmp_path):
    assert start("echo done", "--wait").json["outputs"]["step"][-1] == "done"

    failure = start(f"test -e {tmp_path}/fixed", "--wait", 1)
    process, action = failure.json["id"], Action.objects.get(state="failed").pk
    assert f"step (action {action})" in failure.err
    assert [row["id"] for row in run("process list --needs-attention --json").json] == [process]
    assert run(f"action show {action} --json").json["state"] == "failed"
    assert run(f"action log {action}").out == "working \\x1b[31m\n"

    (tmp_path / "fixed").touch()
    assert "work: step (1)" in run("process retry --state failed", typed="y\n").err
    run(f"process wait {process}")
    assert "succeeded" in run(f"process show {process}").out
    assert run(f"process cancel {process} --no-input", 1).err


def test_a_stopped_queue_holds_work_until_it_is_started_or_ignored(run, start):
    run("queue stop Default")
    first = start("true", "--wait --timeout 300ms", 3).json["id"]
    second = start("true").json["id"]
    wait_until(lambda: run("queue show Default --json").json["waiting"] == 2)
    assert run("queue show Default --json").json["status"] == "stop"

    run(f"process priority high {first}")
    run(f"action ignore-queue {Action.objects.get(process=second).pk} --no-input")
    reaches(second, "succeeded")
    assert run(f"process show {first} --json").json.items() >= {"state": "ready", "priority": "high"}.items()

    run("queue start Default")
    reaches(first, "succeeded")


def test_a_kill_says_what_it_will_interrupt_and_a_skip_goes_on(run, start):
    process = start("sleep 600").json["id"]
    wait_until(Action.objects.filter(state="running").exists)

    assert "kills 2 workers and interrupts 1 running action" in run("queue kill Default", typed="y\n").err
    reaches(process, "interrupted")
    run(f"action skip --process {process} --no-input")
    reaches(process, "succeeded")


def test_cleanup_removes_what_disabled_workflows_kept_queued(run, start):
    run("engine disable")
    process = start("true").json["id"]

    assert "1 queued and 0 ready processes: work (1)" in run("engine cleanup", typed="y\n").err
    assert Process.objects.get(pk=process).state == "removed"


def test_each_stop_has_its_reverse(run, start):
    for subject in ("workflow {} work", "client {} 1"):
        run(subject.format("stop"))
        process = start("true", "--wait --timeout 300ms", 3).json["id"]
        run(f"process stop {process}")
        run(subject.format("resume"))
        assert Process.objects.get(pk=process).started_at is None
        run(f"process resume {process}")
        reaches(process, "succeeded")

    run("queue modify Default --max-slots 0")
    assert run("queue show Default --json").json["status"] == "no_slots"
    run("queue modify Default --clear")
    assert run("queue show Default --json").json["limit"] == 2


def test_people_answer_approvals_delays_and_signals(run, cluster):
    run(
        "workflow import -",
        typed="""
        name: patient
        transitions:
          - {name: ask, approval: {message: Ship, group: Operator}}
          - {name: pause, delay: 1h}
          - {name: hear, signal: scanned}
        """,
    )
    cluster.dispatcher()
    process = run("process start patient --json").json["id"]
    (approval,) = wait_until(lambda: run("action approvals --json").json)
    assert approval["message"] == "Ship"

    run(f"action approve {approval['id']} --comment fine")
    run(f"action run-now --process {process} --transition pause")
    run(f"process signal scanned {process} --data 7")
    assert run(f"process wait {process} --json").json["outputs"]["hear"] == 7


def test_the_parts_run_as_commands_and_a_host_can_be_drained(run, cluster):
    run("queue create other --workers 3")
    execute = "django.core.management.execute_from_command_line"
    parts = [
        cluster.run(execute, ["sluiceway", "dispatcher"]),
        cluster.run(execute, ["sluiceway", "workers", "--queue", "OTHER", "--max", "2"]),
    ]
    wait_until(lambda: [host["workers"] for host in run("host list --json").json] == [2])
    assert {seat.queue_type for seat in Worker.objects.all()} == {QueueType.objects.get(name="other")}

    run(f"host drain {Host.objects.get().pk} --wait")
    assert not Worker.objects.exclude(pid=None).exists()
    run(f"host resume {Host.objects.get().name}")
    wait_until(lambda: Worker.objects.exclude(pid=None).count() == 2)

    for part in reversed(parts):
        part.terminate()
        assert part.wait() == 0
