"""Time windows, Modify and Consider ERT. The clock starts on Monday, 4 January 2027, at noon, UTC."""

from datetime import datetime, time, timedelta

import pytest

from sluiceway.operations import calendars, queues
from tests.engine.vocabulary import (
    OPERATOR,
    configure,
    deploy,
    fresh,
    queue,
    reported,
    set_windows,
    standing,
    start,
    start_each,
    states,
    step,
    window,
)

HOUR = timedelta(hours=1)


def wait_till(engine, moment):
    engine.advance(datetime.fromisoformat(moment) - engine.now, run=False)
    return engine.busy()


def first_start(engine):
    return f"{engine.run_to_end(start('w')).started_at:%m-%d %H:%M}"


def test_a_window_across_midnight_opens_and_closes_on_the_dot_and_kills_nothing(engine):
    set_windows(queue(max_slots=0), window("22:00-06:00", 2))
    deploy("w")
    start_each("w", "A B C D")
    assert wait_till(engine, "2027-01-04T21:59:59Z") == ""
    assert wait_till(engine, "2027-01-04T22:00:00Z") == "A.a B.a"
    wait_till(engine, "2027-01-05T05:59:59Z")
    assert engine.end("A.a") == "B.a C.a"
    assert wait_till(engine, "2027-01-05T06:00:00Z") == "B.a C.a"
    assert engine.end("B.a") == "C.a"


def test_what_was_on_offer_does_not_start_once_its_window_has_closed(engine):
    set_windows(queue(workers=1, max_slots=0), window("11:00-12:01", 1))
    deploy("w")
    start_each("w", "A B")
    wait_till(engine, "2027-01-04T12:00:59.9Z")
    engine._now += 0.2  # The dispatcher sleeps through the boundary.
    engine.finish(engine.running[0])
    assert engine.busy() == ""


def test_the_first_window_that_matches_wins_and_each_change_is_reported(engine):
    default = queue(workers=4)
    set_windows(default, window("14:00-15:00", 1, priority=7), window("13:00-16:00", 3))
    seen = []
    for _ in range(4):
        engine.advance(HOUR)
        seen.append((standing(default).limit, standing(default).priority))
    assert seen == [(3, 200), (1, 7), (3, 200), (4, 200)]
    assert reported("window") == [
        "Time window 13:00 to 16:00 applies: max. slots 3, priority 200.",
        "Time window 14:00 to 15:00 applies: max. slots 1, priority 7.",
        "Time window 13:00 to 16:00 applies: max. slots 3, priority 200.",
        "No time window applies: max. slots -1, priority 200.",
    ]


def test_weekdays_refer_to_the_day_on_which_a_window_opens(engine):
    set_windows(queue(max_slots=0), window("23:00-02:00", 1, weekdays="5"))
    deploy("w")
    assert first_start(engine) == "01-08 23:00"
    engine.advance(2 * HOUR)
    assert first_start(engine) == "01-09 01:00"
    engine.advance(HOUR)
    assert first_start(engine) == "01-15 23:00"


def test_a_window_opens_only_on_its_calendar_s_days(engine):
    calendar = calendars.create(OPERATOR, name="Bavaria", country="DE-BY", excluded="2027-01-05")
    set_windows(queue(max_slots=0), window("08:00-09:00", 1, calendar=calendar))
    deploy("w")
    assert first_start(engine) == "01-07 08:00"  # The 6th is Epiphany.


def test_a_window_follows_its_queue_type_s_time_zone_into_summer_time(engine):
    set_windows(queue(max_slots=0, timezone="Europe/Berlin"), window("02:30-04:00", 1, weekdays="7"))
    deploy("w")
    assert first_start(engine) == "01-10 01:30"
    wait_till(engine, "2027-03-27T12:00Z")
    assert first_start(engine) == "03-28 01:00"  # 02:30 is skipped, so it opens as the clocks land.
    engine.advance(HOUR)
    assert first_start(engine) == "04-04 00:30"


def test_a_window_s_priority_orders_admission(engine):
    set_windows(queue("night", priority=255), window("11:00-13:00", -1, priority=1))
    configure(process_limit=1)
    deploy("day")
    deploy("night", queue="night")
    start("day", "D")
    start("night", "N")
    assert engine.busy() == "N.a"


def test_modify_holds_until_the_next_boundary(engine):
    default = queue(workers=4, max_slots=1)
    set_windows(default, window("13:00-14:00", 2))
    order = queues.modify(OPERATOR, default, max_slots=3, priority=5)
    assert order.outcome == 'Queue "Default" has max. slots 3 and priority 5 until 2027-01-04 13:00 UTC.'
    assert (fresh(default).max_slots, fresh(default).priority) == (1, 200)
    seen = []
    for _ in range(3):
        seen.append((standing(default).limit, standing(default).priority))
        engine.advance(HOUR)
    assert seen == [(3, 5), (2, 200), (1, 200)]


def test_without_windows_modify_holds_until_it_is_cleared(engine):
    default = queue()
    deploy("w")
    start_each("w", "A B")
    engine.tick()
    queues.modify(OPERATOR, default, max_slots=0)
    engine.advance(timedelta(days=400))
    assert engine.order == ""
    queues.modify(OPERATOR, default)
    assert engine.busy() == "A.a B.a"


def test_modify_ends_at_the_boundary_of_a_window_that_was_added_later(engine):
    default = queue()
    queues.modify(OPERATOR, default, max_slots=0)
    set_windows(default, window("13:00-14:00", 1))
    deploy("w")
    assert first_start(engine) == "01-04 13:00"


@pytest.fixture
def closing_at_one(engine):
    default = queue(consider_ert=True)
    set_windows(default, window("13:00-14:00", 0))
    return default


@pytest.mark.parametrize(("consider_ert", "expected"), [(True, "S.a"), (False, "L.a S.a")])
def test_an_action_that_would_overrun_lets_shorter_ones_pass(engine, closing_at_one, consider_ert, expected):
    queue(consider_ert=consider_ert)
    deploy("long", step("a", estimate="61m"))
    deploy("short", step("a", estimate="59m"))
    long = start("long", "L")
    start("short", "S")
    assert engine.busy() == expected
    assert not fresh(long).needs_attention
    assert wait_till(engine, "2027-01-04T14:00:00Z") == "L.a S.a"


def test_as_many_may_overrun_as_the_coming_limit_allows(engine):
    set_windows(queue(workers=3, consider_ert=True), window("13:00-14:00", 2))
    deploy("w", step("a", estimate="2h"))
    start_each("w", "A B C")
    assert engine.busy() == "A.a B.a"
    assert engine.end("A.a") == "B.a C.a"


def test_an_action_that_fits_no_window_needs_attention_until_it_does(engine, closing_at_one):
    deploy("w", step("a", estimate="24h"))
    processes = start_each("w", "A B")
    assert engine.busy() == ""
    assert [fresh(process).needs_attention for process in processes] == [True, True]
    queue(consider_ert=False)
    assert engine.busy() == "A.a B.a"
    assert [fresh(process).needs_attention for process in processes] == [False, False]


@pytest.mark.parametrize(("at", "expected"), [("12:58:58", "a"), ("12:59:02", "")])
def test_an_unknown_runtime_counts_as_one_minute(engine, closing_at_one, at, expected):
    deploy("w", step("a", estimate=None))
    wait_till(engine, f"2027-01-04T{at}Z")
    start("w")
    assert engine.busy() == expected


def test_the_estimate_forgets_all_but_the_last_25_runs(engine):
    default = queue()
    deploy("w", step("a", estimate=None, for_each="{{ input.items }}"))
    start("w", input={"items": [0]})
    engine.start()
    engine.advance(20 * HOUR, run=False)
    engine.run()
    start("w", input={"items": [0] * 25})
    engine.run()
    engine.advance(3)
    start("w", input={"items": [0]})
    set_windows(queue(consider_ert=True), window("08:01-09:00", 0))
    assert (engine.busy(), standing(default).until.time()) == ("a[0]", time(8, 1))


def test_the_estimate_comes_from_successful_runs(engine, closing_at_one):
    deploy("w", step("a", estimate=None))
    for minutes, verdict in [(20, "succeeded"), (1, "failed"), (20, "succeeded")]:
        start("w")
        engine.start()
        engine.advance(minutes * 60, run=False)
        engine.end("a", verdict)
    process = start("w")
    assert (engine.now.time().replace(microsecond=0), engine.busy()) == (time(12, 41), "")
    assert states(process) == "ready"
