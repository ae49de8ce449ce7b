from datetime import timedelta

import pytest
from django.utils import timezone

import sluiceway
from sluiceway.dispatcher.housekeeping import JOBS
from sluiceway.processes import pruning
from sluiceway.processes.models import Action, Attempt, Event, LogChunk, Process, Signal
from sluiceway.queues.models import Leadership, QueueType
from sluiceway.workflows.deploying import import_file
from sluiceway.workflows.models import Workflow

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr(pruning, "BATCH", 2)
    monkeypatch.setattr(pruning, "PAUSE_ON_SQLITE", 0)


def finished(days_ago, state="succeeded", workflow="plain", parent=None, actions=1, dying=False):
    import_file(1, f"name: {workflow}\ntransitions: [{{name: nap, delay: 1s}}]")
    process, when = sluiceway.start(workflow), timezone.now() - timedelta(days=days_ago)
    Process.objects.filter(pk=process.pk).update(state=state, finished_at=when, parent=parent)
    Signal.objects.create(process=process, name="heard")
    Event.objects.create(process=process, what="cancel")
    common = {"client_id": 1, "version_id": process.version_id, "queue_type": QueueType.objects.get(client=1)}
    for index in range(actions):
        action = process.actions.create(
            **common, index=index, state="succeeded", finished_at=when, dying=dying
        )
        Attempt.objects.create(action=action, state="failed")
        LogChunk.objects.create(action=action, attempt=1, position=0, text="log")
    return process.pk


def remaining():
    return set(Process.objects.values_list("pk", flat=True))


def test_nothing_is_pruned_without_a_period(run):
    old = finished(1000)
    pruning.prune_what_is_due()

    assert "No period is set" in run("engine prune --no-input", 1).err
    assert remaining() == {old}


def test_old_processes_go_with_all_that_is_theirs_and_their_ids_are_not_used_again(run):
    for state in ("succeeded", "cancelled", "removed"):
        finished(40, state, actions=3)
    last_action = Action.objects.latest("pk").pk

    assert "deletes 3 processes" in run("engine prune --older-than 30d", typed="y\n").err
    assert [model.objects.count() for model in (Process, Action, Attempt, LogChunk, Signal)] == [0] * 5
    assert Leadership.objects.get().last_action_id == last_action
    assert Event.objects.latest("pk").message == "Pruned 3 processes."


def test_what_is_recent_unfinished_or_another_clients_stays(run):
    run("engine set --keep-finished 30d")
    staying = {finished(29), finished(40, "cancelled", dying=True), finished(40, workflow="audit")}
    staying |= {finished(40, state) for state in ("running", "failed", "interrupted")}
    Workflow.objects.filter(name="audit").update(keep_finished=timedelta(days=365))
    old = finished(31)
    run("client create Other")

    run("engine prune --no-input --client Other")
    assert remaining() == staying | {old}
    run("engine prune --no-input")
    assert remaining() == staying


def test_the_dispatchers_job_prunes_by_the_period_that_is_set(run):
    recent, _old = finished(29), finished(31)
    run("engine set --keep-finished 30d")

    for job, _pause in JOBS:
        job()
    assert remaining() == {recent}


def test_a_family_goes_only_as_a_whole(run):
    running_parent, parent_of_running, parent_of_ended = finished(40, "running"), finished(40), finished(40)
    staying = {running_parent, finished(40, parent=running_parent), parent_of_running}
    staying |= {child := finished(40, parent=parent_of_running), finished(40, "running", parent=child)}
    finished(40, parent=finished(40, parent=parent_of_ended))

    run("engine prune --older-than 30d --no-input")
    assert remaining() == staying


def test_pruning_that_is_cut_short_leaves_no_child_without_its_parent():
    parent = finished(40)
    for _ in range(3):
        finished(40, parent=parent)

    for _ in pruning.prune(pruning.cutoffs(Workflow.objects.all(), timezone.now(), timedelta(days=30))):
        assert parent in remaining() or not remaining()
    assert not remaining()
