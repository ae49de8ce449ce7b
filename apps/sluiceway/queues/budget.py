"""The vCore arithmetic."""

from itertools import count

VCORES_PER_WORKER = 4
MIN_RESERVE = 4


def reserve(booked: int) -> int:
    """The vCores that no worker may have: a tenth of those booked, rounded up, and at least four."""
    return max(MIN_RESERVE, -(-booked // 10))


def max_workers(booked: int) -> int:
    return max(0, (booked - reserve(booked)) // VCORES_PER_WORKER)


def vcores_needed(workers: int) -> int:
    least = workers * VCORES_PER_WORKER * 10 // 9
    return next(booked for booked in count(max(least, MIN_RESERVE)) if max_workers(booked) >= workers)


def shortfall(workers: int, booked: int) -> str | None:
    """Why this many workers, over all queue types, do not fit the budget; None if they do."""
    if workers <= max_workers(booked):
        return None
    needed = vcores_needed(workers)
    return (
        f"{workers} workers in all need {needed} vCores ({workers} x {VCORES_PER_WORKER} = "
        f"{workers * VCORES_PER_WORKER}, plus {reserve(needed)} reserved), but {booked} booked vCores "
        f"allow only {max_workers(booked)}. Book {needed} vCores, or take workers from a queue type."
    )
