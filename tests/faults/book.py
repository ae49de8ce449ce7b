"""What the actions themselves wrote, through `tests.tasks.record`."""

import json
from collections import Counter
from pathlib import Path

from tests.harness import wait_until


class Book:
    def __init__(self, path: Path):
        self.path = path
        path.touch()

    def lines(self, what=None, name=None):
        whole = self.path.read_text().split("\n")[:-1]
        return [
            line
            for line in map(json.loads, whole)
            if what in (None, line["what"]) and name in (None, line["name"])
        ]

    @property
    def started(self):
        return [line["name"] for line in self.lines("start")]

    @property
    def ended(self):
        return [line["name"] for line in self.lines("end")]

    def await_start(self, name, count=1):
        """The line that this action wrote when it started for the `count`th time."""
        return wait_until(lambda: self.lines("start", name)[count - 1 :], 60, f"{name} to start")[0]

    def await_ends(self, count):
        wait_until(lambda: len(self.ended) >= count, 60, f"{count} actions to end")

    def has_each_once(self, names):
        return Counter(self.started) == Counter(self.ended) == Counter(names)

    def most_at_once(self, prefix=""):
        running = most = 0
        for line in self.lines():
            if line["name"].startswith(prefix):
                running += 1 if line["what"] == "start" else -1
                most = max(most, running)
        return most
