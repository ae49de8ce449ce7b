"""Looks for the split of the workers among queue types that clears a backlog soonest."""

from collections.abc import Callable, Collection, Mapping
from math import inf

from sluiceway.policy.forecast.results import Load, Result
from sluiceway.policy.settings import QueueRules

Split = dict[int, int]  # Workers, by queue type.
MOST_MOVES = 3  # Each costs a simulation.
WORTH_IT = 0.01  # The share of the time that a split must save over the present one.


def best_split(
    queues: Collection[QueueRules], available: int, now: float, play: Callable[[Split], Result]
) -> Split:
    """Shares the workers out by the work that comes, then moves single ones to whichever clears last.

    A queue type keeps a worker if it has one, and gives up others only where they are wanted elsewhere.
    """
    present = {rules.id: rules.workers for rules in queues}
    ample = play({rules.id: max(1, rules.workers) if rules.exclusive else available for rules in queues})
    loads = {pk: load for pk, load in ample.queues.items() if pk in present and not load.unknown}
    # More workers would not open a queue that is stopped, and fewer would be missed when it is started.
    least = {pk: 1 if pk in loads else n if pk in ample.queues else min(n, 1) for pk, n in present.items()}
    if not loads or sum(least.values()) > available:
        return present

    def score(split: Split) -> tuple[float, float]:
        ends = [load.clears_at or inf for pk, load in play(split).queues.items() if pk in loads]
        return (max(ends) - now, sum(end - now for end in ends)) if len(ends) == len(loads) else (inf, inf)

    best = _by_work(least, present, loads, available)
    for _ in range(MOST_MOVES):
        moved = _move_one(best, least, loads, play(best).queues)
        if moved is None or score(moved) >= score(best):
            break
        best = moved
    return best if score(best)[0] < score(present)[0] * (1 - WORTH_IT) else present


def _by_work(least: Split, present: Split, loads: Mapping[int, Load], available: int) -> Split:
    split = dict(least)
    for _ in range(available - sum(least.values())):
        if wanting := [pk for pk, load in loads.items() if split[pk] < load.peak]:
            split[max(wanting, key=lambda pk: loads[pk].seconds / split[pk])] += 1
        elif robbed := [pk for pk in split if split[pk] < present[pk]]:
            split[robbed[0]] += 1
        else:
            break
    return split


def _move_one(
    split: Split, least: Split, ample: Mapping[int, Load], found: Mapping[int, Load]
) -> Split | None:
    takers = [pk for pk, load in ample.items() if split[pk] < load.peak and pk in found]
    taker = max(takers, key=lambda pk: found[pk].clears_at or inf, default=None)
    givers = [pk for pk in split if pk != taker and split[pk] > least[pk]]
    if taker is None or not givers:
        return None
    giver = min(givers, key=lambda pk: ample[pk].seconds / (split[pk] - 1) if pk in ample else 0)
    return split | {taker: split[taker] + 1, giver: split[giver] - 1}
