"""Which of a queue type's time windows applies, and when that changes."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo

DAY = timedelta(days=1)
DAYS_AHEAD = 370  # A calendar may open a window once a year.


@dataclass(frozen=True, slots=True, eq=False)
class Window:
    opens: time
    closes: time  # Exclusive; on the next day unless it is later than `opens`.
    max_slots: int
    priority: int | None = None
    weekdays: str = "1234567"
    calendar: Container[date] | None = None

    def __str__(self) -> str:
        return f"{self.opens:%H:%M} to {self.closes:%H:%M}"

    def span(self, day: date, zone: tzinfo) -> tuple[float, float] | None:
        """From when to when it is open, if it opens on this day."""
        if str(day.isoweekday()) not in self.weekdays or (
            self.calendar is not None and day not in self.calendar
        ):
            return None
        last_day = day if self.closes > self.opens else day + DAY
        return _instant(day, self.opens, zone), _instant(last_day, self.closes, zone)


def _instant(day: date, clock: time, zone: tzinfo) -> float:
    """The first moment at which the local clock shows this time, or jumps past it."""
    wanted = datetime.combine(day, clock, zone)
    moment = wanted.timestamp()
    while datetime.fromtimestamp(moment - 60, zone) >= wanted:  # True only where summer time skips it.
        moment -= 60
    return moment


def timetable(windows: Sequence[Window], zone: tzinfo, now: float) -> Iterator[tuple[float, Window | None]]:
    """The window that applies now, then each later change, as (from when, window or None)."""
    today = datetime.fromtimestamp(now, zone).date()
    current: Window | bool | None = False
    for offset in range(DAYS_AHEAD if windows else 1):
        day = today + offset * DAY
        first, end = max(now, _instant(day, time(), zone)), _instant(day + DAY, time(), zone)
        spans = [
            (w, span) for w in windows for opening in (day - DAY, day) if (span := w.span(opening, zone))
        ]
        edges = {edge for _, span in spans for edge in span if first < edge < end}
        for moment in sorted({first, *edges}):
            window = next((w for w, (opens, closes) in spans if opens <= moment < closes), None)
            if window is not current:
                current = window
                yield moment, window
