from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command

from sluiceway.broker.messages import Result, Verdict
from sluiceway.dispatcher import health
from sluiceway.dispatcher.alerts import sending
from sluiceway.dispatcher.alerts.deadlines import watch_deadlines
from sluiceway.dispatcher.alerts.watching import watch
from sluiceway.operations import alerts, clients, processes, queue_types, queues, starting
from sluiceway.operations.access import Actor
from sluiceway.processes.models import Event, Overview
from sluiceway.queues.models import Alert, Host, Incident, Recipient, Worker
from sluiceway.testing import Rehearsal
from tests.monitoring.conftest import deploy

both_databases = pytest.mark.both_databases


@pytest.fixture
def rehearsal(system):
    host = Host.objects.create(name="host", pid=1)
    Worker.objects.bulk_create(Worker(host=host, queue_type_id=1, pid=pid) for pid in (2, 3))
    deploy()
    with Rehearsal() as rehearsal:
        yield rehearsal


@pytest.fixture
def inbox(system, mailoutbox):
    alerts.create(system, name="team", address="team@example.com")
    return mailoutbox


def fail_all(rehearsal, error="Out of paper."):
    while attempts := rehearsal.start():
        for attempt in attempts:
            rehearsal.finish(attempt, Result(Verdict.FAILED, error=error))


def fail(rehearsal, number=1, error="Out of paper."):
    started = [starting.start(Actor.system(), "flow") for _ in range(number)]
    fail_all(rehearsal, error)
    return started[0]


def look(rehearsal, after=61):
    rehearsal.advance(after, run=False)
    watch_deadlines()
    watch()


@both_databases
def test_a_process_is_reported_once_and_again_when_its_retry_fails(rehearsal, inbox, system):
    process = fail(rehearsal)
    look(rehearsal)
    rehearsal.restart()
    look(rehearsal)

    (message,) = inbox
    assert message.subject.endswith(": 1 process needs attention")
    assert message.body == f"flow {process.pk} needs attention. work: Out of paper.\n"

    processes.retry(system, process)
    fail_all(rehearsal)  # Before any look could see that it had cleared.
    look(rehearsal)
    look(rehearsal)
    assert len(inbox) == 2


def test_a_burst_is_gathered_into_one_message_a_minute(rehearsal, inbox):
    for number in (1, 15, 15):
        fail(rehearsal, number)
        look(rehearsal, after=10)
    assert len(inbox) == 1

    look(rehearsal)
    assert [message.subject.rpartition(": ")[2] for message in inbox[1:]] == ["30 processes need attention"]
    assert inbox[1].body.count("Out of paper.") == 20
    assert inbox[1].body.endswith("And 10 more.\n")


@both_databases
def test_a_long_wait_is_reported_each_time_that_it_passes_the_threshold(rehearsal, inbox, system):
    queue_types.edit(system, 1, wait_alert_after=timedelta(minutes=2))
    for reported in (1, 2):
        queues.stop(system, 1)
        starting.start(system, "flow")
        look(rehearsal)
        assert len(inbox) == reported - 1
        look(rehearsal)
        look(rehearsal)
        assert len(inbox) == reported
        queues.start(system, 1)
        rehearsal.finish(*rehearsal.start(), Result(Verdict.SUCCEEDED))
        look(rehearsal)

    assert (
        inbox[0].body
        == 'An action of queue type "Default" has waited 0:02:02 for a slot. The queue is stopped.\n'
    )


def test_missing_workers_are_reported_unless_they_are_back_at_once(rehearsal, inbox, system):
    queue_types.create(system, name="meant to be empty", workers=0)
    for pid in (None, 2, None):
        Worker.objects.update(pid=pid)
        look(rehearsal, after=20)
    assert inbox == []

    look(rehearsal)
    look(rehearsal)
    assert [message.body.partition(" no ")[0] for message in inbox] == ['Queue type "Default" has']


@both_databases
def test_a_process_that_is_forecast_to_be_late_is_reported_before_its_deadline(
    rehearsal, inbox, system, monkeypatch
):
    monkeypatch.setattr(health.bell, "dispatcher_pulse", lambda: {"name": "rehearsal"})
    deploy("slow", step={"estimate": "40m"}, deadline="1h")
    *_in_time, late = (starting.start(system, "slow") for _ in range(3))
    rehearsal.start()
    look(rehearsal)
    look(rehearsal)

    (message,) = inbox
    assert message.subject.endswith("1 process is late")
    assert message.body.startswith(f"slow {late.pk} is forecast to end at ")

    processes.cancel(system, late)
    look(rehearsal)
    assert not Incident.objects.exists()


def test_a_process_with_no_forecast_is_reported_once_its_deadline_has_passed(rehearsal, inbox, system):
    deploy("stuck", deadline="90s")
    queues.stop(system, 1)
    starting.start(system, "stuck")
    look(rehearsal)
    assert inbox == []

    look(rehearsal)
    assert "has missed its deadline" in inbox[0].body


@both_databases
def test_a_failed_delivery_shows_and_is_repeated_under_the_same_id(rehearsal, hook, system, admin):
    alerts.create(system, name="pager", address=hook.url)
    hook.status = 503
    process = fail(rehearsal, error="<!channel> Füße")
    look(rehearsal)
    look(rehearsal, after=10)
    fail(rehearsal)

    assert len(hook.bodies) == 1
    assert "1 recipient not reached" in admin.open(Overview).text
    assert "The webhook answered 503." in admin.open(Alert).text

    hook.status = 204
    look(rehearsal)
    look(rehearsal)
    refused, repeated, following = hook.bodies
    assert refused == repeated
    assert following["id"] != refused["id"]
    assert refused["counts"] == {"needs_attention": 1}
    assert refused["incidents"][0]["process"] == process.pk
    assert "&lt;!channel&gt; Füße" in refused["text"]
    assert "not reached" not in admin.open(Overview).text


def test_a_delivery_is_given_up_in_the_end_and_holds_up_no_other(rehearsal, hook, inbox, system, monkeypatch):
    monkeypatch.setattr(sending, "MOST_ATTEMPTS", 2)
    alerts.create(system, name="moved", address=hook.url)
    hook.status = 307
    fail(rehearsal)
    for _ in range(3):
        look(rehearsal)

    assert (len(hook.bodies), len(inbox)) == (2, 1)
    assert Alert.objects.get(recipient__name="moved").state == "failed"


def test_a_recipient_hears_only_of_its_own_client_and_its_chosen_kinds(rehearsal, system, mailoutbox):
    other = Actor.system(clients.create(system, "other"))
    alerts.create(other, name="theirs", address="theirs@example.com", no_worker=False)
    alerts.create(system, name="deaf", address="deaf@example.com", needs_attention=False)
    fail(rehearsal)
    look(rehearsal)
    assert mailoutbox == []

    alerts.edit(system, Recipient.objects.get(name="deaf"), needs_attention=True)
    look(rehearsal)
    assert [message.to for message in mailoutbox] == [["deaf@example.com"]]


def test_without_a_recipient_a_look_is_one_query(rehearsal, django_assert_num_queries):
    fail(rehearsal)
    with django_assert_num_queries(2):
        watch()
        watch_deadlines()


@pytest.mark.parametrize(
    "address",
    ["a@example.com, b@example.com", "file:///x", "http://", "http://a:b/", "http://a b/", "a@b.c\nBcc: x"],
)
def test_an_address_is_one_mailbox_or_one_url(system, address):
    with pytest.raises(ValidationError, match="neither one email address nor a URL"):
        alerts.create(system, name="team", address=address)


def test_a_webhook_needs_the_permission_to_reach_hosts(staff, hook):
    operator, trusted = staff(groups=["Operator"]), staff("write_system_transitions", groups=["Operator"])

    refused = operator.open(Recipient, "add").press("Save", name="pager", address=hook.url)
    assert "write_system_transitions" in refused.errors

    listed = trusted.open(Recipient, "add").press("Save", name="pager", address=hook.url)
    assert operator.open(Recipient).press("Send a test").status == 403
    assert hook.bodies == []
    assert 'Sent a message to "pager"' in listed.press("Send a test").messages
    assert [body["summary"] for body in hook.bodies] == ["A test of the alerts"]
    assert not Event.objects.filter(message__contains="hush").exists()


def test_a_site_that_only_keeps_its_mail_says_so(inbox, admin, settings):
    assert "not set up" not in admin.open(Overview).text
    settings.EMAIL_BACKEND = "django.core.mail.backends.console.EmailBackend"

    assert "Email is not set up" in admin.open(Overview).text
    assert "has not left this machine" in admin.open(Recipient).press("Send a test").messages


def test_the_command_adds_tests_and_lists(db, hook, capsys):
    call_command("alert", "add", "pager", hook.url, "--no-deadline")
    call_command("alert", "test", "pager")
    hook.status = 404
    with pytest.raises(CommandError, match="answered 404"):
        call_command("alert", "test", "pager")
    call_command("alert", "log", "--json")

    assert not Recipient.objects.get().deadline
    assert '"delivered"' in capsys.readouterr().out
    call_command("alert", "delete", "pager", "--no-input")
    assert not Alert.objects.exists()
