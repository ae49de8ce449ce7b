from datetime import time, timedelta
from random import Random

import pytest

from sluiceway.broker.messages import Result, Verdict
from sluiceway.dispatcher import health
from sluiceway.dispatcher.forecasting import census, history, prospects
from sluiceway.operations import engine as settings
from sluiceway.operations import forecast, processes, queue_types, queues, starting
from sluiceway.processes.models import Action, Process
from sluiceway.queues.models import TimeWindow
from sluiceway.states import LIVE_PROCESS
from sluiceway.workflows.plan import plan_of
from tests.waiting.conftest import SYSTEM, WORK, deploy, start

pytestmark = pytest.mark.both_databases
REAL_HEALTH = health.read


@pytest.fixture(autouse=True)
def no_overhead(monkeypatch):
    """A rehearsal's workers lose no time between two actions."""
    monkeypatch.setattr(history, "USUAL_OVERHEAD", 0)


def prospect(process):
    return forecast.of_processes(SYSTEM, [Process.objects.get(pk=process.pk)])[process.pk]


def seconds_to(engine, moment):
    return pytest.approx((moment - engine.now).total_seconds(), abs=0.5)


def live_through(engine, until=None, output=None):
    """Let the real dispatcher work, with every action taking as long as its `estimate` says."""
    ends = getattr(engine, "ends", None) or {}
    engine.ends = ends
    while Process.objects.filter(state__in=LIVE_PROCESS).exists():
        for attempt in engine.start():
            action = Action.objects.values("version").get(pk=attempt.job.action_id)
            ends[attempt] = attempt.started_at + (
                plan_of(action["version"]).steps[attempt.transition].estimate or 7
            )
        moment = min([*ends.values(), engine._next_due()])
        if (until and moment > until.timestamp()) or moment == float("inf"):
            return
        engine._now = max(engine._now, moment)
        for attempt in [attempt for attempt, end in ends.items() if end <= moment]:
            engine.finish(attempt, Result(Verdict.SUCCEEDED, output))
            del ends[attempt]


def assert_comes_true(engine, within=0.5):
    predicted = forecast.current()
    finishes = dict(predicted.finishes())
    assert finishes.keys() == set(Process.objects.filter(state__in=LIVE_PROCESS).values_list("pk", flat=True))
    live_through(engine)
    for process in Process.objects.filter(pk__in=finishes):
        assert abs((process.finished_at - finishes[process.pk]).total_seconds()) < within, process
    for pk, clearing in predicted.queues.items():
        last = (
            Action.objects.filter(queue_type=pk, kind="call").exclude(started_at=None).latest("finished_at")
        )
        assert abs((last.finished_at - clearing.clears_at).total_seconds()) < within


@pytest.mark.parametrize("seed", range(6))
def test_the_forecast_is_what_the_dispatcher_then_does(engine, seed):
    """From the middle of a random backlog, under every kind of limit."""
    chance = Random(seed)

    def work():
        return f"{WORK}, estimate: {chance.randint(20_000, 300_000)}ms"

    order = ["oldest_action", "oldest_process", "fair"][seed % 3]
    queue_types.create(
        SYSTEM, name="erp", workers=2, execution_priority=order, max_per_key=chance.choice([1, None])
    )
    carrier = queue_types.create(SYSTEM, name="carrier", workers=2, rate_limit="2/7m", consider_ert=seed > 2)
    TimeWindow.objects.create(queue_type=carrier, opens=time(12, 20), closes=time(12, 50), max_slots=seed % 2)
    settings.edit(SYSTEM, process_limit=chance.choice([2, 3, None]))
    deploy(f"name: label, {work()}", name="parcel")
    deploy(
        f"name: book, {work()}, queue: erp, key: '{{{{ input.shop }}}}'",
        "name: rest, after: [book], delay: '{{ input.rest }}'",
        f"name: check, after: [book], {work()}, when: '{{{{ input.shop == 1 }}}}'",
        f"name: mend, after: [book], {work()}, outcome: failure",
        f"name: pick, after: [rest], {work()}, for_each: '{{{{ input.lines }}}}',"
        " max_parallel: 2, queue: erp",
        "name: ship, after: [pick, check], outcome: not_failed, workflow: parcel, queue: carrier",
    )
    for _ in range(6):
        given = {
            "shop": chance.randint(1, 2),
            "rest": chance.uniform(5, 400),
            "lines": [0] * chance.randint(0, 3),
        }
        start(input=given, priority=chance.choice(["high", "medium", "medium"]))
    live_through(engine, engine.now + timedelta(seconds=chance.randint(0, 900)))
    assert_comes_true(engine)


def test_a_queued_process_has_its_start_and_its_finish(engine):
    deploy(f"name: a, {WORK}, estimate: 10m", f"name: b, {WORK}, estimate: 5m, after: [a]", max_processes=1)
    _, second = start(), start()
    assert seconds_to(engine, prospect(second).starts_at) == 900
    assert seconds_to(engine, prospect(second).finishes_at) == 1800
    assert prospect(second).basis == "whole"


def test_runtimes_and_loops_of_unknown_size_come_from_history(engine):
    deploy(f"name: list, {WORK}", f"name: each, {WORK}, after: [list], for_each: '{{{{ outputs.list }}}}'")
    assert prospect(start()).unknown.code == "no_history"
    live_through(engine, output="[1, 2, 3, 4, 5, 6]")
    engine.advance(5)
    assert seconds_to(engine, prospect(start()).finishes_at) == 7 + 6 * 7 / 2


def test_an_action_that_has_outrun_its_estimate_still_ends_in_the_future(engine):
    deploy(f"name: a, {WORK}, estimate: 10s")
    process = start()
    engine.start()
    engine.advance(100, run=False)
    assert seconds_to(engine, prospect(process).finishes_at) == 10


@pytest.mark.parametrize(
    ("second", "obstacle", "code"),
    [
        ("signal: go", None, "signal"),
        ("approval: {message: Sure, group: Finance}", None, "approval"),
        ("workflow: inner", None, "signal"),
        ("delay: 1s", lambda process: processes.stop(SYSTEM, process), "process_stopped"),
        ("delay: 1s", lambda process: queues.stop(SYSTEM, 1), "queue_stopped"),
        ("delay: 1s", lambda process: queues.modify(SYSTEM, 1, max_slots=0), "no_slots"),
        ("delay: 1s", lambda process: settings.disable(SYSTEM), "workflows_disabled"),
    ],
)
def test_where_it_cannot_know_it_says_why(engine, second, obstacle, code):
    deploy("name: wait, signal: go", name="inner")
    deploy(f"name: a, {WORK}, estimate: 1m", f"name: b, after: [a], {second}")
    process = start()
    if obstacle:
        obstacle(process)
    assert (prospect(process).finishes_at, prospect(process).unknown.code) == (None, code)
    assert prospect(process).unknown.message


def test_an_action_that_fits_no_window_lets_the_shorter_pass(engine):
    tight = queue_types.create(SYSTEM, name="tight", workers=1, consider_ert=True)
    TimeWindow.objects.create(queue_type=tight, opens=time(13), closes=time(12), max_slots=0)
    deploy(f"name: a, {WORK}, estimate: 2h", name="long", queue="tight")
    deploy(f"name: a, {WORK}, estimate: 1m", queue="tight")
    long, short = start("long"), start()
    assert (
        prospect(long).unknown.code
        == forecast.of_queue_types(SYSTEM)[tight.pk].unknown.code
        == "fits_no_window"
    )
    assert seconds_to(engine, prospect(short).finishes_at) == 60


def test_nothing_is_promised_without_a_dispatcher_or_workers(engine, monkeypatch):
    deploy(f"name: a, {WORK}, estimate: 1m")
    process = start()
    with monkeypatch.context() as patch:
        patch.setattr(health, "read", REAL_HEALTH)
        assert prospect(process).unknown.code == "no_dispatcher"
        patch.setattr(health.bell, "dispatcher_pulse", lambda: {"name": "here"})
        assert prospect(process).unknown.code == "no_worker"


@pytest.mark.parametrize("admitted", [False, True])
@pytest.mark.parametrize(("count", "items", "rate"), [(1, 900, ""), (300, 2, ""), (12, 70, "10/1m")])
def test_a_sample_of_a_long_backlog_ends_when_the_whole_does(
    engine, monkeypatch, admitted, count, items, rate
):
    queue_types.edit(SYSTEM, 1, rate_limit=rate)
    deploy(
        f"name: each, {WORK}, estimate: 3s, for_each: '{{{{ input.items }}}}'",
        f"name: sum, {WORK}, estimate: 5s, after: [each]",
    )
    for _ in range(count):
        start(input={"items": [0] * items})
    if admitted:
        engine.start()
    whole = prospects.foresee()
    monkeypatch.setattr(prospects, "JOBS", 300)
    sample = prospects.foresee()
    assert (whole.basis, sample.basis) == ("whole", "sample")
    assert sample.queues[1].actions == whole.queues[1].actions == count * (items + 1)
    assert len(dict(sample.finishes())) == count
    lengths = [(each.queues[1].clears_at - engine.now).total_seconds() for each in (whole, sample)]
    assert lengths[1] == pytest.approx(lengths[0], rel=0.05)


def test_a_flood_is_forecast_from_a_sample_of_its_ids(engine, monkeypatch):
    monkeypatch.setattr(census, "MOST_PROCESSES", 100)
    monkeypatch.setattr(census, "SAMPLE", 200)
    deploy(f"name: a, {WORK}, estimate: 4s", f"name: b, {WORK}, estimate: 2s, after: [a]", max_processes=2)
    flood = starting.start_many(SYSTEM, "job", [{}] * 3000)
    clearing = forecast.of_queue_types(SYSTEM)[1]
    assert clearing.basis == "sample"
    assert (clearing.clears_at - engine.now).total_seconds() == pytest.approx(9000, rel=0.02)
    assert (prospect(flood[1499]).finishes_at - engine.now).total_seconds() == pytest.approx(4500, rel=0.03)


def test_work_beyond_all_reckoning_spoils_no_other_forecast(engine):
    deploy("name: nap, delay: 3000d", "name: more, delay: 3000d, after: [nap]", name="sleepy")
    deploy("name: again, workflow: endless, with: {all: '{{ input }}'}", name="endless")
    deploy(f"name: a, {WORK}, estimate: 1m")
    sleepy, endless, plain = start("sleepy"), start("endless", input={"text": "x" * 3000}), start()
    assert prospect(sleepy).unknown.code == "too_long"
    assert prospect(endless).finishes_at is None
    assert (seconds_to(engine, prospect(plain).finishes_at), prospect(plain).basis) == (60, "whole")


def test_a_backlog_that_is_too_long_says_so(engine, monkeypatch):
    monkeypatch.setattr(census, "MOST_PROCESSES", 3)
    monkeypatch.setattr(census, "SAMPLE", 1)
    deploy(f"name: a, {WORK}, estimate: 1m")
    first, *_, last = [start() for _ in range(9)]
    assert prospect(first).basis == forecast.of_queue_types(SYSTEM)[1].basis == "part"
    assert prospect(last).unknown.code == "too_long"


def test_a_large_forecast_is_kept_until_a_setting_changes(engine, monkeypatch):
    monkeypatch.setattr(forecast, "ALWAYS_FRESH", 0)
    monkeypatch.setattr(forecast.time, "monotonic", lambda: 1)
    deploy(f"name: a, {WORK}, estimate: 1m")
    prospect(start())
    newer = start()
    assert prospect(newer).unknown.code == "not_yet"
    queue_types.resize(SYSTEM, 1, 1)
    assert seconds_to(engine, prospect(newer).finishes_at) == 120
