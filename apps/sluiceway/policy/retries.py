"""How long an action sleeps before its next attempt."""

from collections.abc import Sequence

FIRST_DELAY = 1.0
LONGEST_DELAY = 3600.0
JITTER = 0.1


def retry_delay(delays: Sequence[float], back_off: bool, retry: int, chance: float) -> float:
    """Seconds before retry number `retry`, counted from 1. `chance` is random, from 0 to 1.

    A back-off doubles its first delay up to an hour, and adds up to a tenth. A list is followed
    exactly, and its last delay repeats.
    """
    if not back_off:
        return delays[min(retry, len(delays)) - 1]
    first = delays[0] if delays else FIRST_DELAY
    return min(first * 2.0 ** min(retry - 1, 64) * (1 + JITTER * chance), max(first, LONGEST_DELAY))
