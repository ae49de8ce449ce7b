"""The order of a queue type's line: by process priority, then rank, then id."""

from collections.abc import Callable

from sluiceway.states import ExecutionPriority

Order = tuple[int, int, int]
LAST_RANK = 2**63 - 1


class Ranks:
    """Gives each action its rank at the moment when it becomes executable.

    Under `fair`, a rank is a turn. A key's actions take consecutive turns, and a key that has none
    waiting joins the round after the one now being served.
    """

    def __init__(self, served: dict[int, int], last_waiting: Callable[[str, int], int]) -> None:
        self.served = served  # By priority, the latest turn that has started.
        self.last_waiting = last_waiting  # The latest turn waiting for a key and a priority, or 0.
        self.given: dict[tuple[str, int], int] = {}  # May be cleared whenever `last_waiting` is up to date.

    def give(self, by: ExecutionPriority, now: float, process_id: int, priority: int, key: str) -> int:
        if by is ExecutionPriority.OLDEST_ACTION:
            return int(now * 1_000_000)
        if by is ExecutionPriority.OLDEST_PROCESS:
            return process_id
        last = self.given.get((key, priority)) or self.last_waiting(key, priority)
        turn = self.given[key, priority] = max(last, self.served.get(priority, 0)) + 1
        return turn

    def started(self, priority: int, rank: int) -> None:
        self.served[priority] = max(rank, self.served.get(priority, 0))


def successor_rank(by: ExecutionPriority, rank: int, in_child: bool) -> int:
    """The best rank that whatever this action's end makes executable could have.

    No worker may go on to an offer that comes after it until that end has been recorded.
    """
    if by is ExecutionPriority.OLDEST_ACTION:
        return LAST_RANK
    if by is ExecutionPriority.OLDEST_PROCESS:
        return 0 if in_child else rank
    return rank + 1
