"""When a cron trigger fires."""

from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta
from itertools import islice
from typing import NamedTuple

from cronsim import CronSim, CronSimError
from django.core.exceptions import ValidationError

from sluiceway.queues.models import Calendar
from sluiceway.queues.validators import parse_zone
from sluiceway.workflows.files.problems import quoted

# The dispatcher counts missed firings inside a tick, so it stops counting here.
MAX_COUNTED = 10_000

_SECOND = timedelta(seconds=1)
_HORIZON = timedelta(days=3660)
_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


class Backlog(NamedTuple):
    latest: list[datetime]  # Oldest first.
    total: int  # Above `MAX_COUNTED`, there are more than that.


class Schedule:
    """A time that the clocks skip fires as they land, and one that they repeat fires the first time."""

    def __init__(self, cron: str, zone: str = "UTC", calendar: Calendar | None = None) -> None:
        self.cron = _SHORTHANDS.get(cron, cron)
        self.zone = parse_zone(zone)
        self.calendar = calendar
        try:
            CronSim(self.cron, datetime(2000, 1, 1))
        except (CronSimError, ValueError) as error:
            raise ValidationError(
                f"{quoted(cron)} is not a cron line: {str(error)[:80].lower()}. Write minute, hour, day, "
                "month and weekday, as in 30 2 * * MON-FRI."
            ) from None

    def next_after(self, moment: datetime) -> datetime | None:
        """The cron line's next time, whatever the calendar says: that may change before the time comes."""
        return next(self._times(moment), None)

    def preview(self, after: datetime, count: int = 5) -> list[datetime]:
        """The next firings, in the schedule's own time zone."""
        return [
            firing.astimezone(self.zone) for firing in islice(self.between(after, after + _HORIZON), count)
        ]

    def between(self, after: datetime, through: datetime) -> Iterator[datetime]:
        times = self._times(after)
        while (firing := next(times, None)) and firing <= through:
            day = firing.astimezone(self.zone).date()
            if self.calendar is None or day in self.calendar:
                yield firing
            else:
                midnight = datetime.combine(day + timedelta(days=1), time(), self.zone).astimezone(UTC)
                times = self._times(max(midnight - _SECOND, firing))

    def backlog(self, since: datetime, now: datetime, keep: int) -> Backlog:
        """The last `keep` firings from `since` to `now`, and how many there are in all."""
        counted = list(islice(self.between(since - _SECOND, now), MAX_COUNTED + 1))
        latest = deque(counted if len(counted) <= MAX_COUNTED else (), keep)
        window = _SECOND
        while len(latest) < min(keep, len(counted)):
            latest = deque(self.between(max(now - window, since - _SECOND), now), keep)
            window *= 2
        return Backlog(list(latest), len(counted))

    def _times(self, after: datetime) -> Iterator[datetime]:
        # In UTC, because Python compares two times of one zone by their clock faces. Asked during the second
        # pass through a repeated hour, cronsim answers with a time from the first pass.
        times = (local.astimezone(UTC) for local in CronSim(self.cron, after.astimezone(self.zone)))
        return (moment for moment in times if moment > after)
