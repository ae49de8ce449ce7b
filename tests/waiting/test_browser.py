from playwright.sync_api import expect

from sluiceway.operations import queue_types
from tests.admin.browser import chromium, page  # noqa: F401
from tests.admin.test_browser import menu, press
from tests.harness import wait_until
from tests.waiting.conftest import SYSTEM, deploy, start


def test_an_operator_tries_more_workers_and_applies_them(page, tmp_path):  # noqa: F811
    images = queue_types.create(SYSTEM, name="images", workers=1)
    task = f"call: tests.tasks.record, with: {{book: '{tmp_path}/book', wait_for: '{tmp_path}/never'}}"
    deploy(f"name: convert, {task}, estimate: 1h, for_each: '{{{{ input.files }}}}'", queue="images")
    process = start(input={"files": list(range(12))})
    wait_until(process.actions.filter(state="running").exists)

    menu(page, "What if")
    page.get_by_label("Workers of images").fill("20")
    page.keyboard.press("Enter")
    expect(page.locator("#vcores")).to_contain_text("98 of 64 booked")
    expect(page.get_by_role("button", name="Apply")).to_have_count(0)

    press(page, "Suggest a split")
    expect(page.get_by_label("Workers of images")).to_have_value("12")
    page.get_by_label("Workers of images").fill("2")
    press(page, "Try it")
    expect(page.locator("#on-paper")).to_contain_text("sooner")
    expect(page.locator("main")).to_contain_text("If that serves as a lock")
    press(page, "Apply")
    expect(page.locator(".messagelist")).to_contain_text("Changed 1 queue type: images.")
    wait_until(lambda: process.actions.filter(state="running", queue_type=images).count() == 2, 60)
