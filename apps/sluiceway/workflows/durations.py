"""Lengths of time, as workflow files write them."""

import re
from typing import Any

from sluiceway.queues.validators import SECONDS
from sluiceway.workflows.files.problems import quoted

LONGEST = 3650 * SECONDS["d"]

_NUMBER = r"[0-9]{1,12}(?:\.[0-9]{1,20})?"
_PART = re.compile(rf"({_NUMBER}) *(ms|s|m|h|d) *")
_DURATION = re.compile(rf"(?:{_PART.pattern}){{1,5}}")


def seconds(duration: Any) -> float:
    """Read "90s", "1h30m", or a bare number of seconds."""
    if type(duration) in (int, float) and duration >= 0:
        total = duration
    elif isinstance(duration, str) and re.fullmatch(_NUMBER, duration.strip()):
        total = float(duration)
    elif isinstance(duration, str) and _DURATION.fullmatch(duration.strip()):
        total = sum(float(amount) * SECONDS[unit] for amount, unit in _PART.findall(duration))
    else:
        raise ValueError(f"{quoted(duration)} is not a duration. Write it as 500ms, 10s, 5m, 1h30m or 2d.")
    if total > LONGEST:
        raise ValueError(f"{quoted(duration)} is longer than ten years, which is the limit.")
    return float(total)
