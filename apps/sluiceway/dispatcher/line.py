"""One queue type's line: what runs, what is on offer, and the way to what waits."""

from collections import Counter, deque
from math import inf

from django.db.models import QuerySet

from sluiceway import sql
from sluiceway.broker.messages import Offer
from sluiceway.dispatcher.reads import ACTIONS
from sluiceway.dispatcher.records import Act
from sluiceway.policy.order import Ranks
from sluiceway.policy.settings import Limits, QueueRules
from sluiceway.processes.models import Action, RecentStart
from sluiceway.states import ActionState, ExecutionPriority, Priority

_KEYED = """state = 'waiting' AND "key" > '' AND queue_type_id = ?"""
_IN_ORDER = 'ORDER BY priority, "rank", id'
_RANKS = {
    ExecutionPriority.OLDEST_ACTION: "ROW_NUMBER() OVER (ORDER BY executable_at, id)",
    ExecutionPriority.OLDEST_PROCESS: "process_id",
    ExecutionPriority.FAIR: 'ROW_NUMBER() OVER (PARTITION BY priority, "key" ORDER BY executable_at, id)',
}


class Line:
    def __init__(self, rules: QueueRules, now: float) -> None:
        self.rules = rules
        self.limits: Limits = rules.at(now)  # As last reported.
        self.running: dict[int, Act] = {}
        self.offered: dict[int, Act] = {}
        self.fresh: list[Act] = []  # Waiting actions that this tick has made and not yet written.
        self.rushed: list[tuple[Act, Offer]] = []  # Urgent offers that this tick has yet to publish.
        self.stored = True  # Whether the database may hold waiting actions.
        # The last offer's successor may outrank the whole line, so it is no use to offer ahead of it.
        self.lockstep = False
        self.page = 8  # How many of those to read at once.
        self.due = inf  # When to look at the line again, if nothing else happens.
        self.freed_keys: Counter[str] = Counter()
        self.disturbed = True  # Actions have left or moved in bulk, so any key may have room.
        self.starts = deque(
            RecentStart.objects.filter(queue_type=rules.id).order_by("at").values_list("at", flat=True)
        )
        self.read_ranks()

    def forget_old_starts(self, now: float) -> None:
        period = self.rules.rate[1] if self.rules.rate else 0
        while self.starts and self.starts[0] + period <= now:
            self.starts.popleft()

    def rank_anew(self) -> None:
        """After a change of execution priority. Nothing may be on offer, and nothing unwritten."""
        sql.fetch(
            f'UPDATE {ACTIONS} SET "rank" = ranked.number FROM (SELECT id AS pk, '
            f"{_RANKS[self.rules.execution_priority]} AS number FROM {ACTIONS} "
            "WHERE state IN ('waiting', 'held') AND queue_type_id = ?) AS ranked WHERE id = ranked.pk",
            [self.rules.id],
        )
        self.read_ranks()

    def unpark(self) -> None:
        """Put the first of each key's parked actions back in line, wherever the key may have room."""
        unpark, queue_id = f"UPDATE {ACTIONS} SET parked = false WHERE id IN", self.rules.id
        parked = f"FROM {ACTIONS} {sql.using('sluiceway_action_key')} WHERE {_KEYED} AND parked = true"
        if self.disturbed:
            numbered = f'SELECT id, ROW_NUMBER() OVER (PARTITION BY "key" {_IN_ORDER}) AS number {parked}'
            sql.fetch(
                f"{unpark} (SELECT id FROM ({numbered}) AS numbered WHERE number <= ?)",
                (queue_id, self.rules.max_per_key or 2**62),
            )
            self.ranks.given.clear()
        else:
            for key, count in self.freed_keys.items():
                sql.fetch(
                    f'{unpark} (SELECT id {parked} AND "key" = ? {_IN_ORDER} LIMIT ?)', (queue_id, key, count)
                )
        self.freed_keys.clear()
        self.disturbed, self.stored = False, True

    def read_ranks(self) -> None:
        """Find the turn that is being served. Nothing may be on offer, and nothing unwritten."""
        served: dict[int, int] = {}
        if self.rules.execution_priority is ExecutionPriority.FAIR:
            for priority in map(int, Priority):
                served[priority] = (self._turns(priority=priority).first() or 1) - 1
        self.ranks = Ranks(served, self._last_turn)

    def _turns(self, **alike: object) -> "QuerySet[Action, int]":
        line = Action.objects.filter(state=ActionState.WAITING, queue_type=self.rules.id, parked=False)
        return line.filter(**alike).order_by("rank").values_list("rank", flat=True)

    def _last_turn(self, key: str, priority: int) -> int:
        offered = (a.order[1] for a in self.offered.values() if a.key == key and a.order[0] == priority)
        return max(self._last_stored_turn(key, priority), max(offered, default=0))

    def _last_stored_turn(self, key: str, priority: int) -> int:
        if not key:
            return self._turns(priority=priority, key="").last() or 0
        last = (
            f'(SELECT "rank" FROM {ACTIONS} {sql.using("sluiceway_action_key")} WHERE {_KEYED} AND "key" = ? '
            'AND parked = ? AND priority = ? ORDER BY "rank" DESC LIMIT 1)'
        )
        where = [value for parked in (False, True) for value in (self.rules.id, key, parked, priority)]
        return max(turn or 0 for turn in sql.fetch(f"SELECT {last}, {last}", where)[0])
