"""Pruning what belongs to no process."""

from datetime import timedelta

import pytest
from django.utils import timezone

import sluiceway
from sluiceway.dispatcher.files import QUIET, REVISIT, Watcher
from sluiceway.processes import pruning
from sluiceway.processes.models import Event, Order, Process
from sluiceway.queues.models import Client, Engine
from sluiceway.workflows.deploying import import_file
from sluiceway.workflows.models import SeenEvent, SeenFile

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]


def days_ago(days):
    return timezone.now() - timedelta(days=days)


def prune(keep_days):
    Engine.objects.update(keep_finished=keep_days and timedelta(days=keep_days))
    pruning.prune_records()


def deploy(trigger):
    import_file(Client.FIRST, f"name: one\ntriggers: [{trigger}]\ntransitions: [{{name: nap, delay: 1s}}]")


@pytest.mark.parametrize(("keep_days", "left"), [(None, [50, 100, 400]), (1, [50]), (365, [50, 100])])
def test_records_go_after_the_engines_period_but_never_within_ninety_days(keep_days, left):
    for age in (50, 100, 400):
        order = Order.objects.create(verb="cancel", state="done", outcome=age, finished_at=days_ago(age))
        Event.objects.create(what="cancel", message=age, at=days_ago(age), order=order)
        SeenEvent.objects.create(client_id=Client.FIRST, name="e", sender_id=age, seen_at=days_ago(age))
    prune(keep_days)

    for model, field in ((Order, "outcome"), (Event, "message"), (SeenEvent, "sender_id")):
        assert sorted(map(int, model.objects.values_list(field, flat=True))) == left


def test_a_pending_order_and_the_history_of_a_process_that_is_kept_stay():
    deploy("{event: go}")
    Order.objects.create(verb="cancel", ordered_at=days_ago(400))
    order = Order.objects.create(verb="stop_process", state="done", finished_at=days_ago(400))
    event = Event.objects.create(process=sluiceway.start("one"), at=days_ago(400), order=order)
    prune(1)

    assert Order.objects.count() == 2
    assert Event.objects.get(pk=event.pk).order == order


def test_a_file_is_remembered_for_as_long_as_it_is_there(tmp_path):
    deploy(f"{{file: '{tmp_path}/*'}}")
    watcher = Watcher()

    def scan(day):
        watcher.scan(day * REVISIT)
        watcher.scan(day * REVISIT + QUIET)

    for name in ("stays", "goes"):
        (tmp_path / name).touch()
    scan(0)
    (tmp_path / "goes").unlink()
    SeenFile.objects.update(seen_at=days_ago(100))
    scan(100)
    prune(1)
    scan(101)

    assert [row.path for row in SeenFile.objects.all()] == [str(tmp_path / "stays")]
    assert Process.objects.count() == 2
