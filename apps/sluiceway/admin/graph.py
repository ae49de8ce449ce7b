"""Where the boxes and arrows of a workflow's graph go. `sluiceway/graph.html` draws them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

WIDTH, HEIGHT = 156, 64
COLUMN_GAP, ROW_GAP, MARGIN = 40, 18, 6
SWEEPS = 4
# An arrow that skips columns gets a gap of its own in each. Past this many, the rest are drawn straight.
MAX_GAPS = 2000
# A graph shrinks this far to fit the page, and then scrolls.
MIN_SCALE = 0.78


@dataclass
class Node:
    name: str
    after: Sequence[str]
    detail: str
    note: str = ""
    url: str = ""
    state: str = ""
    outcome: str = ""  # Given when it is not plain success; its arrows are then dashed.
    loop: bool = False
    x: int = 0
    y: int = 0


@dataclass
class Arrow:
    path: str
    outcome: str


@dataclass
class Graph:
    nodes: list[Node]
    arrows: list[Arrow]
    width: int
    height: int

    @property
    def min_width(self) -> int:
        return int(self.width * MIN_SCALE)


@dataclass(eq=False)
class _Place:
    """Room in a column: for a node, or for an arrow that passes through."""

    column: int
    height: int
    before: list["_Place"] = field(default_factory=list)
    behind: list["_Place"] = field(default_factory=list)
    middle: float = 0

    @property
    def left(self) -> int:
        return MARGIN + self.column * (WIDTH + COLUMN_GAP)


def lay_out(nodes: Iterable[Node]) -> Graph:
    """Left to right, each node a column after its last predecessor. A draft's mistakes are left undrawn."""
    by_name = {node.name: node for node in nodes}
    places = {name: _Place(column, HEIGHT) for name, column in _columns(by_name).items()}
    every = [places[name] for name in by_name]
    routes = []
    for node in by_name.values():
        end = places[node.name]
        for start in (places[name] for name in node.after if name in places):
            if start.column < end.column:
                roomy = len(every) < len(places) + MAX_GAPS
                gaps = [_Place(column, 0) for column in range(start.column + 1, end.column if roomy else 0)]
                every += gaps
                routes.append(([start, *gaps, end], node.outcome))
    for route, _outcome in routes:
        for first, second in pairwise(route):
            first.behind.append(second)
            second.before.append(first)
    _arrange(every)
    for name, place in places.items():
        by_name[name].x, by_name[name].y = place.left, round(place.middle - HEIGHT / 2)
    return Graph(
        list(by_name.values()),
        [Arrow(_path(route), outcome) for route, outcome in routes],
        width=max((place.left + WIDTH for place in every), default=0) + MARGIN,
        height=round(max((place.middle + place.height / 2 for place in every), default=0)) + MARGIN * 2,
    )


def _columns(nodes: dict[str, Node]) -> dict[str, int]:
    unmet = {name: set(node.after) & nodes.keys() for name, node in nodes.items()}
    columns: dict[str, int] = {}
    column = 0
    while unmet:
        # In a cycle nothing is free, so its first member goes next.
        free = {name for name, needs in unmet.items() if not needs} or {next(iter(unmet))}
        columns.update(dict.fromkeys(free, column))
        unmet = {name: needs - free for name, needs in unmet.items() if name not in free}
        column += 1
    return columns


def _arrange(places: list[_Place]) -> None:
    """Pull each place level with its neighbours, back and forth, which also undoes most crossings."""
    columns: dict[int, list[_Place]] = {}
    for place in sorted(places, key=lambda place: place.column):
        columns.setdefault(place.column, []).append(place)
    for sweep in range(SWEEPS + 1):
        forward = sweep % 2 == 0
        for column in columns.values() if forward else reversed(columns.values()):
            for place in column:
                if neighbours := place.before if forward else place.behind:
                    place.middle = fmean(neighbour.middle for neighbour in neighbours)
            _spread(column)
    top = min((place.middle - place.height / 2 for place in places), default=0)
    for place in places:
        place.middle += MARGIN - top


def _spread(column: list[_Place]) -> None:
    """Part the places that overlap, keeping the column's centre where it was."""
    column.sort(key=lambda place: place.middle)
    centre = fmean(place.middle for place in column)
    for upper, lower in pairwise(column):
        lower.middle = max(lower.middle, upper.middle + (upper.height + lower.height) / 2 + ROW_GAP)
    drift = fmean(place.middle for place in column) - centre
    for place in column:
        place.middle -= drift


def _path(route: list[_Place]) -> str:
    path = f"M{route[0].left + WIDTH} {route[0].middle:.0f}"
    for start, end in pairwise(route):
        bend = (start.left + WIDTH + end.left) // 2
        path += f"C{bend} {start.middle:.0f} {bend} {end.middle:.0f} {end.left - 8} {end.middle:.0f}"
        path += f"H{end.left if end.height else end.left + WIDTH}"
    return path
