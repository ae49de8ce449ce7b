"""Backing up a running installation, and restoring it in another place."""

import json
import os
import stat

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

import sluiceway
from sluiceway import sql
from sluiceway.management.backups import databases
from sluiceway.operations import secrets
from sluiceway.processes.models import Action, Process
from sluiceway.queues.models import Leadership, QueueType
from tests.faults.scene import await_action, outcome
from tests.harness import wait_until


@pytest.mark.both_databases
def test_a_restored_backup_goes_on_from_its_moment_once_its_queues_are_started(scene, book, cluster):
    scene.resize(1)
    cluster.start()
    secrets.put(scene.actor, "token", "sesame")
    done = scene.start("done")
    assert outcome(done) == "succeeded"
    running, _ = scene.hold("running")
    await_action(waiting := scene.start("waiting"), "waiting")
    backup = scene.folder / "backups" / "monday"
    call_command("backup", "create", backup, verbosity=0)
    assert stat.S_IMODE(backup.stat().st_mode) == 0o700

    scene.release()
    assert outcome(scene.start("forgotten")) == "succeeded"
    last_id = Action.objects.latest("pk").pk
    with pytest.raises(CommandError, match="in use"):
        call_command("backup", "restore", backup, no_input=True)
    cluster.kill_everything()
    if not sql.is_sqlite():
        wait_until(lambda: not databases.present().is_in_use())
    call_command("backup", "restore", backup, no_input=True, verbosity=0)

    # Redis still holds what it knew of the later state.
    cluster.start()
    assert (outcome(done), outcome(running)) == ("succeeded", "interrupted")
    assert Process.objects.count() == 3
    assert waiting.actions.get().state == "waiting"
    sluiceway.start_queue("Default")
    assert outcome(waiting) == "succeeded"
    compare = {"name": "step", "script": 'test "$T" = sesame', "env": {"T": "{{ secrets.token }}"}}
    scene.deploy("secret", compare)
    assert outcome(new := sluiceway.start("secret")) == "succeeded"
    assert new.actions.get().pk > last_id
    assert book.started == ["done", "running", "waiting", "forgotten", "waiting"]


@pytest.mark.both_databases
def test_a_damaged_or_missing_backup_changes_nothing(scene):
    backup = scene.folder / "backup"
    with pytest.raises(CommandError, match="is not a backup"):
        call_command("backup", "restore", backup, no_input=True)
    call_command("backup", "create", backup, verbosity=0)
    with pytest.raises(CommandError, match="exists already"):
        call_command("backup", "create", backup)
    scene.queue("newer")
    (file,) = backup.glob("database.*")
    os.truncate(file, file.stat().st_size // 2)

    with pytest.raises(CommandError, match="Nothing was changed"):
        call_command("backup", "restore", backup, no_input=True)
    assert QueueType.objects.filter(name="newer", stopped=False).exists()


def test_a_backup_under_another_key_is_restored_with_a_warning(scene, settings):
    settings.SECRET_KEY = "the first key"
    call_command("backup", "create", scene.folder / "backup", verbosity=0)
    assert not (scene.folder / "backup" / "secret-key").exists()
    settings.SECRET_KEY = "the second key"

    with pytest.raises(CommandError, match="SECRET_KEY_FALLBACKS"):
        call_command("backup", "restore", scene.folder / "backup", no_input=True, verbosity=0)
    assert QueueType.objects.get().stopped


def test_a_backup_brings_its_key_to_a_new_data_folder_whose_database_is_corrupt(scene, standalone, settings):
    call_command("backup", "create", scene.folder / "backup", verbosity=0)
    standalone.home.mkdir()
    (standalone.home / "sluiceway.sqlite3").write_text("not a database" * 100)

    standalone.run("backup", "restore", scene.folder / "backup", "--no-input")
    assert (standalone.home / "secret-key").read_text().strip() == settings.SECRET_KEY
    assert (standalone.home / "sluiceway.sqlite3.before-restore").read_text().startswith("not a database")
    assert stat.S_IMODE((standalone.home / "sluiceway.sqlite3").stat().st_mode) == 0o600


@pytest.mark.postgres_only
def test_a_backup_is_restored_into_an_empty_postgresql_database(scene, standalone):
    scene.queue("kept")
    call_command("backup", "create", scene.folder / "backup", verbosity=0)
    with connection.cursor() as cursor:
        cursor.execute("CREATE DATABASE elsewhere")
    url = f"{os.environ['DATABASE_URL'].rpartition('/')[0]}/elsewhere"

    standalone.run("backup", "restore", scene.folder / "backup", "--no-input", DATABASE_URL=url)
    queue = json.loads(standalone.run("queue", "show", "kept", "--json", DATABASE_URL=url).stdout)
    assert queue["status"] == "stop"


def test_a_database_that_other_tools_restored_can_be_adopted(scene):
    call_command("backup", "adopt", no_input=True, verbosity=0)
    assert QueueType.objects.get().stopped
    assert Leadership.objects.get().last_action_id >= 10**9
