"""Which queued processes are admitted, and why the others are not."""

from collections import Counter
from collections.abc import Iterator, Mapping
from heapq import heapify, heappop, heapreplace

from sluiceway.lanes import Lane
from sluiceway.policy.holds import lane_stop
from sluiceway.policy.reasons import Reason
from sluiceway.policy.settings import Settings
from sluiceway.states import Entry, Priority

# What each lane may still admit once a pass's budget is spent, so that no flood shuts out the others.
LANE_SHARE = 10

Queued = tuple[int, int]  # A process's priority and id.


def needs_place(entry: Entry, priority: int) -> bool:
    """Whether a process counts against the process limit."""
    return entry is Entry.NORMAL and priority != Priority.REAL_TIME


def promoted(priority: int) -> int:
    return priority - 1 if priority > Priority.HIGH else priority


class Admission:
    """One pass over the queued processes, given the places taken and each lane's admitted processes."""

    def __init__(self, settings: Settings, now: float, placed: int, admitted: Mapping[Lane, int]) -> None:
        self.settings, self.now, self.placed = settings, now, placed
        self.by_workflow: Counter[int] = Counter()
        self.by_sequence: Counter[tuple[int, str]] = Counter()
        self.cut_short = False  # The budget, and no rule, left a process queued.
        self.refused = False
        for lane, count in admitted.items():
            self._count(lane, count)

    @property
    def free_places(self) -> int | None:
        limit = self.settings.process_limit
        return None if limit is None else max(0, limit - self.placed)

    def order(self, lane: Lane, priority: int, process_id: int) -> tuple[int, int, int]:
        client_id = self.settings.workflows[lane.workflow_id].client_id
        queues = self.settings.queues
        queue = queues.get(lane.queue_type_id) or queues[self.settings.default_queues[client_id]]
        return priority, queue.at(self.now).priority, process_id

    def refusal(self, lane: Lane, priority: int) -> Reason | None:
        if stop := lane_stop(self.settings, lane):
            return stop
        if lane.entry is Entry.CHILD:
            return None
        if self.settings.workflows_disabled:
            return Reason.WORKFLOWS_DISABLED
        if lane.sequence and self.by_sequence[lane.workflow_id, lane.sequence]:
            return Reason.IN_SEQUENCE
        most = self.settings.workflows[lane.workflow_id].max_processes
        if most is not None and self.by_workflow[lane.workflow_id] >= most:
            return Reason.MAX_PROCESSES
        if self.free_places == 0 and needs_place(lane.entry, priority):
            return Reason.PROCESS_LIMIT
        return None

    def choose(self, lanes: Mapping[Lane, Iterator[Queued]], budget: int) -> list[int]:
        """The ids to admit, in order. Each lane gives its processes by priority, then age."""
        heads = [
            (self.order(lane, *head), lane) for lane, rest in lanes.items() if (head := next(rest, None))
        ]
        heapify(heads)
        chosen: list[int] = []
        from_lane: Counter[Lane] = Counter()
        while heads:
            (priority, queue_priority, process_id), lane = heads[0]
            if self.refusal(lane, priority):
                self.refused = True
                heappop(heads)
                continue
            if len(chosen) >= budget and from_lane[lane] >= LANE_SHARE:
                self.cut_short = True
                if self.free_places is not None:
                    break  # Places are scarce, so nobody may go out of turn.
                heappop(heads)
                continue
            chosen.append(process_id)
            from_lane[lane] += 1
            self._count(lane, 1)
            self.placed += needs_place(lane.entry, priority)
            if head := next(lanes[lane], None):
                heapreplace(heads, ((head[0], queue_priority, head[1]), lane))
            else:
                heappop(heads)
        return chosen

    def _count(self, lane: Lane, count: int) -> None:
        self.by_workflow[lane.workflow_id] += count
        if lane.sequence:
            self.by_sequence[lane.workflow_id, lane.sequence] += count
