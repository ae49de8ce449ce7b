"""The `rehearsal` fixture, used as the author of a workflow would."""

from datetime import UTC, datetime, timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

import sluiceway
from sluiceway.processes.models import Process
from sluiceway.queues.models import QueueType

FETCH = """
name: fetch
transitions:
  - {name: get, for_each: [1, 2], http: {url: "https://example.invalid/{{ item }}"}, retries: 1, queue: web}
  - {name: pause, after: [get], delay: 1d}
"""


@pytest.fixture(autouse=True)
def _no_redis(settings):
    settings.SLUICEWAY_REDIS_URL = ""


def test_a_function_stands_in_for_a_step_and_sees_what_it_was_given(rehearsal):
    rehearsal.deploy_text(FETCH)
    rehearsal.replace("get", lambda request: request["url"][-1])
    began = rehearsal.now

    process = rehearsal.run_to_end(sluiceway.start("fetch"))

    assert (process.state, sluiceway.outputs(process)["get"]) == ("succeeded", ["1", "2"])
    assert [request["method"] for request in rehearsal.calls("get")] == ["GET", "GET"]
    assert (rehearsal.now - began).days == 1


@pytest.mark.parametrize(("error", "attempts"), [(OSError("Down."), 4), (sluiceway.Fail("Down."), 2)])
def test_an_exception_in_a_steps_place_is_retried_as_a_tasks_would_be(rehearsal, error, attempts):
    rehearsal.deploy_text(FETCH)
    rehearsal.replace("get", error)

    process = rehearsal.run_to_end(sluiceway.start("fetch"))
    assert (process.state, len(rehearsal.calls("get"))) == ("failed", attempts)
    assert ["Down." in message for message in rehearsal.errors(process)["get"]] == [True, True]

    rehearsal.replace("get", {"status": 200})
    sluiceway.retry(process)
    assert rehearsal.run_to_end(process).state == "succeeded"


def test_a_failed_assertion_in_a_stand_in_fails_the_test(rehearsal):
    def get(request):
        assert request["method"] == "POST"

    rehearsal.deploy_text(FETCH)
    rehearsal.replace("get", get)

    with pytest.raises(AssertionError, match="POST"):
        rehearsal.run_to_end(sluiceway.start("fetch"))


def test_a_replacement_that_would_have_no_effect_is_refused(rehearsal):
    rehearsal.deploy_text(FETCH)
    with pytest.raises(LookupError, match='Did you mean "get"'):
        rehearsal.replace("gett")
    with pytest.raises(ValueError, match="no worker runs"):
        rehearsal.replace("pause")

    rehearsal.deploy_text(FETCH.replace("fetch", "other"))
    with pytest.raises(LookupError, match="Several workflows"):
        rehearsal.replace("get")
    rehearsal.replace("get", 7, workflow="other")
    assert sluiceway.outputs(rehearsal.run_to_end(sluiceway.start("other")))["get"] == [7, 7]


def test_deploying_makes_the_missing_queue_types_whatever_the_budget(rehearsal):
    rehearsal.queue_type("q0", workers=3, rate_limit="1/1h")
    steps = ", ".join(f"{{name: s{n}, command: ['true'], queue: q{n}}}" for n in range(20))

    rehearsal.deploy_text(f"{{name: wide, transitions: [{steps}]}}")

    workers = dict(QueueType.objects.values_list("name", "workers"))
    assert workers == {"Default": 2, "q0": 3} | {f"q{n}": 1 for n in range(1, 20)}
    with pytest.raises(ValidationError, match='Did you mean "retries"'):
        rehearsal.deploy_text(FETCH.replace("retries", "retires"))


@pytest.mark.rehearsal(at="2027-03-05T23:00Z")
def test_the_clock_starts_where_the_test_says_and_fires_schedules(rehearsal):
    assert timezone.now() == datetime(2027, 3, 5, 23, tzinfo=UTC)
    rehearsal.deploy_text("{name: d, triggers: [{cron: 0 6 * * 1-5}], transitions: [{name: a, delay: 1s}]}")

    rehearsal.advance(timedelta(days=4))

    assert [process.scheduled_for.day for process in Process.objects.order_by("pk")] == [8, 9]


def test_commands_run_for_real_with_secrets_after_a_decision(rehearsal):
    rehearsal.secret("pin", "12345")
    rehearsal.deploy_text("""
        name: door
        transitions:
          - {name: ask, approval: {message: "Open?", group: Porters}}
          - {name: open, after: [ask], script: "echo ${#PIN}", env: {PIN: "{{ secrets.pin }}"}, output: json}
    """)
    yes, no = sluiceway.start_many("door", [{}, {}])

    rehearsal.approve(yes)
    rehearsal.reject(no)

    assert sluiceway.outputs(rehearsal.run_to_end(yes))["open"] == 5
    assert rehearsal.run_to_end(no).state == "failed"
    with pytest.raises(AssertionError, match="waits for no approval"):
        rehearsal.approve(yes)
