"""How the queue types' workers are shared among the hosts."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple


class HostRules(NamedTuple):
    id: int
    queues: Collection[int]  # Those that it serves.
    max_workers: int | None = None


def share(workers: Mapping[int, int], hosts: Collection[HostRules]) -> Counter[tuple[int, int]]:
    """How many seats each (host, queue type) should have. Every host works out the same answer.

    Queue types take turns, so that hosts with too little room still serve each of them, and those that
    few hosts serve go first. A queue type's seats spread evenly, and otherwise fill the oldest host,
    so that a change to one queue type does not move the workers of another.
    """
    seats: Counter[tuple[int, int]] = Counter()
    load: Counter[int] = Counter()
    serving = {queue: [host for host in hosts if queue in host.queues] for queue in workers}
    turns = sorted((n, len(serving[queue]), queue) for queue, count in workers.items() for n in range(count))
    for _, _, queue in turns:
        open_hosts = [h for h in serving[queue] if h.max_workers is None or load[h.id] < h.max_workers]
        if open_hosts:
            _, _, host_id = min((seats[h.id, queue], len(h.queues), h.id) for h in open_hosts)
            seats[host_id, queue] += 1
            load[host_id] += 1
    return seats
