"""Schedules and events, as the tick fires and admits them."""

from datetime import timedelta

import pytest

import sluiceway
from sluiceway.operations import stops
from sluiceway.processes.models import Process
from tests.engine.vocabulary import MONDAY_NOON, OPERATOR, deploy, failing, queue, reported, states, step

EVERY_MINUTE = {"cron": "* * * * *"}


def minutes_fired():
    times = Process.objects.order_by("pk").values_list("scheduled_for", flat=True)
    return [(time - MONDAY_NOON) / timedelta(minutes=1) for time in times]


def test_a_schedule_fires_once_each_time_although_the_dispatcher_changes_at_that_moment(engine):
    deploy("w", triggers=[EVERY_MINUTE])
    for _ in range(3):
        engine.advance(60)
        engine.restart()
    engine.run()
    assert (minutes_fired(), engine.order) == ([1, 2, 3], "a a a")


@pytest.mark.parametrize(
    ("missed", "expected", "dropped"),
    [("latest", [4320], "4,319"), ("none", [], "4,320"), (3, [4318, 4319, 4320], "4,317")],
)
def test_after_three_days_down_a_schedule_follows_its_rule(engine, missed, expected, dropped):
    deploy("w", triggers=[{**EVERY_MINUTE, "missed": missed}])
    engine._now += 3 * 86400 + 30
    engine.run()
    assert minutes_fired() == expected
    assert f"dropped {dropped} missed firings" in reported("missed")[0]


@pytest.mark.parametrize("what", ["workflow", "queue"])
def test_a_stopped_schedule_runs_its_latest_firing_when_it_is_resumed(engine, what):
    workflow = deploy("w", triggers=[EVERY_MINUTE], queue="Default")
    sluiceway.stop_queue("Default") if what == "queue" else stops.stop_workflows(OPERATOR, workflow)
    engine.advance(330)
    assert minutes_fired() == []
    sluiceway.start_queue("Default") if what == "queue" else stops.resume_workflows(OPERATOR, workflow)
    engine.run()
    assert (minutes_fired(), engine.order) == ([5], "a")


@pytest.mark.parametrize(
    ("overlap", "expected"), [(None, "running queued"), ("allow", "running running"), ("skip", "running")]
)
def test_an_overlapping_firing_queues_unless_it_says_otherwise(engine, overlap, expected):
    deploy("w", step("a", signal="go"), triggers=[{**EVERY_MINUTE, "overlap": overlap}])
    engine.advance(121)
    assert states(*Process.objects.order_by("pk")) == expected


def test_the_scheduled_time_survives_a_retry(engine):
    transitions = [failing("a", until_attempt=2), step("b", "a", value="{{ process.scheduled_for }}")]
    deploy("w", *transitions, triggers=[{"cron": "0 13 * * *"}])
    engine.advance(timedelta(hours=5))
    process = Process.objects.get()
    sluiceway.retry(process)
    assert sluiceway.outputs(engine.run_to_end(process))["b"] == "2027-01-04T13:00:00+00:00"


@pytest.fixture
def sequence(engine):
    queue(workers=3)
    deploy("w", triggers=[{"event": "ping", "in_sequence": True}])
    return [pk for _ in range(3) for pk in sluiceway.event("ping")]


def test_processes_in_sequence_run_one_at_a_time_in_event_order(engine, sequence):
    assert engine.busy() == "a"
    assert engine.end("a", "errored") == "a"
    engine.run()
    assert [attempt.job.process_id for attempt in engine.started] == sequence
