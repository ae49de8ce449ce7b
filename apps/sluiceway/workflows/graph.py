"""The order of a workflow's transitions. A graph maps each name to the names that it comes after."""

import heapq
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

Graph = Mapping[str, Sequence[str]]


def in_order(graph: Graph) -> list[str]:
    """Each name after those that it waits for, and otherwise as written. Raises `CycleError`."""
    names = list(graph)
    position = {name: index for index, name in enumerate(names)}
    sorter = TopologicalSorter(graph)
    sorter.prepare()
    free: list[int] = []
    order = []
    while sorter.is_active():
        for name in sorter.get_ready():
            heapq.heappush(free, position[name])
        order.append(names[heapq.heappop(free)])
        sorter.done(order[-1])
    return order


def cycle_in(graph: Graph) -> list[str]:
    """Names of which each comes after the next, the last being the first again; or nothing."""
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def upstream(graph: Graph) -> dict[str, set[str]]:
    """For each name, all that have settled by the time that it is decided."""
    before: dict[str, set[str]] = {}
    for name in in_order(graph):
        before[name] = set(graph[name])
        for earlier in graph[name]:
            before[name] |= before[earlier]
    return before
