"""Which processes are live: the oldest one by one, and the rest by a sample of their ids."""

from collections import Counter
from random import Random
from typing import NamedTuple

from sluiceway import sql
from sluiceway.dispatcher.reads import PROCESSES

MOST_PROCESSES = 8000
SAMPLE = 1500  # Ids tried, of each state.
# With fewer found, a sample says too little of how many there are: of them all, and of one version.
FEWEST_FOUND, FEWEST_ALIKE = 100, 20


class Shape(NamedTuple):
    """Processes of one shape have the same way to go, apart from their inputs."""

    version_id: int
    lane: str
    priority: int
    stopped: bool
    steps: str
    state: str
    place: str
    queues: str | None
    inherited_queue_id: int | None


class Census:
    def __init__(self) -> None:
        # By shape and by how many processes each id stands for. The ids are in their order.
        self.groups: dict[tuple[tuple[object, ...], int], list[int]] = {}
        self.children: dict[int, tuple[int, tuple[object, ...]]] = {}  # Those waited for: parent and shape.
        self.newest = self.size = 0
        self.covers_all = True
        self._seen: set[int] = set()
        for state in ("running", "ready", "queued"):
            self._read(state)
        for pk, (parent_id, shape) in self.children.items():
            if parent_id not in self._seen and self.size < MOST_PROCESSES:  # Its parent has been interrupted.
                self.groups.setdefault((shape, 1), []).append(pk)

    def _read(self, state: str) -> None:
        source = f"FROM {PROCESSES} {sql.using('sluiceway_process_state')}"
        # A range, since with an equality PostgreSQL walks the primary key past all that has finished.
        in_state = f"WHERE state BETWEEN '{state}' AND '{state}'"
        select = (
            "SELECT id, CASE WHEN entry = 'child' THEN parent_id END, version_id, lane, priority, stopped, "
            f"steps, state, place, queues, inherited_queue_type_id {source}"
        )
        room = max(1, MOST_PROCESSES - self.size)
        oldest = sql.fetch(f"{select} {in_state} ORDER BY state, id LIMIT {room}")
        for row in oldest:
            self._add(row, 1)
        if len(oldest) < room:
            return
        first = oldest[-1][0] + 1
        newest = sql.fetch(f"SELECT id {source} {in_state} ORDER BY state DESC, id DESC LIMIT 1")
        last = newest[0][0] if newest else 0
        if last < first:
            return
        stride, chance = (last - first) // SAMPLE + 1, Random(0)
        ids = [start + chance.randrange(stride) for start in range(first, last + 1, stride)]
        found = sql.fetch(f"{select} WHERE state = '{state}' AND id {sql.among(ids)} ORDER BY id")
        alike = Counter(row[2] for row in found)
        for row in found:
            self._add(row, stride if alike[row[2]] >= FEWEST_ALIKE else 1)
        self.newest = max(self.newest, last)
        self.covers_all &= stride == 1 or len(found) >= FEWEST_FOUND

    def _add(self, row: tuple[int, ...], weight: int) -> None:
        pk = row[0]
        if pk in self._seen:
            return  # It moved on between two of the reads.
        self._seen.add(pk)
        self.size, self.newest = self.size + 1, max(self.newest, pk)
        if row[1] is None:
            self.groups.setdefault((row[2:], weight), []).append(pk)
        else:
            self.children[pk] = row[1], row[2:]
