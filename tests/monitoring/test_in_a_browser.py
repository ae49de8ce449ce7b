"""The Overview in Chromium, with real workers."""

from playwright.sync_api import expect

from sluiceway.admin.display import url
from sluiceway.operations import alerts, starting
from sluiceway.processes.models import Action, NeedsAttention, Overview, Process
from sluiceway.queues.models import Alert, Host, QueueType, Recipient
from tests.harness import wait_until
from tests.monitoring.conftest import deploy


def tab_to(page, text):
    def arrived():
        page.keyboard.press("Tab")
        return page.evaluate("document.activeElement.textContent").strip() == text

    wait_until(arrived)


def test_it_follows_the_work_and_keeps_the_readers_place(page, system):
    expect(page.get_by_role("heading", name="Run a first workflow")).to_be_visible()
    expect(page.get_by_role("group", name="Health")).to_contain_text("Leads")
    deploy(step={"command": ["false"]})
    starting.start(system, "flow")
    expect(page.get_by_role("img", name="Attempts ended per minute: 1 failed")).to_be_visible()

    page.set_viewport_size({"width": 1200, "height": 400})
    page.get_by_role("link", name="7 days").focus()
    tab_to(page, "1 failed in 1 hour.")
    page.keyboard.press("Enter")
    scrolled = page.evaluate("scrollY")
    starting.start(system, "flow")
    summary = page.locator("#throughput-figures summary")
    expect(summary).to_have_text("2 failed in 1 hour.")
    expect(summary).to_be_focused()
    expect(page.locator("#throughput-figures table")).to_be_visible()
    assert page.evaluate("scrollY") == scrolled > 0

    page.locator("#attention tbody tr").first.select_text()
    expect(page.locator(".sw-lamp")).to_have_text("Paused")
    assert "flow" in page.evaluate("getSelection().toString()")

    page.goto(url(Overview))
    tab_to(page, "Skip to main content")
    page.keyboard.press("Enter")
    tab_to(page, "Stop")
    page.keyboard.press("Enter")
    expect(page.locator("#queues")).to_contain_text("STOP")
    assert QueueType.objects.get().stopped

    alerts.send_test(system, alerts.create(system, name="team", address="team@example.com"))
    page.set_viewport_size({"width": 375, "height": 700})
    for model in (Recipient, Alert, Process, NeedsAttention, Action, Host, Overview):
        page.goto(url(model))
        assert page.evaluate("document.documentElement.scrollWidth") == 375, model
    expect(page.locator("#queues").get_by_role("button", name="Start")).to_have_count(1)

    inks = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        inks.add(page.evaluate("getComputedStyle(document.querySelector('.sw-chart text')).fill"))
    assert len(inks) == 2
