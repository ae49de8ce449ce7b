"""A lane holds the queued processes that admission cannot tell apart but by priority and age."""

from functools import lru_cache
from typing import NamedTuple

from sluiceway.states import Entry


class Lane(NamedTuple):
    workflow_id: int
    queue_type_id: int  # The workflow's own, or 0.
    entry: Entry
    sequence: str = ""  # Names the trigger whose processes run one at a time.

    def __str__(self) -> str:
        return ":".join(map(str, self))

    @staticmethod
    @lru_cache(maxsize=4096)
    def parse(text: str) -> "Lane":
        workflow_id, queue_type_id, entry, sequence = text.split(":", 3)
        return Lane(int(workflow_id), int(queue_type_id), Entry(entry), sequence)
