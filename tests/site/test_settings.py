import json
import logging
import os
import runpy
import shutil
import socket
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.mail import get_connection, send_mail
from django.core.management import call_command
from redis.connection import parse_url

from config import home, logs
from sluiceway.conf import Options
from tests.harness import sandbox


@pytest.fixture
def load(monkeypatch, tmp_path):
    """Read the site's settings afresh, under nothing but the given variables."""

    monkeypatch.delitem(sys.modules, "config.settings")

    def load(**variables):
        clean = sandbox.without_site_settings(os.environ)
        monkeypatch.setattr(os, "environ", clean | {"SLUICEWAY_HOME": str(tmp_path / "home")} | variables)
        return runpy.run_module("config.settings")

    return load


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_the_defaults_are_private(load, tmp_path):
    site = load()

    assert site["DEBUG"] is False
    assert site["ALLOWED_HOSTS"] == ["localhost", "127.0.0.1", "[::1]"]
    assert mode(tmp_path / "home") == 0o700
    assert {path.name: mode(path) for path in (tmp_path / "home").iterdir()} == {
        "secret-key": 0o600,
        "sluiceway.sqlite3": 0o600,
    }


def test_each_data_folder_keeps_a_key_of_its_own(load, tmp_path):
    key = load()["SECRET_KEY"]

    assert len(key) >= 50
    assert load()["SECRET_KEY"] == key
    assert load(SLUICEWAY_HOME=str(tmp_path / "other"))["SECRET_KEY"] != key
    assert load(SECRET_KEY="$given")["SECRET_KEY"] == "$given"


def test_simultaneous_first_starts_agree_on_the_key(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(home.secret_key, [tmp_path] * 8))) == 1


def test_an_empty_folder_is_made_private_and_a_shared_one_is_left_as_it_is(tmp_path):
    for name in ("empty", "shared"):
        (tmp_path / name).mkdir()
        (tmp_path / name).chmod(0o755)
    (tmp_path / "shared" / "notes.txt").touch()

    assert mode(home.data_folder(str(tmp_path / "empty"))) == 0o700
    assert mode(home.data_folder(str(tmp_path / "shared"))) == 0o755


def test_a_data_folder_may_have_any_name(load, tmp_path_factory):
    folder = tmp_path_factory.mktemp("a") / "Zoë+ 5%41?#"
    site = load(SLUICEWAY_HOME=str(folder))

    assert site["DATABASES"]["default"]["NAME"] == str(folder / "sluiceway.sqlite3")
    assert parse_url(site["SLUICEWAY_REDIS_URL"])["path"] == str(site["SLUICEWAY_REDIS_SOCKET"])


def test_a_long_data_folder_still_gets_a_private_socket(tmp_path):
    folder = home.data_folder(str(tmp_path / ("long" * 40)))
    path = home.redis_socket(folder)
    try:
        with socket.socket(socket.AF_UNIX) as server:
            server.bind(str(path))
        assert mode(path.parent) == 0o700
        assert home.redis_socket(folder) == path

        path.parent.chmod(0o777)
        with pytest.raises(ImproperlyConfigured, match="not private"):
            home.redis_socket(folder)
    finally:
        shutil.rmtree(path.parent)


def test_every_option_of_the_engine_has_a_variable_and_is_documented(load):
    site = load(SLUICEWAY_MODULES="a.b, c,", SLUICEWAY_LOOK_AHEAD="0", SLUICEWAY_DRAIN_TIMEOUT="1.5")
    manual = (sandbox.CHECKOUT / "docs" / "settings.md").read_text()

    assert site["SLUICEWAY_MODULES"] == ("a.b", "c")
    assert (site["SLUICEWAY_LOOK_AHEAD"], site["SLUICEWAY_DRAIN_TIMEOUT"]) == (0, 1.5)
    assert [
        option.name for option in fields(Options) if f"SLUICEWAY_{option.name.upper()}" not in manual
    ] == []


def test_an_outside_redis_means_no_private_one(load):
    site = load(REDIS_URL="unix:///run/redis.sock")

    assert (site["SLUICEWAY_REDIS_URL"], site["SLUICEWAY_REDIS_SOCKET"]) == ("unix:///run/redis.sock", None)


def test_postgresql_gets_timeouts_that_its_url_may_override(load):
    url = "postgres://app:p%40ss@%2Frun%2Fpostgresql/flows?connect_timeout=9"
    database = load(DATABASE_URL=url)["DATABASES"]["default"]

    assert (database["HOST"], database["PASSWORD"]) == ("/run/postgresql", "p@ss")
    assert database["OPTIONS"]["connect_timeout"] == 9
    assert database["OPTIONS"]["tcp_user_timeout"] > 0


def test_a_missing_postgresql_driver_is_named(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)

    with pytest.raises(ImproperlyConfigured, match=r'pip install "psycopg\[binary\]"'):
        load(DATABASE_URL="postgres:///flows")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://app:hunter2@localhost/flows"),
        ("DATABASE_URL", "postgres://app:hunter2@localhost:port/flows"),
        ("DATABASE_URL", "sqlite://:memory:"),
        ("EMAIL_URL", "pigeon://app:hunter2@localhost"),
        ("REDIS_URL", "hunter2@localhost:6379"),
        ("SLUICEWAY_DRAIN_TIMEOUT", "nan"),
        ("SLUICEWAY_HOME", "/dev/null/home"),
        ("SLUICEWAY_LOG_FORMAT", "xml"),
        ("SLUICEWAY_LOOK_AHEAD", "-1"),
        ("SLUICEWAY_PRODUCTION", "ture"),
        ("TIME_ZONE", "Berlin"),
    ],
)
def test_a_bad_value_is_refused_by_its_name_and_shows_no_password(load, name, value):
    with pytest.raises(ImproperlyConfigured, match=name) as refusal:
        load(**{name: value})

    assert "hunter2" not in str(refusal.value)


def test_the_production_switch_passes_djangos_deployment_checks(tmp_path):
    variables = {"SLUICEWAY_HOME": str(tmp_path), "SLUICEWAY_PRODUCTION": "1"}
    result = subprocess.run(
        [sys.executable, sandbox.CHECKOUT / "manage.py", "check", "--deploy", "--settings=config.settings"],
        env=sandbox.without_site_settings(os.environ) | variables,
        capture_output=True,
        text=True,
    )

    assert result.stdout + result.stderr == "System check identified no issues (0 silenced).\n"


def test_the_admins_pages_pass_their_checks():
    call_command("check", tags=["admin"], fail_level="WARNING")


def test_without_a_mail_server_mail_is_kept_and_the_log_says_so(load, settings, caplog):
    site = load()
    settings.EMAIL_FILE_PATH = site["EMAIL_FILE_PATH"]

    send_mail(
        "Shipped", "On its way.", None, ["to@example.com"], connection=get_connection(site["EMAIL_BACKEND"])
    )

    (kept,) = site["EMAIL_FILE_PATH"].iterdir()
    assert "Subject: Shipped" in kept.read_text()
    assert "to@example.com is kept" in caplog.text


def test_both_formats_of_the_log_carry_the_ids():
    record = logging.makeLogRecord({"msg": "Took %s", "args": ("é",), "process_id": 7, "action_id": 9})

    assert logs.Plain().format(record).endswith("Took é process_id=7 action_id=9")
    assert json.loads(logs.Json().format(record)).items() >= {"message": "Took é", "action_id": 9}.items()
