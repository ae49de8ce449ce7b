"""The body of every step, whichever engine runs it, and the check of what the steps wrote down."""

import os
import struct
import time
from collections import Counter
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

_ENTRY = struct.Struct("qqdd")


class Entry(NamedTuple):
    group: int
    position: int
    start: float
    end: float


def _path() -> Path:
    return Path(os.environ["BENCHMARK_FOLDER"]) / "book"


@cache
def _descriptor() -> int:
    return os.open(_path(), os.O_WRONLY | os.O_APPEND | os.O_CREAT)


def step(group: int, position: int, seconds: float = 0) -> None:
    start = time.monotonic()
    if seconds:
        time.sleep(seconds)
    os.write(_descriptor(), _ENTRY.pack(group, position, start, time.monotonic()))


def take() -> list[Entry]:
    """All that was written since the last call."""
    entries = [Entry(*fields) for fields in _ENTRY.iter_unpack(_path().read_bytes())]
    os.truncate(_path(), 0)
    return entries


def check(entries: list[Entry], expected: set[tuple[int, int]], limit: int) -> None:
    """Each step ran once, after the one before it in its group, and never more than `limit` at a time."""
    ran = Counter(entry[:2] for entry in entries)
    if ran != Counter(expected):
        raise SystemExit(
            f"{len(expected):,} steps were to run once; {len(ran):,} ran {len(entries):,} times."
        )
    ends = {entry[:2]: entry.end for entry in entries}
    if early := [e for e in entries if e.start < ends.get((e.group, e.position - 1), 0)]:
        raise SystemExit(f"{len(early):,} steps began before their predecessors had ended.")
    changes = sorted([(entry.start, 1) for entry in entries] + [(entry.end, -1) for entry in entries])
    if (most := max(accumulate(change for _, change in changes))) > limit:
        raise SystemExit(f"{most} steps ran at once, on {limit} slots.")
