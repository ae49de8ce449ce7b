"""Triggers that something outside sets off: events, saved models and files."""

import json
import os
from contextlib import suppress

import django
import pytest
from django.contrib.auth.models import Group, User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import F
from knox.models import AuthToken

import sluiceway
from sluiceway.dispatcher.files import QUIET, Watcher
from sluiceway.operations import events, model_saves
from sluiceway.operations.access import Actor
from sluiceway.processes.models import Event, Process
from sluiceway.processes.starting import Lane
from sluiceway.queues.models import Client
from sluiceway.workflows.models import ArmedTrigger
from tests.workflows.conftest import deploy

pytestmark = [pytest.mark.usefixtures("db"), pytest.mark.both_databases]


def listen(name="listener", input=None, **trigger):
    steps = [{"name": "a", "delay": 1}]
    deploy(json.dumps({"name": name, "input": input, "triggers": [trigger], "transitions": steps}))


def inputs():
    return [process.input for process in Process.objects.order_by("pk")]


def test_an_event_starts_each_workflow_that_listens_for_it():
    listen("ship", event="paid")
    listen("review", event="paid", when="{{ input.total > 100 }}")
    listen("refund", event="returned")
    assert len(sluiceway.event("paid", {"total": 5})) == 1
    assert len(sluiceway.event("paid", {"total": 500})) == 2
    assert sluiceway.event("unheard") == []
    assert [process.workflow.name for process in Process.objects.order_by("pk")] == ["ship", "ship", "review"]


def test_an_event_whose_id_was_seen_is_ignored():
    listen(event="paid")
    assert events.publish(Actor.system(), "paid", {"n": 1}, id="e1").new
    assert events.publish(Actor.system(), "paid", {"n": 2}, id="e1") == ([], False)
    assert inputs() == [{"n": 1}]


def test_an_event_can_be_posted(client):
    listen(event="paid")
    _, token = AuthToken.objects.create(User.objects.create_superuser("shop"))
    event = {"name": "paid", "data": {"n": 1}, "id": "e1"}
    first, again = (
        client.post("/api/events/", event, "application/json", headers={"Authorization": f"Token {token}"})
        for _ in range(2)
    )
    assert (first.status_code, first.json()) == (
        202,
        {"processes": [Process.objects.get().pk], "repeat": False},
    )
    assert (again.status_code, again.json()) == (200, {"processes": [], "repeat": True})


def test_an_event_that_is_rolled_back_never_happened():
    listen(event="paid")
    with suppress(ZeroDivisionError), transaction.atomic():
        sluiceway.event("paid", {"n": 1}, id="e1")
        raise ZeroDivisionError
    sluiceway.event("paid", {"n": 2}, id="e1")
    assert inputs() == [{"n": 2}]


def test_an_event_is_refused_only_if_no_listener_can_take_its_data():
    listen("strict", {"required": ["order"]}, event="paid")
    with pytest.raises(ValidationError, match=r"strict.*'order.' is a required"):
        sluiceway.event("paid", id="e1")
    listen("lenient", event="paid")
    assert len(sluiceway.event("paid", id="e1")) == 1
    assert Event.objects.get(what="misfired").workflow.name == "strict"


def test_an_event_takes_a_permission_and_stays_in_its_client():
    listen(event="paid")
    assert sluiceway.event("paid", client=Client.objects.create(number=2, name="Other")) == []
    with pytest.raises(PermissionDenied):
        events.publish(Actor.for_user(User.objects.create(username="staff", is_superuser=False)), "paid")


def test_processes_in_sequence_share_a_lane_that_skips_the_process_limit():
    listen(event="paid", in_sequence=True)
    sluiceway.event("paid")
    sluiceway.event("paid")
    (lane,) = {Lane.parse(process.lane) for process in Process.objects.all()}
    assert lane.entry == "sequence"
    assert lane.sequence


def test_a_saved_model_starts_a_process_with_its_fields_but_no_password():
    listen(model="auth.user")
    user = User.objects.create_user("zoë", password="hunter2")
    (given,) = inputs()
    assert (given["model"], given["pk"], given["created"]) == ("auth.User", user.pk, True)
    assert given["fields"]["username"] == "zoë"
    assert user.password not in json.dumps(given)


@pytest.mark.parametrize(
    ("when", "expected"),
    [("created", [True]), ("updated", [False]), ("{{ input.fields.name == 'after' }}", [False])],
)
def test_when_chooses_among_the_saves(when, expected):
    listen(model="auth.Group", when=when)
    group = Group.objects.create(name="before")
    group.name = "after"
    group.save()
    assert [given["created"] for given in inputs()] == expected


def test_a_field_that_the_database_computes_is_never_passed_on_as_an_expression():
    user = User.objects.create(username="a")
    listen(model="auth.User")
    user.first_name = F("username")
    user.save()
    # From version 6 on, Django reads the computed value back as it saves.
    assert inputs()[0]["fields"].get("first_name") == ("a" if django.VERSION >= (6,) else None)


def test_a_save_that_is_rolled_back_starts_nothing():
    listen(model="auth.Group")
    with suppress(ZeroDivisionError), transaction.atomic():
        Group.objects.create(name="never")
        raise ZeroDivisionError
    assert inputs() == []


def test_a_faulty_trigger_does_not_stop_the_save_and_is_reported_once():
    listen(model="auth.Group", when="{{ input.fields.nmae }}")
    Group.objects.create(name="a")
    Group.objects.create(name="b")
    assert 'Did you mean "name"?' in ArmedTrigger.objects.get().error
    assert (Event.objects.filter(what="misfired").count(), inputs()) == (1, [])


def test_saving_a_model_without_a_trigger_adds_no_query(django_assert_num_queries):
    listen(model="auth.User")
    with django_assert_num_queries(1):
        Group.objects.create(name="unwatched")


def test_a_deploy_in_another_process_is_noticed(monkeypatch):
    listen(model="auth.User")
    Group.objects.create(name="before")
    ArmedTrigger.objects.update(subject="auth.group")
    monkeypatch.setattr(model_saves, "FRESH_FOR", 0)
    Group.objects.create(name="after")
    assert [given["fields"]["name"] for given in inputs()] == ["after"]


def test_a_file_fires_once_when_it_has_stopped_changing(tmp_path):
    listen(file=f"{tmp_path}/**/*.csv")
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "notes.txt").touch()
    upload, watcher = tmp_path / "folder.csv" / "März 2027.csv", Watcher()
    for step in range(3):
        upload.write_text("row\n" * step)
        watcher.scan(step * QUIET)
    assert inputs() == []
    for step in range(3, 6):
        watcher.scan(step * QUIET)
    assert [(given["path"], given["name"], given["size"]) for given in inputs()] == [
        (str(upload), upload.name, 8)
    ]


def test_files_fire_oldest_first_and_once_across_dispatchers_and_deploys(tmp_path):
    listen(file=f"{tmp_path}/*.csv")
    for age, name in enumerate("abc"):
        (tmp_path / f"{name}.csv").touch()
        os.utime(tmp_path / f"{name}.csv", (0, 1000 - age))
    watchers = Watcher(), Watcher()
    for step in range(4):
        for watcher in watchers:
            watcher.scan(step * QUIET)
        if step == 1:
            listen(file=f"{tmp_path}/*")
    assert [given["name"] for given in inputs()] == ["c.csv", "b.csv", "a.csv"]


def test_a_new_file_under_an_old_name_fires_again(tmp_path):
    listen(file=f"{tmp_path}/export.csv")
    watcher = Watcher()
    for step, text in ((0, "monday"), (2, "tuesday")):
        (tmp_path / "export.csv").write_text(text)
        watcher.scan(step * QUIET)
        watcher.scan((step + 1) * QUIET)
    assert [given["size"] for given in inputs()] == [6, 7]


def test_a_file_whose_name_is_not_text_fails_alone(tmp_path):
    listen(file=f"{tmp_path}/*")
    (tmp_path / os.fsdecode(b"caf\xe9")).touch()
    (tmp_path / "plain").touch()
    watcher = Watcher()
    watcher.scan(0)
    watcher.scan(QUIET)
    assert [given["name"] for given in inputs()] == ["plain"]
    assert "caf" in Event.objects.get(what="misfired").message
