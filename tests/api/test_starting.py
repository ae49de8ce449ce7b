import subprocess
import sys

import pytest
from django.core.exceptions import ValidationError
from django.db import transaction

import sluiceway
from sluiceway.operations import clients
from sluiceway.processes.models import Process, Signal
from sluiceway.queues.models import QueueType
from sluiceway.workflows.models import Workflow
from tests.api.conftest import PAUSE, SYSTEM, Caller, deploy, put_in_state

pytestmark = pytest.mark.usefixtures("pause")


def test_the_package_is_imported_without_django():
    program = "import sys; from sluiceway import current, start, wait; assert 'django' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.both_databases
def test_a_start_gives_a_queued_process_on_the_current_version():
    first = sluiceway.start("pause", {"id": 7, "name": "Zoë"}, priority="high", key=7)
    deploy(PAUSE.replace("1h", "2h"))
    second = sluiceway.start("pause")

    assert (first.state, first.priority, first.key, first.started_by) == ("queued", 1, "7", "python")
    assert (first.input, first.version.number) == ({"id": 7, "name": "Zoë"}, 1)
    assert (second.input, second.version.number, second.priority) == ({}, 2, 2)


@pytest.mark.both_databases
def test_start_many_keeps_the_order_and_starts_all_or_none():
    started = sluiceway.start_many("pause", ({"n": n} for n in range(5)))
    assert [Process.objects.get(pk=process.pk).input["n"] for process in started] == [0, 1, 2, 3, 4]

    with pytest.raises(ValidationError, match="Item 2 of 2: The input is not JSON"):
        sluiceway.start_many("pause", [{}, {"n": float("nan")}])
    assert Process.objects.count() == 5
    assert sluiceway.start_many("pause", []) == []


@pytest.mark.both_databases
def test_a_start_is_undone_with_the_callers_transaction():
    with transaction.atomic():
        sluiceway.start("pause")
        sluiceway.start("pause", key="a")
        transaction.set_rollback(True)
    assert not Process.objects.exists()


@pytest.mark.parametrize(
    ("given", "read"),
    [("Real Time", "real_time"), ("IMMEDIATE", "real_time"), (" normal ", "low"), ("High", "high")],
)
def test_priorities_are_read_by_their_old_names_too(api, given, read):
    assert api.post("processes/", {"workflow": "pause", "priority": given}, 201)["priority"] == read


@pytest.mark.both_databases
@pytest.mark.parametrize(
    ("body", "field", "words"),
    [
        ({"workflow": "pouse"}, "workflow", 'Did you mean "pause"?'),
        ({"workflow": ["pause"]}, "workflow", "must be text"),
        ({"workflow": "a\0"}, "workflow", "NUL"),
        ({"priority": "urgent"}, "priority", "real_time, high, medium, low"),
        ({"input": {"a": "\0"}}, "input", "NUL"),
        ({"input": "\ud800"}, "input", "surrogate"),
        ({"key": "k" * 201}, "key", "the limit is 200"),
        ({"inptu": {}}, "inptu", 'Did you mean "input"?'),
        ({"queues": {"nap": "Defualt"}}, "queues", 'Did you mean "Default"?'),
        ({"queues": {"nop": "Default"}}, "queues", 'no transition "nop"'),
        ({"queues": ["Default"]}, "queues", "Map transitions"),
    ],
)
def test_a_bad_start_is_refused_by_field(api, body, field, words):
    assert words in api.post("processes/", {"workflow": "pause", **body}, 400)[field][0]
    assert not Process.objects.exists()


def test_input_must_fit_the_schema_and_a_draft_cannot_start(api):
    deploy("""
        name: typed
        input: {properties: {ids: {type: array}}}
        transitions: [{name: nap, delay: 1s}]
    """)
    Workflow.objects.create(name="draft")

    assert "input.ids" in api.post("processes/", {"workflow": "typed", "input": {"ids": 1}}, 400)["input"][0]
    assert sluiceway.start("typed", {"ids": (1, 2)}).input == {"ids": [1, 2]}
    assert "Deploy it first" in api.post("processes/", {"workflow": "draft"}, 409)["workflow"][0]


@pytest.mark.both_databases
def test_a_known_key_gives_its_process_again_until_that_is_cancelled(api):
    start = {"workflow": "pause", "key": "order-7", "input": {"a": 1, "b": 2}}
    first = api.post("processes/", start, 201)["id"]

    assert api.post("processes/", start | {"input": {"b": 2, "a": 1}}, 200)["id"] == first
    assert f"process {first}" in api.post("processes/", start | {"input": {"a": True, "b": 2}}, 409)["key"][0]
    put_in_state(Process(pk=first), "succeeded")
    assert api.post("processes/", start, 200)["state"] == "succeeded"
    put_in_state(Process(pk=first), "cancelled")
    assert api.post("processes/", start, 201)["id"] != first


@pytest.mark.both_databases
def test_a_list_may_repeat_keys_and_is_refused_whole(api):
    known = sluiceway.start("pause", key="known")
    items = [{"workflow": "pause", "key": key} for key in ("new", None, "known", "new")]

    rows = api.post("processes/", items, 201)
    assert [row["created"] for row in rows] == [True, True, False, False]
    assert (rows[2]["id"], rows[3]["id"]) == (known.pk, rows[0]["id"])

    api.post("processes/", [{"workflow": "pause"}, items[0] | {"input": 1}], 409)
    assert "Item 2 of 2" in api.post("processes/", [{"workflow": "pause"}, 7], 400)["workflow"][0]
    assert Process.objects.count() == 3


@pytest.mark.both_databases
def test_a_request_starts_up_to_ten_thousand(api):
    items = [{"workflow": "pause"}] * 10_000
    assert "10,000" in api.post("processes/", [*items, items[0]], 400)["non_field_errors"][0]
    assert len({row["id"] for row in api.post("processes/", items, 201)}) == Process.objects.count() == 10_000


def test_an_input_may_have_ten_megabytes_and_no_more(api):
    fits = "x" * (10 * 2**20 - 2)
    api.post("processes/", {"workflow": "pause", "input": fits}, 201)
    assert "10 MB" in api.post("processes/", {"workflow": "pause", "input": fits + "x"}, 400)["input"][0]

    unread = api.browser.generic("POST", "/api/processes/", "{}", CONTENT_LENGTH=str(10**12))
    assert unread.status_code == 413


def test_a_body_in_chunks_is_not_taken_for_an_empty_one(api):
    assert (
        "Content-Length"
        in api.post("engine/cleanup/", None, 411, **{"Transfer-Encoding": "chunked"})["detail"]
    )


def test_an_override_needs_its_permission_and_cannot_leave_an_exclusive_queue_type(api):
    spare = QueueType.objects.create(name="spare")
    QueueType.objects.create(name="lock", exclusive=True)
    deploy("{name: locked, queue: lock, transitions: [{name: nap, delay: 1s}]}")
    start = {"workflow": "pause", "queues": {"nap": "Spare"}}

    assert "override_queues" in Caller("starter", "add_process").post("processes/", start, 403)["detail"]
    assert "exclusive" in api.post("processes/", start | {"workflow": "locked"}, 400)["queues"][0]
    api.post("processes/", start, 201)
    assert Process.objects.get().queues == {"nap": spare.pk}


def test_python_works_in_the_named_client_or_in_that_of_the_process():
    clients.create(SYSTEM, "North")
    with pytest.raises(ValidationError, match="no workflow"):
        sluiceway.start("pause", client=2)
    with pytest.raises(ValidationError, match='Did you mean "North"'):
        sluiceway.start("pause", client="Nort")

    deploy(PAUSE, client=2)
    process = sluiceway.start("pause", client="North")
    assert sluiceway.cancel(process).client_id == process.client_id == 2
    with pytest.raises(Process.DoesNotExist):
        sluiceway.cancel(process.pk)


@pytest.mark.both_databases
def test_a_signal_finds_its_process_by_key_and_a_repeat_is_ignored_even_after_the_end(api):
    process = sluiceway.start("pause", key="order-7")
    signal = {"workflow": "pause", "key": "order-7", "name": "scanned", "data": [1], "id": "scan-1"}

    assert api.post("signals/", signal, 202) == {"process": process.pk, "repeat": False}
    assert not sluiceway.signal(("pause", "order-7"), "scanned", id="scan-1")
    assert "no process with the key" in api.post("signals/", signal | {"key": "other"}, 400)["key"][0]
    assert "process" in api.post("signals/", {"name": "scanned", "process": process.pk + 1}, 400)
    assert "process" in api.post("signals/", {"name": "scanned"}, 400)

    put_in_state(process, "succeeded")
    assert api.post("signals/", signal)["repeat"]
    assert "has ended" in api.post("signals/", signal | {"id": "scan-2"}, 409)["non_field_errors"][0]
    assert [each.data for each in Signal.objects.all()] == [[1]]


def test_an_event_starts_its_listeners_once(api):
    deploy("{name: listener, triggers: [{event: paid}], transitions: [{name: nap, delay: 1s}]}")

    (started,) = api.post("events/", {"name": "paid", "data": {"id": 7}, "id": "p1"}, 202)["processes"]
    assert Process.objects.get(pk=started).input == {"id": 7}
    assert sluiceway.event("paid", id="p1") == []


def test_wait_returns_ended_processes_afresh_in_order_and_never_blocks_a_transaction():
    first, second = sluiceway.start_many("pause", [{}, {}])
    put_in_state(first, "failed")
    with pytest.raises(transaction.TransactionManagementError):
        sluiceway.wait([first, second])

    put_in_state(second, "succeeded")
    assert [each.state for each in sluiceway.wait([second, first.pk])] == ["succeeded", "failed"]
    assert sluiceway.wait(first).state == "failed"


def test_a_deployment_names_the_child_workflow_that_is_missing(api):
    parent = {"name": "parent", "transitions": [{"name": "go", "workflow": "paus"}]}
    (warning,) = api.post("workflows/", parent, 201)["warnings"]
    assert 'no deployed workflow "paus"' in warning
