"""Places in line for a whole page of rows, from one bounded read of the heads of the lines."""

from bisect import bisect_left
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from sluiceway import sql
from sluiceway.operations.why.wait import Place

MOST_AHEAD = 10_000
MOST_READ = 30_000  # Over all the lines of one page.
MOST_LINES = 300  # SQLite unites no more than 500 selects.

Key = tuple[int, ...]
Name = TypeVar("Name", bound=Hashable)


class Select(NamedTuple):
    """The keys of one line, in their order, straight from an index."""

    statement: str
    parameters: sql.Row


@dataclass(frozen=True)
class Head:
    keys: list[Key]
    sure_until: Key | None = None  # Behind this key the line goes on unread. None if it was read whole.

    @classmethod
    def merged(cls, heads: Iterable["Head"]) -> "Head":
        heads = list(heads)
        ends = [head.sure_until for head in heads if head.sure_until is not None]
        return cls(sorted(key for head in heads for key in head.keys), min(ends, default=None))

    def place(self, key: Key) -> Place | None:
        ahead = bisect_left(self.keys, key)
        if ahead <= MOST_AHEAD and (self.sure_until is None or key <= self.sure_until):
            return Place(ahead, True)
        return Place(min(ahead - 1, MOST_AHEAD), False) if ahead > 2 else None


def read_heads(lines: Mapping[Name, Select]) -> dict[Name, Head]:
    read = list(lines.items())[:MOST_LINES]
    heads = {name: Head([], ()) for name in lines}
    if not read:
        return heads
    most = min(MOST_AHEAD, MOST_READ // len(read)) + 1
    found: list[list[Key]] = [[] for _ in read]
    selects = [
        f"SELECT {number}, line.* FROM ({select.statement} LIMIT {most}) AS line"
        for number, (_, select) in enumerate(read)
    ]
    parameters = [value for _, select in read for value in select.parameters]
    for row in sql.fetch(" UNION ALL ".join(selects), parameters):
        found[row[0]].append(row[1:])
    for (name, _), keys in zip(read, found, strict=True):
        keys.sort()
        heads[name] = Head(keys, keys[-1] if len(keys) == most else None)
    return heads
