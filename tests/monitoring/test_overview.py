from datetime import timedelta

import pytest
from django.contrib.admin import AdminSite, site
from django.db import connection
from django.test.utils import CaptureQueriesContext

from sluiceway.admin.display import url
from sluiceway.broker.messages import Result, Verdict
from sluiceway.dispatcher import health
from sluiceway.operations import clients, engine, queue_types, queues, starting
from sluiceway.operations.access import Actor
from sluiceway.processes.models import Overview
from sluiceway.queues.models import Client, Host, QueueType, Worker
from sluiceway.testing import Rehearsal
from tests.monitoring.conftest import deploy


@pytest.fixture
def busy(system, monkeypatch):
    """One has succeeded and one failed, two run, and one has waited for two minutes."""
    monkeypatch.setattr(health.bell, "dispatcher_pulse", lambda: {"lag": "0.004"})
    host = Host.objects.create(name="host", pid=1)
    Worker.objects.bulk_create(Worker(host=host, queue_type_id=1, pid=pid) for pid in (2, 3))
    queue_types.edit(system, 1, wait_alert_after=timedelta(minutes=1))
    deploy(step={"estimate": "10m"})
    with Rehearsal() as rehearsal:
        for _ in range(5):
            starting.start(system, "flow")
        good, bad = rehearsal.start()
        rehearsal.finish(good, Result(Verdict.SUCCEEDED))
        rehearsal.finish(bad, Result(Verdict.FAILED, error="<b>Out of paper.</b>"))
        rehearsal.start()
        rehearsal.advance(120.5, run=False)
        yield rehearsal


def test_an_empty_install_leads_to_a_first_process(admin, system):
    page = admin.open("/admin/")
    assert page.address == url(Overview)
    assert "None leads" in page.text
    assert "Add workflow" in page.buttons

    deploy()
    assert "Start process" in admin.open(Overview).press("Open flow").buttons

    starting.start(system, "flow")
    assert "first workflow" not in admin.open(Overview).text


@pytest.mark.both_databases
def test_it_shows_what_runs_what_waits_and_what_went_wrong(admin, busy):
    page = admin.open(Overview)

    assert page.find(".//a[contains(@class, 'sw-tile')]/strong") == ["2", "1", "0", "1"]
    assert "8 for workers 7 reserved 49 free" in page.text
    assert page.find(".//td[@data-label]")[:4] == ["2 of 2", "1", "0", "▲ 2 min 0 s"]
    assert "in 17 min 59 s" in page.find(".//td[@data-label]")[4]
    assert "work <b>Out of paper.</b>" in page.text
    for period in ("1 hour", "24 hours", "7 days"):
        charts = page.press(period).main.xpath(".//svg/@aria-label")
        assert charts[0].endswith(f": 1 succeeded, 1 failed in {period}.")
        assert f"over 4 started in {period}" in charts[1]


def test_a_queue_is_stopped_and_started_from_it(admin, busy):
    page = admin.open(Overview).press("Stop")
    assert page.address == url(Overview)
    assert "It depends on a stopped queue." in page.text

    page.press("Start")
    assert not QueueType.objects.get().stopped
    assert "interrupts 2 running actions" in page.press("Kill").text


def test_each_part_needs_its_own_permission(staff, busy):
    of_queues, of_processes = (staff(name).open(Overview) for name in ("view_queuetype", "view_process"))

    assert of_queues.buttons == ["All pages", "Traffic"]
    assert "paper" not in of_queues.text
    assert "Hosts" not in of_queues.text
    assert "paper" in of_processes.text
    assert "Default" not in of_processes.text
    assert staff("view_group").open("/admin/").address == "/admin/"


def test_another_client_sees_none_of_the_traffic_and_client_0_all_queues(staff, system, busy):
    clients.create(system, "other")
    theirs = staff(groups=["Operator"], clients=[2]).open(Overview, queue_type=1)
    overseer = staff(groups=["Operator"], clients=[Client.OVERSEER]).open(Overview)

    assert "succeeded," not in theirs.text
    assert theirs.find(".//a[contains(@class, 'sw-tile')]/strong") == ["0"] * 4
    assert overseer.buttons.count("Stop") == 2
    assert "Kill" not in overseer.buttons
    assert "paper" not in overseer.text


def test_its_queries_do_not_grow_with_the_queue_types(admin, system, busy):
    def queries():
        admin.open(Overview)
        with CaptureQueriesContext(connection) as captured:
            admin.open(Overview)
        return len(captured)

    queues.stop(system, queue_types.create(system, name="stopped"))
    few = queries()
    for number in range(5):
        queue_types.create(Actor.system(), name=f"queue {number}")

    assert queries() == few


def test_it_is_first_in_a_stock_menu_and_every_page_stays_in_reach(admin, rf):
    request = rf.get("/")
    request.user, request.session = admin.user, {}

    ours = [app for app in AdminSite.get_app_list(site, request) if app["app_label"].startswith("sluiceway")]

    assert ours[0]["models"][0]["model"] is Overview
    assert "Engine settings" in admin.open(Overview).press("All pages").text


def test_the_first_page_says_that_workflows_are_disabled(admin, system):
    engine.disable(system)
    page = admin.open("/admin/")
    assert "Workflows are disabled." in page.text
    assert "Workflows are disabled." not in page.press("Enable workflows").text
