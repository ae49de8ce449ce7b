"""The procedures of the four manuals, in Chromium, from the login to the result, with real workers."""

import csv
import re

import pytest
from playwright.sync_api import expect

from sluiceway.operations import queue_types, starting, workflows
from sluiceway.operations.access import Actor
from sluiceway.processes.models import Process
from sluiceway.queues.models import QueueType
from tests.harness import wait_until

SYSTEM = Actor.system()
# Runs for as long as the test wants: until the file exists.
GATE = 'echo "<b>at the gate</b>"; until [ -e "$1" ]; do sleep 0.05; done; echo through'


@pytest.fixture
def gate(tmp_path):
    return tmp_path / "gate"


def menu(page, name):
    page.locator("#nav-sidebar tbody, #content-main .module tbody").get_by_role(
        "link", name=name, exact=True
    ).first.click()
    page.wait_for_load_state()


def press(within, name):
    within.locator("main" if hasattr(within, "goto") else ":scope").locator(
        "a, button, input[type=submit]"
    ).filter(has_text=re.compile(rf"^\s*{name}\s*$")).first.click()
    getattr(within, "page", within).wait_for_load_state()


def fill(page, **values):
    for label, value in values.items():
        field = page.get_by_label(re.compile(rf"^{label.replace('_', '.{1,2}')}:$", re.I)).filter(
            visible=True
        )
        if field.evaluate("field => field.tagName") == "SELECT":
            field.select_option(label=value)
        else:
            field.fill(str(value))


def act(page, action, *names):
    for name in names:
        row(page, name).get_by_role("checkbox").check()
    page.locator("select[name=action]").select_option(label=action)
    press(page, page.locator("button[name=index]").text_content())


def row(page, name):
    return page.locator("main tbody tr").filter(has=page.get_by_role("link", name=str(name), exact=True))


def says(page, text):
    expect(page.locator("main")).to_contain_text(text)


def deploy_gated(gate, **more):
    definition = {
        "name": "gated",
        "transitions": [{"name": "pass", "script": GATE, "args": [str(gate)], **more}],
    }
    workflows.import_file(SYSTEM, str(definition))


def states():
    return list(Process.objects.order_by("pk").values_list("state", flat=True))


def test_evqueues_loopsleep_is_built_in_the_forms_and_runs_two_at_a_time(page, gate):
    menu(page, "Queue types")
    press(page, "Add queue type")
    fill(page, name="sleep", workers=2)
    press(page, "Save")

    menu(page, "Workflows")
    press(page, "Add workflow")
    fill(page, name="loopsleep")
    press(page, "Save")
    press(page, "Add transition")
    fill(page, name="loop", kind="Script", output="Xml")
    expect(page.get_by_label("Command:")).to_be_hidden()
    fill(page, script="#!/bin/sh\necho '<root>'\nfor n in $(seq 10); do echo '<item/>'; done\necho '</root>'")
    press(page, "Save and add another")
    fill(
        page,
        name="nap",
        kind="Command",
        queue_type="sleep",
        for_each="{{ outputs.loop | xpath('/root/item') }}",
    )
    expect(page.get_by_label("Script:")).to_be_hidden()
    fill(page, command=f"sh\n-c\n{GATE}\nnap\n{gate}")
    page.get_by_role("checkbox", name="loop").check()
    press(page, "Save")
    press(page, "Deploy")
    press(page, "Deploy")
    press(page, "Start process")
    press(page, "Start process")

    expect(row(page, "nap")).to_contain_text("2 running")
    expect(row(page, "nap")).to_contain_text("8 waiting")
    expect(page.get_by_label("Log", exact=True)).to_contain_text("<b>at the gate</b>")
    process = page.url
    menu(page, "Processes")
    says(page, "Waiting for a slot")
    menu(page, "Queue types")
    expect(row(page, "sleep").locator(".field-used_slots")).to_have_text("2 of 2")
    expect(row(page, "sleep").locator(".field-waiting")).to_have_text("8")

    page.goto(process)
    page.get_by_role("group").filter(has_text="<root>").locator("summary").click()
    gate.touch()
    expect(page.get_by_role("heading", level=1).last).to_contain_text("Succeeded")
    expect(row(page, "nap")).to_contain_text("10 succeeded")
    expect(page.locator("details[id^=output]")).not_to_have_attribute("open", "")


def test_actindo_assign_disable_kill_edit_the_workers_restart_and_delete(page, gate, cluster):
    deploy_gated(gate)
    menu(page, "Queue types")
    press(page, "Add queue type")
    fill(page, name="erp", workers=1, execution_priority="Executable actions of oldest process")
    press(page, "Save")
    menu(page, "Workflows")
    press(page, "gated")
    page.locator(".sw-graph a").click()
    fill(page, queue_type="erp")
    press(page, "Save")
    press(page, "Deploy")
    press(page, "Deploy")
    starting.start(SYSTEM, "gated")
    menu(page, "Queue types")
    expect(row(page, "erp").locator(".field-used_slots")).to_have_text("1 of 1")

    menu(page, "Engine settings")
    page.get_by_role("checkbox", name="Disable workflows").check()
    press(page, "Save")
    menu(page, "Queue types")
    says(page, "Workflows are disabled.")
    act(page, "Kill worker", "erp")
    says(page, "kills 1 worker and interrupts 1 running action")
    press(page, "Kill worker")
    expect(row(page, "erp")).to_contain_text("(0 live)")
    wait_until(lambda: states() == ["interrupted"])
    press(page, "erp")
    fill(page, workers=3)
    press(page, "Save")
    press(page, "Enable workflows")
    wait_until(cluster.fully_staffed)

    gate.touch()
    menu(page, "Needs attention")
    press(page, "Retry")
    says(page, "gated: pass (1 action)")
    press(page, "Retry")
    says(page, "Nothing needs attention.")
    wait_until(lambda: states() == ["succeeded"])

    deploy_gated(gate)
    menu(page, "Engine settings")
    press(page, "Disable workflows")
    menu(page, "Queue types")
    press(page, "Kill all workers")
    press(page, "Kill all workers")
    expect(row(page, "Default")).to_contain_text("(0 live)")
    act(page, "Delete", "erp")
    press(page, "Delete")
    says(page, "Deleted 1 queue type: erp.")


def test_adeptia_limit_the_processes_watch_them_and_clean_up(page, gate):
    deploy_gated(gate)
    menu(page, "Queue Processor")
    press(page, "Engine settings")
    fill(page, process_limit=1)
    press(page, "Save")
    menu(page, "Queue Processor")
    starting.start_many(SYSTEM, "gated", [{}] * 4)

    expect(page.locator("#sw-summary")).to_have_text(re.compile(r"Running1\s*Ready0\s*Queued3"))
    # Rows that came with a refresh can be selected, and the list then holds still.
    page.locator("#action-toggle").check()
    says(page, "4 of 4 selected")
    starting.start(SYSTEM, "gated")
    expect(page.locator(".sw-lamp")).to_have_text("Paused")
    expect(page.locator(".action-select:checked")).to_have_count(4)

    press(page, "Cleanup Now")
    says(page, "This removes 4 processes for good: 4 queued and 0 ready.")
    press(page, "Cleanup Now")
    expect(page.locator("#sw-summary")).to_have_text(re.compile(r"Running1\s*Ready0\s*Queued0"))
    gate.touch()
    wait_until(lambda: states() == ["succeeded", *["removed"] * 4])


def test_automic_stop_modify_start_and_look_back(page, gate):
    queue_types.create(SYSTEM, name="batch", workers=2)
    deploy_gated(gate, queue="batch")
    menu(page, "Queue types")
    act(page, "Stop queue", "Default", "batch")
    expect(page.locator(".field-status")).to_have_text(["■ STOP"] * 2)
    starting.start_many(SYSTEM, "gated", [{}] * 3)
    expect(row(page, "batch").locator(".field-waiting")).to_have_text("3")

    with page.expect_download() as download:
        press(page, "Export")
    exported = {
        line["Name"]: line for line in csv.DictReader(download.value.path().open(encoding="utf-8-sig"))
    }
    assert (exported["batch"]["Status"], exported["batch"]["Waiting"]) == ("STOP", "3")

    act(page, "Monitor", "batch")
    expect(page.locator("#result_list .field-status")).to_have_text(["○ Waiting"] * 3)
    press(page, "By queue type")
    batch = page.get_by_role("region", name="batch")
    press(batch, "Modify")
    fill(page, max_slots=1)
    press(page, "Modify")
    press(batch, "Start queue")
    expect(batch).to_contain_text("1 of 1")
    gate.touch()
    wait_until(lambda: states() == ["succeeded"] * 3)

    menu(page, "Queue types")
    act(page, "Executions", "batch")
    expect(page.locator("#result_list .field-status")).to_have_text(["✓ Succeeded"] * 3)
    menu(page, "Queue types")
    act(page, "Report", "batch")
    expect(page.locator(".field-person")).to_have_text(["admin"] * 3 + ["system"])


def test_a_phone_in_the_dark_and_the_keyboard_alone(page, gate):
    deploy_gated(gate)
    process = starting.start(SYSTEM, "gated")
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 375, "height": 700})

    for path in (
        f"processes/process/{process.pk}/change",
        f"workflows/workflow/{process.workflow_id}/change",
        "processes/queueprocessor",
        "processes/monitor/by-queue-type",
        "queues/queuetype",
    ):
        page.goto(f"/admin/sluiceway_{path}/")
        assert page.evaluate("document.documentElement.scrollWidth") == 375, path

    def tab_until_stop():
        page.keyboard.press("Tab")
        return page.evaluate("document.activeElement.textContent") == "Stop"

    wait_until(tab_until_stop)
    page.keyboard.press("Enter")
    expect(row(page, "Default")).to_contain_text("STOP")
    assert QueueType.objects.get().stopped

    # A live page whose session has ended goes to the login page, and does not draw that into itself.
    page.context.clear_cookies()
    expect(page).to_have_url(re.compile("/admin/login/"))
