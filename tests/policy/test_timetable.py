"""Time windows on the nights on which the clocks change."""

from datetime import UTC, datetime, time
from itertools import islice
from zoneinfo import ZoneInfo

import pytest

from sluiceway.policy.windows import Window, timetable


def first_opening(hours, day, zone="Europe/Berlin"):
    window = Window(*map(time.fromisoformat, hours.split("-")), max_slots=1)
    changes = timetable([window], ZoneInfo(zone), datetime.fromisoformat(f"{day}T12:00Z").timestamp())
    return [f"{datetime.fromtimestamp(moment, UTC):%d %H:%M}" for moment, _ in islice(changes, 1, 3)]


@pytest.mark.parametrize(
    ("hours", "day", "in_utc"),
    [
        ("22:00-06:00", "2027-03-27", ["27 21:00", "28 04:00"]),
        ("22:00-06:00", "2027-10-30", ["30 20:00", "31 05:00"]),
        ("01:00-02:30", "2027-03-27", ["28 00:00", "28 01:00"]),
        ("02:15-02:45", "2027-03-27", ["29 00:15", "29 00:45"]),
        ("02:15-02:45", "2027-10-30", ["31 00:15", "31 00:45"]),
    ],
    ids=["short night", "long night", "its end is skipped", "all of it is skipped", "it is repeated"],
)
def test_a_window_follows_the_local_clock(hours, day, in_utc):
    assert first_opening(hours, day) == in_utc


def test_a_window_opens_where_summer_time_skips_midnight():
    assert first_opening("00:00-03:00", "2017-10-14", "America/Sao_Paulo") == ["15 03:00", "15 05:00"]


def test_a_window_from_a_time_to_the_same_time_never_closes():
    assert first_opening("06:00-06:00", "2027-03-27") == []
