"""Counting that stops early, so that a page costs the same with a million rows as with ten thousand."""

from functools import cached_property
from itertools import takewhile
from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet

from sluiceway.operations.hints import by_index

MOST = 10_000
# A count keeps an order by these, which leads it to the index that the list itself is read from.
INDEXED = ("state", "queue_type_id", "process_id", "-process_id")


def bounded_count(rows: QuerySet[Any]) -> int:
    """The number of rows, or one more than `MOST` if there are more than that."""
    order = takewhile(INDEXED.__contains__, rows.query.order_by)
    with by_index():
        return rows.order_by(*order).values("pk")[: MOST + 1].count()


def spell_count(count: int) -> str:
    return f"{MOST:,}+" if count > MOST else f"{count:,}"


class BoundedPaginator(Paginator):  # type: ignore[type-arg]
    @cached_property
    def count(self) -> int:
        assert isinstance(self.object_list, QuerySet)
        return bounded_count(self.object_list)

    def validate_number(self, number: Any) -> int:
        # A live list shrinks under its reader, who then gets its last page.
        return max(1, min(int(number), self.num_pages))
