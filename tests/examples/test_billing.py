import csv
from datetime import UTC, datetime, timedelta

import pytest

import sluiceway
from sluiceway.demo import billing, files
from sluiceway.processes.models import Process
from sluiceway.states import ProcessState
from sluiceway.testing import Rehearsal

# A Saturday. That night Berlin's clocks go back, so its window from 22:00 to 04:00 lasts seven hours.
DAY = "2027-10-30"
OPENS = datetime(2027, 10, 30, 20, tzinfo=UTC)
CLOSES = datetime(2027, 10, 31, 3, tzinfo=UTC)
OPENS_ON_MONDAY = datetime(2027, 11, 1, 21, tzinfo=UTC)


@pytest.fixture
def rehearsal(db):
    with Rehearsal(at=OPENS - timedelta(hours=1)) as rehearsal:
        yield rehearsal


def _billed():
    return [(entry["chunk"], datetime.fromisoformat(entry["at"])) for entry in files.entries("billed")]


def test_a_late_file_with_bad_chunks_is_billed_inside_the_window_and_posted_once(rehearsal, demo):
    # A restart at 02:30, and another at the second 02:30.
    for moment in (CLOSES - timedelta(minutes=150), CLOSES - timedelta(minutes=90)):
        rehearsal.advance(moment - rehearsal.now)
        rehearsal.restart()
    rehearsal.advance(CLOSES - timedelta(minutes=13) - rehearsal.now)
    process = Process.objects.get()
    assert (process.scheduled_for, process.state, _billed()) == (OPENS, ProcessState.RUNNING, [])

    # Two chunks every two minutes: the window closes on the rest.
    billing.deliver_usage(DAY, unreadable=(150, 1234, 1999))
    while rehearsal.now < CLOSES + timedelta(minutes=30):
        for attempt in rehearsal.start():
            rehearsal.finish(attempt)
        rehearsal.advance(120, run=False)
    rehearsal.advance(OPENS_ON_MONDAY - timedelta(minutes=1) - rehearsal.now)
    in_the_night = _billed()
    assert 0 < len(in_the_night) < 20
    assert all(at < CLOSES for _, at in in_the_night)
    assert Process.objects.count() == 1

    rehearsal.advance(120)
    process.refresh_from_db()
    assert sorted(chunk for chunk, _ in _billed()) == list(range(20))
    assert (process.state, files.entries("ledger")) == (ProcessState.FAILED, [])

    billing.deliver_usage(DAY)
    sluiceway.retry(process)
    rehearsal.run()
    process.refresh_from_db()
    assert process.state == ProcessState.SUCCEEDED
    assert sorted(chunk for chunk, _ in _billed()[20:]) == [1, 12, 19]
    with billing.usage_file(DAY).open() as file:
        minutes = sum(int(row["minutes"]) for row in csv.DictReader(file))
    (posting,) = files.entries("ledger")
    assert (posting["day"], posting["accounts"], posting["cents"]) == (DAY, 2000, 3 * minutes)
    assert [each.scheduled_for for each in Process.objects.order_by("pk")] == [OPENS, OPENS_ON_MONDAY]
