import time
from pathlib import Path

import sluiceway
from tests.chaos import book

BEAT_SECONDS = 0.01


def total(outputs):
    """One number for nested lists of outputs, in which a skipped action's is null."""
    return sum(map(total, outputs)) % 2**63 if isinstance(outputs, list) else outputs or 0


@sluiceway.task
def work(path, seconds, after=None):
    context, began, given = sluiceway.current(), time.monotonic_ns(), total(after)
    book.write(path, book.START, context, began, given)
    # The beats show for how long a run that was killed had lived.
    while seconds > BEAT_SECONDS:
        time.sleep(BEAT_SECONDS)
        seconds -= BEAT_SECONDS
        book.write(path, book.BEAT, context, began, given)
    time.sleep(seconds)
    book.write(path, book.END, context, began, given)
    return began


@sluiceway.task
def hold(path, until):
    context, began = sluiceway.current(), time.monotonic_ns()
    book.write(path, book.START, context, began, 0)
    while not Path(until).exists():
        time.sleep(BEAT_SECONDS)
        book.write(path, book.BEAT, context, began, 0)
    book.write(path, book.END, context, began, 0)
