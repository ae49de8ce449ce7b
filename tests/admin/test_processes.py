"""The pages and verbs of processes and actions, over the real dispatcher."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

import sluiceway
from sluiceway.admin import paging
from sluiceway.operations import clients, engine, queue_types, queues, starting, workflows
from sluiceway.processes.models import (
    Action,
    Approval,
    LogChunk,
    Monitor,
    NeedsAttention,
    Order,
    Process,
    QueueProcessor,
    Report,
)
from sluiceway.queues.models import Client, QueueType
from sluiceway.testing import Rehearsal
from sluiceway.workflows.models import Workflow

HOSTILE = "<script>alert(1)</script>"
BROKEN = set()


@sluiceway.task
def work(item=None):
    print(f"working on {item}")
    if item in BROKEN:
        raise ValueError(f"cannot do {item}")
    return item


WORK = {"call": f"{__name__}.work"}


@pytest.fixture(autouse=True)
def rehearsal(db):
    BROKEN.clear()
    with Rehearsal() as rehearsal:
        yield rehearsal


@pytest.fixture
def deploy(system):
    def deploy(name="flow", **transitions):
        definition = {
            "name": name,
            "transitions": [{"name": key, **value} for key, value in transitions.items()],
        }
        return workflows.import_file(system, str(definition)).workflow

    return deploy


@pytest.fixture
def start(system):
    return lambda *args, **options: starting.start(system, "flow", *args, **options)


def state(row):
    row.refresh_from_db()
    return row.state


@pytest.mark.both_databases
def test_the_process_page_shows_users_text_as_text(admin, deploy, start, rehearsal):
    BROKEN.add(HOSTILE + "!")
    deploy(
        good={**WORK, "with": {"item": "{{ input.text }}"}},
        bad={**WORK, "after": ["good"], "with": {"item": "{{ input.text }}!"}},
        never={**WORK, "after": ["bad"]},
    )
    process = start({"text": HOSTILE}, key=HOSTILE)
    rehearsal.run()

    page = admin.open(process)
    action = page.press("bad")

    assert page.find(".//*[@class='sw-state']") == ["✓ Succeeded", "✕ Failed", "⊘ Blocked"]
    assert f"ValueError: cannot do {HOSTILE}!" in page.find(".//details[summary='Traceback']")[0]
    assert f"working on {HOSTILE}!" in page.find(".//pre[@class='sw-log']")[0]
    assert page.find(".//details[summary='good']/pre") == [HOSTILE]
    assert action.press("The whole log").response["Content-Type"].startswith("text/plain")
    assert page.press("good").press("The whole output, as JSON").response.json() == HOSTILE
    for shown in (
        page,
        action,
        admin.open(Process),
        admin.open(NeedsAttention),
        page.press("Cancel process"),
    ):
        assert HOSTILE in shown.text
        assert HOSTILE not in shown.source


def test_retry_lists_what_it_reruns_and_the_handlers_that_ran(admin, deploy, start, rehearsal):
    BROKEN.add(2)
    deploy(
        each={**WORK, "for_each": [1, 2, 3], "with": {"item": "{{ item }}"}},
        then={**WORK, "after": ["each"]},
        alarm={**WORK, "after": ["each"], "outcome": "failure"},
    )
    process = start()
    rehearsal.run()
    assert admin.open(NeedsAttention).column("Problem") == ["each ValueError: cannot do 2"]

    question = admin.open(NeedsAttention).press("Retry")

    assert "kept: flow: each (1 action)" in question.text
    assert "not undone: flow: alarm (1 process)" in question.text
    assert state(process) == "failed"
    BROKEN.clear()
    assert "Retried 1 process" in question.press("Retry").messages
    rehearsal.run()
    assert state(process) == "succeeded"
    assert "cannot do 2" in admin.open(process).press("each[1]").find(".//table")[0]
    assert "✓ Succeeded replaced by a retry" in admin.open(Action, state="finished").column("Status")
    assert not any("replaced" in status for status in admin.open(Action).column("Status"))


def test_retry_on_the_current_version_is_offered_once_there_is_another(admin, deploy, start, rehearsal):
    BROKEN.add(1)
    deploy(only={**WORK, "with": {"item": 1}})
    process, label = start(), "Retry on the current version"
    rehearsal.run()
    assert label not in admin.open(process).buttons
    deploy(only=WORK)

    admin.open(process).press(label).press(label)
    rehearsal.run()

    assert state(process) == "succeeded"
    assert "version 2" in admin.open(process).text


def test_failed_actions_are_retried_or_skipped_in_bulk(admin, deploy, start, rehearsal):
    BROKEN.update([1, 2, 3])
    deploy(each={**WORK, "for_each": [1, 2, 3], "with": {"item": "{{ item }}"}})
    process = start()
    rehearsal.run()
    first, *others = Action.objects.order_by("index")
    BROKEN.remove(1)

    assert (
        "Skipped 2 actions" in admin.open(Action, state="broken").act("Skip", *others).press("Skip").messages
    )
    assert "each (1 action)" in admin.open(first).press("Retry").text
    admin.open(first).press("Retry").press("Retry")
    rehearsal.run()

    assert state(process) == "succeeded"


def test_processes_are_stopped_resumed_prioritised_and_cancelled(admin, deploy, start, rehearsal):
    deploy(only=WORK)
    one, other = start(), start()

    assert admin.open(Process).act("Stop", one, other).column("Status")[0].endswith("■ Stopped")
    assert "Resumed 1 process" in admin.open(one).press("Resume").messages
    changed = admin.open(Process).act("Change priority", other).press("Change priority", priority="high")
    assert changed.column("Priority") == ["High", "Medium"]
    rehearsal.run()
    answer = admin.open(Process).act("Cancel process", one, other).press("Cancel process")

    assert (state(one), state(other)) == ("succeeded", "cancelled")
    assert "Cancelled 1 process" in answer.messages
    assert "has ended" in answer.messages
    assert "has ended" in admin.open(Process).act("Stop", one).messages
    assert admin.open(Order).column("State")[:2] == ["✕ Refused", "✓ Done"]
    assert "admin Cancelled." in " ".join(admin.open(Order.objects.get(verb="cancel")).find(".//td"))


def test_select_all_reaches_past_the_page_but_not_what_came_after_the_question(
    admin, system, deploy, start, monkeypatch
):
    monkeypatch.setattr(paging, "MOST", 55)
    deploy(only=WORK)
    engine.disable(system)
    first, *_ = starting.start_many(system, "flow", [{}] * 70)
    page = admin.open(Process, state="queued")
    assert page.find(".//p[@class='paginator']/span")[0].endswith("50 of 55+")
    assert page.press("Next \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}").rows
    assert admin.open(Process, state="queued", p=9).find(".//p[@class='paginator']/span")[0].startswith("51")
    assert len(page.press("Export").source.splitlines()) == 71

    question = page.act("Cancel process", first, select_across=1)
    late = start()

    assert "Cancelled 70 processes" in question.press("Cancel process").messages
    assert state(late) == "queued"


def test_a_delay_is_cut_short_and_a_signal_is_sent(admin, deploy, start, rehearsal):
    deploy(pause={"delay": "1h"}, scan={"after": ["pause"], "signal": "scanned"})
    process = start()
    rehearsal.run()
    assert admin.open(Monitor).column("Status") == ["◐ Delayed"]

    sent = admin.open(process).press("Send signal").press("Send signal", data="parcel: 1")
    admin.open(process).press("Run now")
    rehearsal.run()

    assert 'Sent "scanned" to 1 process' in sent.messages
    assert state(process) == "succeeded"
    assert Action.objects.get(transition="scan").output == {"parcel": 1}


def test_only_the_group_sees_and_decides_its_approvals(staff, deploy, start, rehearsal):
    deploy(ask={"approval": {"message": "Ship {{ input.n }}?", "group": "Approvers"}})
    yes, no = start({"n": 1}), start({"n": 2})
    rehearsal.run()
    member, operator = staff(groups=["Approvers"]), staff(groups=["Operator"])

    assert operator.open(Approval).rows == []
    assert "Approve" not in operator.open(yes).buttons
    assert "Approve" in staff(groups=["Viewer", "Approvers"]).open(yes).buttons
    assert operator.open(Action, "approve", yes.actions.get().pk).press("Approve").status == 403
    assert member.open(Approval).column("Message") == ["Ship 1?", "Ship 2?"]
    member.open(Approval).press("Approve").press("Approve")
    done = member.open(Approval).press("Reject").press("Reject", comment="Too dear")

    assert "Nothing waits for your decision" in done.text
    assert (state(yes), state(no)) == ("succeeded", "failed")
    assert no.actions.get().error.endswith("Too dear")


def test_ignore_queue_says_when_it_breaks_a_lock(admin, system, deploy, start, rehearsal):
    lock = queue_types.create(system, name="lock", workers=1)
    deploy(only={**WORK, "queue": "lock"})
    start(), start()
    rehearsal.start()
    rehearsal.tick()
    assert ["Waiting for a slot" in status for status in admin.open(Process).column("Status")] == [
        True,
        False,
    ]
    waiting = Action.objects.get(state="waiting")

    question = admin.open(waiting).press("Ignore queue")
    assert "This breaks a lock" in question.text
    queue_types.edit(system, lock, exclusive=True)
    assert "is exclusive" in question.press("Ignore queue").messages
    queue_types.edit(system, lock, exclusive=False)
    question.press("Ignore queue")

    assert len(rehearsal.start()) == 1
    rehearsal.tick()
    assert admin.open(QueueType).column("Used slots") == ["0 of 2", "2 of 1"]


def test_stops_of_a_workflow_and_of_a_client_show_as_hold(admin, system, deploy, start, rehearsal):
    deploy(only=WORK)
    queues.stop(system, QueueType.objects.all())
    process = start()
    rehearsal.run()

    def hold_and_waiting():
        (row,) = admin.open(QueueType).rows
        return row["Hold"], row["Waiting"]

    assert hold_and_waiting() == ("0", "1")
    admin.open(Workflow).press("Stop")
    assert hold_and_waiting() == ("1", "0")
    assert "Workflow stopped" in admin.open(process).text
    admin.open(Workflow).press("Resume")
    clients.create(system, "Second")
    assert "This client is stopped" in admin.open(Client).press("Stop", row="Main").press("Stop client").text
    assert hold_and_waiting() == ("1", "0")
    admin.open(Client).press("Resume")
    admin.open(QueueType).press("Start")
    rehearsal.run()
    assert state(process) == "succeeded"


def test_modify_shows_in_the_list_until_it_is_cleared(admin):
    form = admin.open(QueueType).press("Modify")

    assert "less than or equal to 255" in form.press("Modify", priority=256).errors
    assert form.press("Modify", max_slots=0).column("Max. slots") == ["0 (usually -1)"]
    assert admin.open(QueueType).press("Modify").press("Modify", max_slots="").column("Max. slots") == ["-1"]


def test_cleanup_now_spares_what_came_after_its_question(admin, system, deploy, start):
    deploy(only=WORK)
    engine.disable(system)
    doomed = start()
    question = admin.open(QueueProcessor).press("Cleanup Now")
    late = start()

    page = question.press("Cleanup Now")

    assert "flow (1 process)" in question.text
    assert (state(doomed), state(late)) == ("removed", "queued")
    assert page.column("ID") == [str(late.pk)]


def test_parents_and_children_lead_to_each_other(admin, deploy, start, rehearsal):
    deploy("part", only=WORK)
    deploy(sub={"workflow": "part"})
    parent = start()
    rehearsal.run()
    child = parent.children.get()

    assert (
        f"flow {parent.pk}" in admin.open(parent).press(f"part {child.pk}").press(f"Process {parent.pk}").text
    )
    assert admin.open(parent).press("(list all)").column("ID") == [str(child.pk)]
    assert admin.open(Process, q=child.pk).column("Workflow") == ["part"]


def test_a_running_action_shows_its_progress_and_the_end_of_a_long_log(admin, deploy, start, rehearsal):
    deploy(only=WORK)
    process = start()
    rehearsal.start()
    rehearsal.tick()
    action = process.actions.get()
    Action.objects.update(progress={"done": 3, "total": 12, "message": "resizing"})
    LogChunk.objects.bulk_create(
        LogChunk(action=action, attempt=1, position=n * 10_000, text=f"<{n:03}>".ljust(10_000, "."))
        for n in range(100)
    )

    for page in (admin.open(process), admin.open(action)):
        assert "3 of 12 resizing" in page.text
        assert ("<099>" in page.text, "<090>" in page.text, "left out" in page.text) == (True, False, False)
        assert len(page.press("The whole log").source) == 1_000_000


def test_a_live_page_stops_refreshing_when_its_process_has_ended(admin, deploy, start, rehearsal):
    deploy(only=WORK)
    address = admin.open(start()).address

    running = admin.client.get(address, headers={"HX-Request": "true"})
    rehearsal.run()
    ended = admin.client.get(address, headers={"HX-Request": "true"})

    assert (running.status_code, ended.status_code) == (200, 286)
    assert b"<html" not in running.content


@pytest.mark.both_databases
def test_the_number_of_queries_does_not_grow_with_the_rows(admin, system, deploy, start, rehearsal):
    BROKEN.update(range(0, 100, 3))
    each = {**WORK, "for_each": "{{ input.items }}", "with": {"item": "{{ item }}"}}
    ask = {"approval": {"message": "Go?", "group": "Approvers"}}

    def queries(name, items):
        queue_types.create(system, name=name)
        deploy(name, each={**each, "queue": name}, ask=ask)
        process = starting.start(system, name, {"items": list(range(items))})
        rehearsal.run()
        # Last, so that each list's first page holds live rows, which cost a query that finished ones do not.
        starting.start_many(system, name, [{"items": [0]}] * min(items, 4))
        rehearsal.run()
        queues.stop(system, queue_types.named(system, name))
        counts = {}
        lists = (
            Process,
            QueueProcessor,
            NeedsAttention,
            Action,
            Monitor,
            Approval,
            QueueType,
            Workflow,
            Order,
            Report,
        )
        for where in (*lists, process):
            admin.open(where)  # Compiled versions are cached.
            with CaptureQueriesContext(connection) as captured:
                page = admin.open(where)
            counts[where if where in lists else "page"] = len(captured)
        return counts, page

    few, _page = queries("few", 1)
    many, page = queries("many", 90)

    assert many == few
    assert "✕ 30 failed ✓ 60 succeeded" in page.text
    assert "each[1]" not in page.text
    assert len(page.find(".//details[summary='Traceback']")) == 20
    assert len(page.press("And 10 more").rows) == 30
