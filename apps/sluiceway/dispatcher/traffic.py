"""Counts of what passes through each queue type, so that no chart or metric has to read the actions."""

from dataclasses import dataclass, fields
from operator import attrgetter

from sluiceway import sql
from sluiceway.processes.models import Traffic

SPANS = (Traffic.MINUTE, Traffic.HALF_HOUR, Traffic.THREE_HOURS)


@dataclass(slots=True)
class Counts:
    started: int = 0
    succeeded: int = 0
    failed: int = 0
    interrupted: int = 0
    cancelled: int = 0
    waited: float = 0
    ran: float = 0

    @property
    def ended(self) -> int:
        return self.succeeded + self.failed + self.interrupted + self.cancelled

    @property
    def mean_wait(self) -> float:
        return self.waited / self.started if self.started else 0


PARTS = [field.name for field in fields(Counts)]
_TABLE = Traffic._meta.db_table
_COLUMNS = ["queue_type_id", "span", "began", *PARTS]
_ROW = f"({', '.join('?' * len(_COLUMNS))})"
_SUMS = ", ".join(f"{part} = {_TABLE}.{part} + excluded.{part}" for part in PARTS)
_values = attrgetter(*PARTS)


def beginning(now: float, span: int) -> int:
    """Of the period that `now` is in."""
    return int(now // span * span) if span else 0


class Counters(dict[int, Counts]):
    """By queue type, since they were last saved."""

    _thinned_at = 0

    def __missing__(self, queue_id: int) -> Counts:
        return self.setdefault(queue_id, Counts())

    def save(self, now: float) -> None:
        periods = [(span, beginning(now, span)) for span in (*SPANS, Traffic.EVER)]
        if self and self._thinned_at != (minute := beginning(now, Traffic.MINUTE)):
            self._thinned_at = minute
            for span in SPANS:
                Traffic.objects.filter(span=span, began__lt=now - span * Traffic.KEPT).delete()
        for queue_id, counts in self.items():
            sql.fetch(
                f"INSERT INTO {_TABLE} ({', '.join(_COLUMNS)}) VALUES {', '.join([_ROW] * len(periods))} "
                f"ON CONFLICT (span, began, queue_type_id) DO UPDATE SET {_SUMS}",
                [value for period in periods for value in (queue_id, *period, *_values(counts))],
            )
        self.clear()
