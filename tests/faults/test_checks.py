"""System checks for a host project's unsafe settings."""

import subprocess
import sys
from unittest.mock import patch

import pytest
from django.core.checks import run_checks
from django.core.management import call_command
from django.core.management.base import SystemCheckError
from django.db import connection, connections
from django.test import modify_settings, override_settings

pytestmark = pytest.mark.django_db


def found(deploy=False):
    messages = run_checks(tags=["sluiceway"], include_deployment_checks=deploy)
    assert all(message.hint for message in messages)
    return sorted(message.id.removeprefix("sluiceway.") for message in messages)


class Elsewhere:
    def db_for_read(self, model, **hints):
        return "replica"


def test_the_standalone_settings_pass_also_while_redis_is_away(redis_server):
    assert found(deploy=True) == []
    redis_server.stop()
    assert found(deploy=True) == []


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("USE_TZ", False, "E002"),
        ("DATABASE_ROUTERS", [Elsewhere()], "E006"),
        ("SLUICEWAY_HOST_LEASE", 0, "E007"),
        ("SLUICEWAY_DRAIN_TIMEOUT", "60", "E007"),
        ("SLUICEWAY_LOOK_AHEAD", 1.5, "E007"),
        ("SLUICEWAY_MODULES", "shop.tasks", "E007"),
        ("SLUICEWAY_REDIS_URL", "localhost:6379", "E007"),
        ("SLUICEWAY_REDIS_ULR", "redis://", "W001"),
    ],
)
def test_an_unsafe_setting_is_named(name, value, expected):
    with override_settings(**{name: value}):
        assert found() == [expected]


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("OPTIONS", {}, "E004"),
        ("AUTOCOMMIT", False, "E005"),
        ("TIME_ZONE", "Europe/Berlin", "E005"),
        ("NAME", ":memory:", "E008"),
    ],
)
def test_an_unsafe_database_entry_is_named(name, value, expected):
    connection.ensure_connection()
    with patch.dict(connection.settings_dict, {name: value}):
        assert found(deploy=True) == [expected]


def test_a_projects_own_tests_may_run_in_memory():
    with patch.dict(connection.settings_dict, NAME=":memory:"):
        assert found() == []


def test_an_unsupported_database_is_named():
    with patch.object(connections["default"], "vendor", "mysql"):
        assert found(deploy=True) == ["E003"]


def test_sqlite_without_wal_or_full_syncs_is_named(transactional_db, tmp_path):
    options = {"transaction_mode": "IMMEDIATE", "init_command": "PRAGMA synchronous=NORMAL"}
    connection.close()
    with patch.dict(connection.settings_dict, NAME=str(tmp_path / "plain.sqlite3"), OPTIONS=options):
        seen = found(deploy=True)
        connection.close()
    assert seen == ["W002", "W003"]


@pytest.mark.postgres_only
def test_postgresql_without_synchronous_commits_is_named(transactional_db):
    assert found(deploy=True) == ["W004"]  # The tests' server has fsync off.
    connection.cursor().execute("SET synchronous_commit = off")
    seen = found(deploy=True)
    connection.close()
    assert seen == ["W004", "W004"]


@pytest.mark.parametrize("command", ["dispatcher", "workers"])
def test_nothing_starts_on_a_redis_that_evicts_keys(redis_server, command):
    redis_server.client.config_set("maxmemory", "1gb", "maxmemory-policy", "volatile-lru")
    try:
        assert found(deploy=True) == []
        redis_server.client.config_set("maxmemory-policy", "allkeys-lru")
        with pytest.raises(SystemCheckError, match=r"sluiceway\.E009"):
            call_command(command)
    finally:
        redis_server.restart()


def test_an_app_that_the_pages_need_is_named():
    with modify_settings(INSTALLED_APPS={"remove": "django_htmx"}):
        assert found() == ["E001"]


def test_apps_whose_models_are_needed_are_named_before_anything_imports_them():
    project = (
        "import django; from django.conf import settings; "
        "settings.configure(INSTALLED_APPS=['django.contrib.admin', 'django.contrib.auth', "
        "'django.contrib.contenttypes', 'sluiceway', 'sluiceway.queues']); django.setup()"
    )
    error = subprocess.run([sys.executable, "-c", project], capture_output=True, text=True).stderr
    assert 'Add "sluiceway.workflows", "sluiceway.processes", "knox" to INSTALLED_APPS' in error
