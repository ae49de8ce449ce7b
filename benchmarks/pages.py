"""Every page and API list with a million actions stored: `python -m benchmarks.pages [--postgres]`.

It exits 1 if an address fails, or if the median of its answers takes more than 300 ms.
"""

import argparse
import statistics
import time
from typing import Any

import httpx

from benchmarks.site import Site, site
from tests.harness import wait_until

LIMIT = 0.3
ROUNDS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--all", action="store_true", help="List every address, not only the 20 slowest.")
    options = parser.parse_args()
    with site(options.postgres) as running:
        from sluiceway.operations import queues
        from sluiceway.operations.access import Actor

        try:
            _furnish(running)
            rows = sorted(_walk(running), reverse=True)
        finally:
            queues.kill_all(Actor.system(), stop=True)  # Or `up` would wait for the backlog's actions.
    print(f"{'median':>7} {'worst':>7} {'queries':>7}  address")
    for median, worst, queries, address in rows if options.all else rows[:20]:
        print(f"{median * 1000:7.0f} {worst * 1000:7.0f} {queries:7}  {address}")
    slow = sum(row[0] > LIMIT for row in rows)
    most = max(row[2] for row in rows)
    print(f"{len(rows)} addresses, {slow} over {LIMIT * 1000:.0f} ms, at most {most} queries.")
    raise SystemExit(bool(slow))


def _furnish(running: Site) -> None:
    from benchmarks import history
    from sluiceway.operations import engine
    from sluiceway.operations.access import Actor
    from sluiceway.processes.models import Action

    began, dispatcher = time.monotonic(), running.dispatcher()
    engine.edit(Actor.system(), workflows_disabled=True, process_limit=1000)
    history.fill()
    dispatcher.terminate()  # `up` starts another, which reads what was written behind this one's back.
    wait_until(Action.objects.filter(state="running").exists, 120, "the backlog to be served")
    engine.enable(Actor.system())
    print(f"{Action.objects.count():,} actions stored in {time.monotonic() - began:.0f} s.")


def _walk(running: Site) -> list[tuple[float, float, int, str]]:
    """Timed over HTTP. The queries are counted by asking once more, inside this process."""
    from django.contrib.auth import get_user_model
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from benchmarks import addresses

    inside = Client(SERVER_NAME="localhost")
    inside.force_login(get_user_model().objects.get())
    cookies: Any = {name: cookie.value for name, cookie in inside.cookies.items()}
    rows = []
    with httpx.Client(base_url=running.url, cookies=cookies, timeout=120, trust_env=False) as outside:

        def measure(address: str, label: str = "") -> None:
            times = [outside.get(address).raise_for_status().elapsed.total_seconds() for _ in range(ROUNDS)]
            with CaptureQueriesContext(connection) as queries:
                inside.get(address)
            rows.append((statistics.median(times), max(times), len(queries), address + label))

        for address in (*addresses.lists(), *addresses.filtered(), *addresses.details()):
            measure(address)
        inside.post("/admin/sluiceway_queues/client/switch/", {"client": 2})
        outside.headers["Sluiceway-Client"] = inside.defaults["HTTP_SLUICEWAY_CLIENT"] = "2"
        for address in addresses.lists():
            measure(address, " (second client)")
    return rows


if __name__ == "__main__":
    main()
