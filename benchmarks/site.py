"""A real `up` with default settings, and this process set up as a program that uses it."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import django
import psutil

from benchmarks import servers
from tests.harness import sandbox, wait_until

MANAGE = [sys.executable, str(sandbox.CHECKOUT / "manage.py")]
UP = [*MANAGE, "up", "--port", "0"]


@dataclass
class Site:
    folder: Path
    url: str
    up: psutil.Process

    def queue(self, name: str, workers: int, **settings: Any) -> int:
        """Make a queue type, and wait for its workers."""
        from sluiceway.operations import queue_types
        from sluiceway.operations.access import Actor

        queue_type = queue_types.create(Actor.system(), name=name, workers=workers, **settings)
        wait_until(
            lambda: queue_type.seats.exclude(pid=None).count() == workers, 60, f"the workers of {name}"
        )
        return int(queue_type.pk)

    def deploy(self, name: str, *transitions: dict[str, Any], **settings: Any) -> None:
        from sluiceway.workflows.deploying import import_file

        import_file(1, json.dumps({"name": name, **settings, "transitions": transitions}))

    def dispatcher(self) -> psutil.Process:
        from sluiceway.broker import bell

        return psutil.Process(int(wait_until(bell.dispatcher_pulse)["name"].rpartition(":")[2]))


@contextmanager
def site(postgres: bool = False) -> Iterator[Site]:
    """Once in a process, since Django is set up only once."""
    with servers.scratch(postgres) as folder:
        os.environ["SLUICEWAY_MODULES"] = "benchmarks.tasks"
        with servers.running(UP, folder / "up.log", "is ready") as up:
            sys.path.insert(0, str(sandbox.CHECKOUT / "apps"))
            django.setup()
            (url,) = re.findall(r"ready at (\S+)/admin/", (folder / "up.log").read_text())
            yield Site(folder, url, psutil.Process(up.pid))


def in_a_row(*transitions: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {"name": f"s{number}", "after": [f"s{number - 1}"] if number else [], **transition}
        for number, transition in enumerate(transitions)
    ]


def step(group: Any, position: int, **more: Any) -> dict[str, Any]:
    return {"call": "benchmarks.tasks.step", "with": {"group": group, "position": position, **more}}
