import subprocess
import sys

import psutil
import pytest

from sluiceway.broker.messages import Verdict
from sluiceway.queues.models import Engine
from tests.harness import wait_until


def test_arguments_reach_a_command_as_they_are(command, tmp_path):
    words = [f"; touch {tmp_path}/x", "$HOME", "*", "é ü", ""]
    assert command("printf", "%s\\n", *words, output="lines").output == words
    assert not list(tmp_path.iterdir())


def test_without_output_stdout_is_only_logged(script, django_assert_max_num_queries):
    with django_assert_max_num_queries(1):
        attempt = script("echo one; echo two >&2; echo three")
    assert attempt.output is None
    assert attempt.result.log == "one\ntwo\nthree\n"


def test_stdin_is_empty(command):
    assert command("cat", output="text").output == ""


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("echo first; echo 'bad file' >&2; exit 3", "The script exited with code 3: bad file"),
        ("kill -9 $$", "The script was killed by SIGKILL."),
        ("#!/no/such/shell\n", '"/no/such/shell" could not be started: No such file or directory.'),
    ],
)
def test_a_failure_says_how_the_program_ended(script, text, error):
    attempt = script(text)
    assert (attempt.verdict, attempt.error, attempt.traceback) == (Verdict.ERRORED, error, "")


def test_a_script_runs_by_its_first_line_with_its_text_untouched(script):
    text = f"#!{sys.executable} -I\nimport os, sys\nprint('{{{{ é }}}}', sys.argv[1:], os.environ['WHO'])"
    assert script(text, "a b", env={"WHO": "Zoë"}, output="text").output == "{{ é }} ['a b'] Zoë"


@pytest.mark.parametrize(
    ("output", "printed", "expected"),
    [
        ("text", b"a\n\n", "a\n"),
        ("text", b"\xef\xbb\xbfcaf\xc3\xa9\r\n", "café"),
        ("text", b"caf\xe9", "caf\\xe9"),
        ("lines", b"", []),
        ("lines", b"a\r\n\nb\x0cc\n", ["a", "", "b\fc"]),
        ("json", b'\xef\xbb\xbf{"b": 1, "a": [null]}\r\n', {"b": 1, "a": [None]}),
        ("xml", b'<?xml version="1.0" encoding="ISO-8859-1"?>\n<a n="caf\xe9"/>\n', '<a n="café"/>'),
    ],
)
def test_stdout_is_read_in_the_format_asked_for(command, tmp_path, output, printed, expected):
    (tmp_path / "printed").write_bytes(printed)
    assert command("cat", str(tmp_path / "printed"), output=output).output == expected


@pytest.mark.parametrize(
    ("output", "printed", "reason"),
    [
        ("json", "{oops", "not JSON"),
        ("json", "", "nothing was printed"),
        ("json", "NaN", "not JSON"),
        ("json", "[" * 20_000, "not JSON"),
        ("xml", "<a><b></a>", "not XML"),
        ("text", "a\\0b", "NUL"),
    ],
    ids=lambda value: value[:20],
)
def test_stdout_in_another_format_fails_for_good(command, output, printed, reason):
    attempt = command("printf", printed, output=output)
    assert attempt.verdict == Verdict.FAILED
    assert reason in attempt.error


def test_xml_cannot_pull_in_a_file(command, tmp_path):
    (tmp_path / "private").write_text("confidential")
    document = f'<!DOCTYPE a [<!ENTITY e SYSTEM "file://{tmp_path}/private">]><a>&e;</a>'
    attempt = command("echo", document, output="xml")
    assert attempt.verdict == Verdict.FAILED
    assert "confidential" not in repr(attempt.result)


def test_an_endless_output_is_stopped_at_the_limit(transactional_db, command):
    attempt = command("yes", output="text")
    assert attempt.verdict == Verdict.FAILED
    assert "more than 10 MB" in attempt.error


def test_a_program_knows_its_attempt(script):
    text = "echo $SLUICEWAY_IDEMPOTENCY_KEY $SLUICEWAY_ATTEMPT $SLUICEWAY_PROCESS_ID $SLUICEWAY_ACTION_ID"
    attempt = script(text, output="text", action_id=12, attempt=3)
    assert attempt.output == f"{Engine.get().installation}-12 3 7 12"


@pytest.mark.both_databases
def test_the_sites_credentials_are_not_inherited_under_any_name(command, settings, monkeypatch):
    settings.SECRET_KEY = "the-present-site-key"
    settings.SECRET_KEY_FALLBACKS = ["the-former-site-key"]
    settings.SLUICEWAY_REDIS_URL = "redis://:c%40che-password@cache.invalid:6380/2"
    private = {
        "SECRET_KEY": "anything",
        "PGPASSWORD": "anything",
        "SLUICEWAY_HOME": str(settings.SLUICEWAY_HOME),
        "SHOP_SIGNING": "the-present-site-key",
        "SHOP_OLD_KEYS": "other,the-former-site-key",
        "SHOP_DSN": "postgres://shop@db.invalid/shop",
        "SHOP_STORE": str(settings.DATABASES["default"]["NAME"]),
        "SHOP_CACHE_HOST": "cache.invalid",
        "SHOP_CACHE_LOGIN": "default:c%40che-password",
    }
    for name, value in (private | {"SHOP_COLOUR": "green"}).items():
        monkeypatch.setenv(name, value)
    names = {line.partition("=")[0] for line in command("env", output="lines").output}
    assert names >= {"PATH", "SHOP_COLOUR"}
    assert not names & {*private, "DATABASE_URL", "REDIS_URL"}


def _dead(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_leftover_that_holds_the_pipe_is_killed_and_a_bystander_is_not(script):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as bystander:
        leftover = script("(trap '' TERM; exec sleep 600) & echo $!", output="json").output
        wait_until(lambda: _dead(leftover), what="the leftover to die")
        assert bystander.poll() is None
