"""Reading the log of an attempt, while it runs or afterwards."""

from typing import NamedTuple

from sluiceway.processes.models import LogChunk


class LogText(NamedTuple):
    text: str
    position: int  # Pass it as `after` to get only what is written from now on.


def read_log(action_id: int, attempt: int, after: int = -1) -> LogText:
    """What the attempt has logged past the byte `after`, with a line wherever something was left out."""
    chunks = LogChunk.objects.filter(action=action_id, attempt=attempt, position__gt=after)
    parts = []
    for position, text in chunks.order_by("position").values_list("position", "text"):
        if position <= after:
            continue  # Written twice, by a worker that could not tell whether its commit had arrived.
        if missing := position - after - 1:
            parts.append(f"\n[... {missing:,} bytes left out ...]\n")
        parts.append(text)
        after = position + len(text.encode()) - 1
    return LogText("".join(parts), after)
