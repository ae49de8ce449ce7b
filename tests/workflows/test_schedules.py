from datetime import datetime, timedelta

import pytest

from sluiceway.dispatcher import schedules
from sluiceway.processes.models import Event, Process
from sluiceway.processes.starting import Lane
from sluiceway.queues.models import Calendar, Client, QueueType
from sluiceway.workflows.models import ArmedTrigger, Workflow
from tests.workflows.conftest import deploy

pytestmark = [pytest.mark.usefixtures("names"), pytest.mark.both_databases]

at = datetime.fromisoformat


def arm(trigger, since, name="nightly"):
    text = f"{{name: {name}, queue: erp, triggers: [{{{trigger}}}], transitions: [{{name: a, delay: 1s}}]}}"
    armed = deploy(text).workflow.armed_triggers.get()
    armed.due_at = armed.schedule().next_after(at(since))
    armed.save()
    return armed


def tick(moment):
    return schedules.fire_due(at(moment).timestamp())


def fired():
    times = Process.objects.order_by("pk").values_list("scheduled_for", flat=True)
    return [f"{moment:%m-%d %H:%M}" for moment in times]


def reported(what):
    return list(Event.objects.filter(what=what).values_list("message", flat=True))


def test_a_schedule_starts_one_process_when_it_is_due():
    arm("cron: 0 6 * * *, input: {region: north}", "2027-01-04T00:00Z")
    assert schedules.next_due() == at("2027-01-04T06:00Z").timestamp()
    assert not tick("2027-01-04T05:59:59Z")
    assert tick("2027-01-04T06:00Z")
    assert not tick("2027-01-04T06:00:01Z")
    assert (fired(), Process.objects.get().input) == (["01-04 06:00"], {"region": "north"})
    assert schedules.next_due() == at("2027-01-05T06:00Z").timestamp()


@pytest.mark.parametrize(
    ("start", "expected"),
    [("2027-03-27T23:00Z", "03-28 01:00"), ("2027-10-30T23:00Z", "10-31 00:30")],
)
def test_half_past_two_in_berlin_fires_once_on_the_nights_that_the_clocks_change(start, expected):
    arm("cron: 30 2 * * *, timezone: Europe/Berlin", start)
    for minutes in range(0, 300, 10):
        schedules.fire_due((at(start) + timedelta(minutes=minutes)).timestamp())
    assert fired() == [expected]


def test_a_dispatcher_that_starts_in_the_repeated_hour_fires_once():
    arm("cron: 30 2 * * *, timezone: Europe/Berlin", "2027-10-30T23:00Z")
    for moment in ("01:10", "01:30", "01:31"):
        tick(f"2027-10-31T{moment}Z")
    assert fired() == ["10-31 00:30"]


@pytest.mark.parametrize(
    ("missed", "expected", "report"),
    [
        ("latest", ["01-07 00:00"], "dropped 4,319 missed firings, and ran the latest."),
        ("none", [], "dropped 4,320 missed firings, and ran none."),
        (3, ["01-06 23:58", "01-06 23:59", "01-07 00:00"], "4,317 missed firings, and ran the latest 3."),
    ],
)
def test_after_three_days_down_a_schedule_follows_its_rule_and_reports_the_rest(missed, expected, report):
    arm(f"cron: '* * * * *', missed: {missed}", "2027-01-04T00:00Z")
    tick("2027-01-07T00:00:30Z")
    assert fired() == expected
    assert [message[-len(report) :] for message in reported("missed")] == [report]
    assert tick("2027-01-07T00:01:20Z")


def test_years_of_missed_firings_are_not_counted_to_the_end():
    arm("cron: '* * * * *', missed: 2", "2017-01-04T00:00Z")
    tick("2027-01-07T00:00:30Z")
    assert fired() == ["01-06 23:59", "01-07 00:00"]
    assert "dropped at least 9,999 missed" in reported("missed")[0]


def test_only_the_days_of_the_calendar_fire_and_a_change_to_it_applies_at_once():
    armed = arm("cron: 30 0 * * *, timezone: Europe/Berlin, calendar: business", "2026-12-30T12:00Z")
    preview = armed.schedule().preview(at("2026-12-30T12:00Z"), 3)
    assert [f"{moment:%a %d %H:%M}" for moment in preview] == ["Thu 31 00:30", "Mon 04 00:30", "Tue 05 00:30"]
    tick("2026-12-30T23:30Z")
    tick("2026-12-31T23:30Z")
    Calendar.objects.update(included="2027-01-02")
    tick("2027-01-01T23:30Z")
    assert (fired(), reported("missed")) == (["12-30 23:30", "01-01 23:30"], [])


def test_a_calendar_with_no_days_previews_nothing():
    Calendar.objects.update(weekdays="")
    armed = arm("cron: '* * * * *', calendar: business", "2027-01-04T00:00Z")
    assert armed.workflow.triggers.get().next_firings() == []


@pytest.mark.parametrize("rows", [Workflow.objects, Client.objects, QueueType.objects.filter(name="erp")])
def test_a_stop_holds_a_schedule_and_resuming_runs_its_latest_firing(rows):
    arm("cron: 0 * * * *", "2027-01-04T00:00Z")
    rows.update(stopped=True)
    assert schedules.next_due() is None
    assert not tick("2027-01-04T03:10Z")
    rows.update(stopped=False)
    tick("2027-01-04T03:20Z")
    assert fired() == ["01-04 03:00"]


@pytest.mark.parametrize(("overlap", "in_turn"), [("queue", True), ("allow", False)])
def test_overlapping_firings_wait_their_turn_unless_allowed(overlap, in_turn):
    arm(f"cron: 0 * * * *, overlap: {overlap}", "2027-01-04T00:00Z")
    tick("2027-01-04T01:00Z")
    tick("2027-01-04T02:00Z")
    first, second = (Lane.parse(process.lane) for process in Process.objects.all())
    assert (first, first.entry, bool(first.sequence)) == (second, "normal", in_turn)


def test_an_overlapping_firing_can_be_skipped():
    arm("cron: 0 * * * *, overlap: skip", "2027-01-04T00:00Z")
    tick("2027-01-04T01:00Z")
    tick("2027-01-04T02:00Z")
    Process.objects.update(state="succeeded", finished_at=at("2027-01-04T02:30Z"))
    tick("2027-01-04T03:00Z")
    assert fired() == ["01-04 01:00", "01-04 03:00"]
    assert "skipped 2027-01-04 02:00" in reported("overlapped")[0]


def test_a_broken_schedule_fails_alone_and_is_reported_once():
    broken = arm("cron: 0 * * * *", "2027-01-04T00:00Z", name="broken")
    arm("cron: 0 * * * *", "2027-01-04T00:00Z")
    ArmedTrigger.objects.filter(pk=broken.pk).update(definition={"timezone": "Europe/Atlantis"})
    tick("2027-01-04T01:00Z")
    assert schedules.next_due() > at("2027-01-04T01:00Z").timestamp()
    tick("2027-01-04T01:30Z")
    assert Process.objects.get().workflow.name == "nightly"
    assert ["not a time zone" in message for message in reported("misfired")] == [True]


def test_a_deploy_keeps_a_schedule_s_place_unless_its_times_change():
    armed = arm("cron: 0 6 * * *", "2020-01-04T00:00Z")
    text = "{name: nightly, triggers: [%s], transitions: [{name: a, delay: 2s}]}"
    deploy(text % "{event: go}, {cron: 0 6 * * *, missed: none}")
    assert ArmedTrigger.objects.get(pk=armed.pk).due_at == armed.due_at
    deploy(text % "{cron: 0 7 * * *}")
    moved = ArmedTrigger.objects.get()
    assert (moved.pk, moved.due_at.hour) == (armed.pk, 7)
    assert moved.due_at > Workflow.objects.get().current_version.deployed_at
    deploy(text % "")
    assert schedules.next_due() is None
