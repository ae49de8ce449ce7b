"""What the databases' planners cannot know: SQLite keeps no statistics, and PostgreSQL's miss rows' ages."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import BooleanField, Func, IntegerField, Q, QuerySet, Subquery

from sluiceway import sql
from sluiceway.processes.models import Process


class Likely(Func):
    """A condition that most rows meet, so that the index of any narrower one is preferred to its own."""

    output_field = BooleanField()
    template = "%(expressions)s"

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, template="likely(%(expressions)s)", **extra)


def likely(**condition: Any) -> Q:
    return Q(Likely(Q(**condition)))


def needing_attention() -> Q:
    """Beside the client's index, SQLite takes this condition's own only in a subquery."""
    return Q(pk__in=Process.objects.filter(needs_attention=True).values("pk"))


def counted(rows: QuerySet[Any]) -> Subquery:
    """A count for each group only steps along an index, where GROUP BY compares every entry."""
    return Subquery(rows.order_by().values(number=Func(template="COUNT(*)", output_field=IntegerField())))


@contextmanager
def by_index() -> Iterator[None]:
    """Under a LIMIT, PostgreSQL hopes to meet enough rows at a table's start. Live ones are at its end."""
    if sql.is_sqlite():
        yield
        return
    with transaction.atomic():
        sql.fetch("SET LOCAL enable_seqscan = off")
        yield
