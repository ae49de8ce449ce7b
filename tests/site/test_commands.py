"""The commands that need no dispatcher."""

import csv
import io
import json
from datetime import timedelta
from pkgutil import iter_modules

import pytest
from django.core.management import CommandError, call_command, load_command_class
from knox.auth import TokenAuthentication

from sluiceway.management import commands
from sluiceway.management.base import VerbCommand
from sluiceway.processes.models import Order, Process, Signal
from sluiceway.queues.models import Engine, QueueType
from sluiceway.workflows.models import Secret, Workflow
from tests.harness import sandbox

pytestmark = pytest.mark.django_db

GREET = "name: greet\ntransitions:\n  - {name: hello, command: [echo, hello]}\n"


def every_verb():
    for module in iter_modules(commands.__path__):
        command = load_command_class("sluiceway", module.name)
        yield from (
            (module.name, verb) for verb in (command.verbs() if isinstance(command, VerbCommand) else [""])
        )


@pytest.fixture
def greet(run):
    run("workflow import -", typed=GREET)


def test_every_verb_has_help_and_a_place_in_the_manual(run):
    manual = (sandbox.CHECKOUT / "docs" / "commands.md").read_text()
    for command, verb in every_verb():
        assert f"usage: sluiceway {command} {verb}" in run(f"{command} {verb} --help").out
        assert f"`{command} {verb}".strip() in manual


def test_djangos_options_work_before_and_after_the_verb(run):
    assert run("queue --verbosity 0 create a").out == ""
    assert run("queue create b -v 0 --settings tests.settings --no-color").out == ""
    assert run("queue create c").out == 'Created queue type "c" with 1 worker.\n'


def test_call_command_takes_options_as_keywords(greet):
    out = io.StringIO()
    call_command("queue", "create", "mail", workers=3, exclusive=False, verbosity=0)
    call_command("process", "start", "greet", input={"id": 7}, json=True, stdout=out)

    assert QueueType.objects.get(name="mail").workers == 3
    assert json.loads(out.getvalue())["input"] == {"id": 7}
    with pytest.raises(CommandError, match='Did you mean "mail"'):
        call_command("queue", "delete", "mial", no_input=True)


@pytest.mark.both_databases
def test_the_seventh_worker_is_refused_with_the_arithmetic(run):
    run("engine set --booked-vcores 28")
    run("queue create four --workers 4")

    assert "7 x 4 = 28" in run("queue create seventh --workers 1", 1).err
    assert "7 x 4 = 28" in run("queue resize four 5", 1).err
    assert run("engine status --json").json.items() >= {"max_workers": 6, "assigned_workers": 6}.items()


def test_settings_can_be_set_and_emptied_again(run):
    run("engine set --process-limit 5 --keep-finished 30d")
    run("queue edit default --rate-limit 10/5s --max-slots 1 --consider-ert --rename Main")
    assert (Engine.get().process_limit, Engine.get().keep_finished) == (5, timedelta(days=30))
    assert run("queue show main --json").json.items() >= {"rate_limit": "10/5s", "limit": 1}.items()

    run("engine set --process-limit none")
    run("queue edit main --rate-limit none --max-slots -1")
    assert (Engine.get().process_limit, Engine.get().keep_finished) == (None, timedelta(days=30))
    assert run("queue show main --json").json.items() >= {"rate_limit": "", "consider_ert": True}.items()
    assert "max. slots from 1 to -1" in run("queue report main").out


@pytest.mark.both_databases
@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("queue create x --priority 900", 1, "priority: Ensure this value is less than or equal to 255"),
        ("queue create x --workers 99999999999999999999999", 1, "workers: "),
        ("queue edit Default", 2, "at least one setting"),
        ("queue edit Default --workers 3", 1, "Resize"),
        ("queue modify Default", 2, "--clear"),
        ("queue list --client 7", 1, 'no client "7"'),
        ("queue add-window Default 25:00 3:00", 1, "25:00"),
        ("queue export -o /dev/null/list.csv", 1, "cannot be written"),
        ("process start gret", 1, 'Did you mean "greet"?'),
        ("process start greet --input {id:7}", 1, "--input is not JSON"),
        ("process start greet --input NaN", 1, "not JSON"),
        ("process start greet --input @missing.json", 1, "missing.json cannot be read"),
        ("process start greet --priority soon", 1, '"soon" is not a priority'),
        ("process start greet --queue hello", 2, "TRANSITION=QUEUE"),
        ("process show 12345", 1, "no process 12345"),
        ("process show 99999999999999999999", 2, "not a whole number"),
        ("process list --key a\udcffb", 2, "not Unicode text"),
        ("process cancel --no-input", 1, "either ids"),
        ("workflow export greet --number 9", 1, "no version 9"),
        ("token create nobody", 1, 'no user "nobody"'),
        ("host drain nowhere", 1, 'No host "nowhere"'),
        ("workers --queue Defalt", 1, 'Did you mean "Default"?'),
    ],
)
def test_a_refusal_is_a_sentence_and_changes_nothing(run, greet, line, status, message):
    revision = Engine.get().revision
    result = run(line, status)

    assert message in result.err
    assert result.out == ""
    assert (Engine.get().revision, Process.objects.count(), Order.objects.count()) == (revision, 0, 0)


@pytest.mark.parametrize(("typed", "status"), [("", 1), ("\n", 1), ("no\n", 1), ("Y\n", 0)])
def test_a_destructive_verb_needs_a_yes(run, typed, status):
    run("queue create spare")
    run("engine disable")

    assert "This deletes spare" in run("queue delete spare", status, typed).err
    assert QueueType.objects.filter(name="spare").exists() == bool(status)


def test_an_order_that_nobody_carries_out_is_kept_and_reported_as_pending(run):
    assert "is pending" in run("queue stop Default", 3).err
    assert Order.objects.get().ordered_by.endswith("(command)")


def test_users_text_is_neither_markup_nor_a_terminals_escape(run, greet):
    key = "[red]é[/] :smile: \x1b]0;x\x07\u202e"
    call_command("process", "start", "greet", key=key, verbosity=0)

    assert r"[red]é[/] :smile: \x1b]0;x\x07\u202e" in run("process list").out
    assert run("process list --json").json[0]["key"] == key


def test_an_import_takes_all_files_or_none_and_names_each_problem(run, tmp_path):
    (tmp_path / "good.yaml").write_bytes(b"\xef\xbb\xbf" + GREET.replace("\n", "\r\n").encode())
    (tmp_path / "bad.yaml").write_text(GREET.replace("greet", "bad").replace("command", "comand"))

    for verb in ("validate", "import"):
        refusal = run(f"workflow {verb} {tmp_path}/good.yaml {tmp_path}/bad.yaml", 1).err
        assert "bad.yaml: Line 3" in refusal
        assert 'Did you mean "command"?' in refusal
    assert not Workflow.objects.exists()

    run(f"workflow import {tmp_path}/good.yaml")
    run("workflow import -", typed=run("workflow export greet").out)
    assert [(row["name"], row["version"]) for row in run("workflow list --json").json] == [("greet", 1)]


def test_validate_warns_of_missing_names_as_an_import_does(run, tmp_path):
    (tmp_path / "greet.yaml").write_text(GREET)
    (tmp_path / "caller.yaml").write_text(
        "name: caller\ntransitions:\n"
        "  - {name: known, workflow: greet}\n"
        "  - {name: misspelt, workflow: gret}\n"
        "  - {name: secret, command: [echo], secrets: [token]}\n"
    )
    files = f"{tmp_path}/caller.yaml {tmp_path}/greet.yaml"

    warnings = run(f"workflow validate {files}").err
    assert warnings.count("Warning:") == 2
    assert 'no deployed workflow "gret". Did you mean "greet"?' in warnings
    assert 'no secret "token"' in warnings
    assert run(f"workflow import {files}").err == warnings


def test_an_older_version_can_be_compared_and_published_again(run, greet):
    first = run("workflow export greet").out
    run("workflow import -", typed=GREET.replace("echo, hello", "echo, goodbye"))
    assert "goodbye" in run("workflow diff greet 1 2").out

    run("workflow deploy greet --number 1")
    assert run("workflow export greet").out == first
    assert sum(row["current"] for row in run("workflow versions greet --json").json) == 1
    assert "transitions" in run("workflow schema").json["properties"]


def test_a_start_takes_its_input_from_a_file_and_its_key_once(run, greet, tmp_path):
    (tmp_path / "input.json").write_text('{"name": "Zoë"}', encoding="utf-8-sig")
    line = f"process start greet --input @{tmp_path}/input.json --key k --priority Immediate --json"
    started = run(line).json

    assert started.items() >= {"state": "queued", "priority": "real_time", "input": {"name": "Zoë"}}.items()
    assert run(line).json["id"] == started["id"]
    run("process signal scanned --workflow greet --key k --data 5")
    assert Signal.objects.values_list("process", "name", "data").get() == (started["id"], "scanned", 5)


def test_an_event_starts_its_listeners_once(run):
    run("workflow import -", typed=f"{GREET}triggers: [{{event: arrived}}]")
    line = """event publish arrived --data '{"n": 1}' --id 7 --json"""

    assert run(line).json == {"processes": [Process.objects.get().pk], "new": True}
    assert run(line).json == {"processes": [], "new": False}


def test_exports_are_csv_for_a_spreadsheet(run, greet, tmp_path):
    run("process start greet --key =1+1")
    run(f"process export --workflow greet -o {tmp_path}/out.csv")

    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["Key"] for row in csv.DictReader(file)] == ["'=1+1"]
    assert run("queue export").out.startswith("\ufeffName,Status,")


def test_time_windows_keep_their_order_and_their_calendar(run):
    run("calendar create business --country DE")
    run("queue add-window Default 22:00 6:00 --max-slots 0 --calendar business")
    run("queue add-window Default 12:00 13:00 --weekdays 67")

    assert [(row["from"], row["calendar"]) for row in run("queue windows Default --json").json] == [
        ("22:00", "business"),
        ("12:00", None),
    ]
    assert "used by" in run("calendar delete business --no-input", 1).err
    run("queue remove-window Default 1")
    run("calendar delete business --no-input")
    assert [row["from"] for row in run("queue windows Default --json").json] == ["12:00"]


def test_a_client_sees_only_its_own(run, greet, admin_user):
    process = run("process start greet --json").json["id"]
    run("client create Acme")
    run("client add-members Acme admin")

    assert run("client list --json").json[-1] == {
        "number": 2,
        "name": "Acme",
        "stopped": False,
        "members": ["admin"],
    }
    assert run("workflow list --client Acme --json").json == []
    assert "no process" in run(f"process --client 2 show {process}", 1).err
    assert sorted(row["client"] for row in run("queue list --client 0 --json").json) == [1, 2]


def test_a_secret_comes_from_standard_input_and_is_never_printed(run):
    printed = run("secret set carrier", typed="\ufeffs3cret é\r\n").out + run("secret list").out

    assert Secret.reveal(1, ["carrier"]) == {"carrier": "s3cret é"}
    assert "carrier" in printed
    assert "s3cret" not in printed


def test_a_token_is_the_last_line_and_can_be_revoked(run, admin_user):
    token = run("token create admin").out.splitlines()[-1]
    assert TokenAuthentication().authenticate_credentials(token.encode())[0] == admin_user

    run(f"token revoke {run('token list --json').json[0]['key']}")
    assert run("token list --json").json == []


def test_resize_takes_the_number_alone_or_as_create_spells_it(run):
    assert "now has 3 workers" in run("queue resize Default 3").out
    assert "now has 0 workers" in run("queue resize Default --workers 0").out
    assert "once" in run("queue resize Default", 2).err
    assert "once" in run("queue resize Default 1 --workers 2", 2).err


def test_an_import_warns_of_what_is_missing_once_all_of_its_files_are_in(run, tmp_path):
    (tmp_path / "a").write_text("{name: ping, transitions: [{name: go, workflow: pong}]}")
    (tmp_path / "b").write_text("{name: pong, transitions: [{name: go, workflow: ping}]}")
    assert run(f"workflow import {tmp_path}/a {tmp_path}/b").err == ""

    lacking = """
    name: lacking
    transitions:
      - {name: again, workflow: lacking}
      - {name: chosen, workflow: "{{ input.name }}"}
      - {name: child, workflow: pongg}
      - {name: ask, approval: {group: Operators}}
      - {name: sign, command: [env], env: {KEY: "{{ secrets.key }}"}}
    """
    imported = run("workflow import -", typed=lacking)
    assert "as version 1" in imported.out
    assert [line.partition("there is no ")[2] for line in imported.err.splitlines()] == [
        'deployed workflow "pongg". Did you mean "pong"?',
        'group "Operators". Did you mean "Operator"?',
        'secret "key". Add it before a process gets there.',
    ]
