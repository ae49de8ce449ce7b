"""The settings that decisions depend on, and the limits that follow from them at a given time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from itertools import chain, pairwise
from math import inf
from typing import NamedTuple

from sluiceway.policy.windows import Window, timetable
from sluiceway.states import ExecutionPriority


class Limits(NamedTuple):
    max_slots: int
    priority: int
    limit: int  # How many actions may run at once.
    until: float  # When these may next change by themselves; infinity if never.
    window: Window | None = None
    modified: bool = False


@dataclass(slots=True)
class QueueRules:
    id: int
    name: str = ""
    client_id: int = 1
    workers: int = 1
    execution_priority: ExecutionPriority = ExecutionPriority.OLDEST_ACTION
    max_slots: int = -1
    priority: int = 200
    consider_ert: bool = False
    exclusive: bool = False
    rate: tuple[int, float] | None = None  # Starts, and the period in seconds.
    max_per_key: int | None = None
    stopped: bool = False
    zone: tzinfo = UTC
    windows: tuple[Window, ...] = ()
    modified_max_slots: int | None = None
    modified_priority: int | None = None
    modified_until: float = inf
    _known: tuple[float, Limits] | None = field(default=None, init=False, repr=False, compare=False)

    def at(self, now: float) -> Limits:
        """The limits in force. Use `dataclasses.replace` to change a rule: the answer is remembered."""
        if self._known is None or not self._known[0] <= now < self._known[1].until:
            self._known = now, next(self.coming(now))[1]
        return self._known[1]

    def coming(self, now: float) -> Iterator[tuple[float, Limits]]:
        """The limits in force now, then each later set, as (from when, limits)."""
        changes = chain(timetable(self.windows, self.zone, now), [(inf, None)])
        for (start, window), (until, _) in pairwise(changes):
            max_slots = window.max_slots if window else self.max_slots
            priority = (window and window.priority) or self.priority
            modified = start < self.modified_until and (
                self.modified_max_slots is not None or self.modified_priority is not None
            )
            if modified:
                max_slots = max_slots if self.modified_max_slots is None else self.modified_max_slots
                priority = self.modified_priority or priority
                until = min(until, self.modified_until)
            limit = self.workers if max_slots < 0 else min(self.workers, max_slots)
            if self.exclusive:
                limit = min(limit, 1)
            yield start, Limits(max_slots, priority, limit, until, window, modified)


@dataclass(slots=True)
class WorkflowRules:
    id: int
    name: str = ""
    client_id: int = 1
    stopped: bool = False
    max_processes: int | None = None


@dataclass(slots=True)
class Settings:
    queues: dict[int, QueueRules]
    workflows: dict[int, WorkflowRules]
    default_queues: dict[int, int]  # By client.
    stopped_clients: frozenset[int] = frozenset()
    process_limit: int | None = None
    workflows_disabled: bool = False
    promote_after: float | None = None
    revision: int = 0
