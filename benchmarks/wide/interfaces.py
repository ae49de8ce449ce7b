"""Starts through REST, a web-service call, and the start-up of the commands and of `up`."""

import os
import subprocess
import time
from functools import partial

import httpx
from django.contrib.auth import get_user_model

import sluiceway
from benchmarks import servers
from benchmarks.site import MANAGE, UP, Site, in_a_row
from benchmarks.wide.timing import ECHO, median_ms, seconds, show
from sluiceway.operations import tokens
from sluiceway.operations.access import Actor

COMMANDS = [
    "queue list",
    "workflow list",
    "process list",
    "process start one",
    "engine status",
    "token create admin",
]


def measure(up: Site) -> None:
    up.deploy("one", *in_a_row(ECHO), queue="steps", web_service=True)
    _, token = tokens.create(Actor.system(), get_user_model().objects.get(username="admin"))
    with httpx.Client(
        base_url=f"{up.url}/api/", headers={"Authorization": f"Token {token}"}, timeout=60
    ) as api:

        def post(path: str, body: object) -> None:
            api.post(path, json=body).raise_for_status()

        show("sluiceway.start", median_ms(lambda: sluiceway.start("one"), 201))
        show("POST one start", median_ms(partial(post, "processes/", {"workflow": "one"}), 101))
        show("call a web service of one step", median_ms(partial(post, "services/one/", {}), 101))
        for count in (100, 10_000):
            took = seconds(partial(post, "processes/", [{"workflow": "one"}] * count))
            show(f"POST {count:,} starts at once", f"{took * 1000:,.0f} ms")
        sluiceway.wait(sluiceway.start("one"), 120)

    for words in COMMANDS:
        run = partial(subprocess.run, [*MANAGE, *words.split()], check=True, capture_output=True)
        show(f"sluiceway {words}", median_ms(run, 3))

    os.environ["SLUICEWAY_HOME"] = str(up.folder / "second")
    for name in ("DATABASE_URL", "REDIS_URL"):
        os.environ.pop(name, None)
    for title in ("up to ready, the first time", "up to ready, after that"):
        began = time.monotonic()
        with servers.running(UP, up.folder / "second.log", "is ready"):
            show(title, f"{time.monotonic() - began:.1f} s")
