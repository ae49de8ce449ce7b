"""The actions' own account of what ran, kept in one file that the engine knows nothing about."""

import os
import struct
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

START, BEAT, END = range(3)
# The size divides a page, so that a worker killed in mid-write leaves no half entry.
_ENTRY = struct.Struct("qqqqiiii16s")


@dataclass
class Run:
    """One execution of a task. Times are nanoseconds on the machine's monotonic clock."""

    action: tuple[int, str, int | None]  # Process, transition, index.
    attempt: int
    worker: int
    began: int  # Also what the task returns, so that an output names the run that it came from.
    given: int  # The sum of the outputs that it was given.
    taken_after: int  # When its worker ended the run before.
    last_seen: int
    ended: bool = False


def identity(pid):
    """A number for a process that, unlike its pid, no later one gets. None if it is gone."""
    try:
        started = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[19]
    except OSError:
        return None
    return int(started) * 10**7 + pid


@cache
def _open(path):
    return os.open(path, os.O_WRONLY | os.O_APPEND), identity(os.getpid())


def write(path, what, context, began, given):
    descriptor, worker = _open(path)
    index = -1 if context.index is None else context.index
    numbers = time.monotonic_ns(), began, given, worker, what, context.process_id, index, context.attempt
    os.write(descriptor, _ENTRY.pack(*numbers, context.transition.encode()))


class Book:
    def __init__(self, path):
        self.path = path
        self.runs = []
        self.latest = {}  # Each worker's last run.
        self.begun = set()  # Actions.
        self._position = 0
        path.touch()

    def read_on(self):
        with self.path.open("rb") as file:
            file.seek(self._position)
            entries = file.read()
        self._position += len(entries)
        for at, began, given, worker, what, process, index, attempt, name in _ENTRY.iter_unpack(entries):
            run = self.latest.get(worker)
            if what == START:
                action = process, name.rstrip(b"\0").decode(), None if index < 0 else index
                self.latest[worker] = Run(
                    action, attempt, worker, began, given, run.last_seen if run else 0, at
                )
                self.runs.append(self.latest[worker])
                self.begun.add(action)
            else:
                run.last_seen, run.ended = at, what == END
