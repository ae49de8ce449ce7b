"""The end of an attempt's log, for a page that keeps up with it."""

from typing import NamedTuple

from sluiceway.processes.logs import read_log
from sluiceway.processes.models import LogChunk

SHOWN_BYTES = 50_000


class Tail(NamedTuple):
    action_id: int
    attempt: int
    text: str
    cut: bool


def tail(action_id: int, attempt: int) -> Tail:
    chunks = LogChunk.objects.filter(action=action_id, attempt=attempt).order_by("-position")
    positions = chunks.values_list("position", flat=True)
    start = positions.filter(position__lte=(positions.first() or 0) - SHOWN_BYTES).first() or 0
    text = read_log(action_id, attempt, after=start - 1).text
    return Tail(action_id, attempt, text[-SHOWN_BYTES:], start > 0 or len(text) > SHOWN_BYTES)
