"""Takes the manual's pictures of a real `up --demo`. `scripts/screenshots` runs it."""

import argparse
import json
import shutil
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.harness import sandbox
from tests.harness.standalone import Standalone

IMAGES = sandbox.CHECKOUT / "docs" / "images"
PROCESSES = "/admin/sluiceway_processes"


@contextmanager
def demo():
    """The site, and a page that is signed in to it."""
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Standalone(Path(folder))) as site,
        sync_playwright() as playwright,
    ):
        up = site.up("--demo")
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium") or shutil.which("chromium-browser"),
            args=["--disable-lcd-text"],  # Grey edges make for a much smaller file.
        )
        page = browser.new_page(base_url=up.url, viewport={"width": 1400, "height": 700})
        page.goto("/admin/")
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill(up.wait_for(r"Password: (\S+)")[1])
        page.get_by_role("button", name="Log in").click()
        page.wait_for_url("**/overview/")
        yield site, page


def keep_busy(site, minutes):
    """Give the charts something to show, and leave a backlog."""

    def convert(customer):
        (folder,) = site.home.glob(f"*/images/{customer}")
        given = json.dumps({"customer": customer, "folder": str(folder)})
        site.run("process", "start", "image-conversion", "--input", given)

    for _ in range(minutes):
        time.sleep(60)
        convert("studio")
        site.run("process", "start", "loopsleep")
    site.run("process", "start", "loopsleep")


def shoot(page, name, height):
    page.set_viewport_size({"width": 1400, "height": height})
    page.screenshot(path=IMAGES / f"{name}.png")


def take_all(page):
    page.goto("/admin/")
    shoot(page, "overview", 1000)
    page.goto("/admin/sluiceway_queues/queuetype/")
    shoot(page, "queue-types", 620)
    page.goto(f"{PROCESSES}/queueprocessor/")
    page.locator("#result_list").get_by_role("link", name="shop-orders").first.click()
    page.wait_for_url("**/change/")
    shoot(page, "process", 860)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=5, help="How long the demo works first. Default: 5.")
    minutes = parser.parse_args().minutes
    with demo() as (site, page):
        keep_busy(site, minutes)
        take_all(page)
