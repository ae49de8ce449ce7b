import json
from codecs import BOM_UTF8

import jsonschema
import pytest

from sluiceway.workflows.files.reading import plain, read
from sluiceway.workflows.schema import json_schema
from tests.workflows.conftest import EVERYTHING, deploy, refusal

pytestmark = pytest.mark.usefixtures("names")

HEAD = "name: orders\ntransitions:\n  - {name: first, delay: 1s}\n"


@pytest.mark.parametrize(
    "saved",
    [
        BOM_UTF8 + EVERYTHING,
        EVERYTHING.replace(b"\n", b"\r\n"),
        b"---\n" + EVERYTHING.rstrip(),
        EVERYTHING.decode(),
        EVERYTHING.replace(b"retries: 3", b"retries: 3.0"),
    ],
    ids=["byte-order mark", "Windows line ends", "document marker", "text", "whole number with a point"],
)
def test_a_file_reads_the_same_however_it_was_saved(saved):
    deploy(EVERYTHING)
    assert not deploy(saved).changed


def test_a_script_pasted_into_json_loses_its_windows_line_ends():
    text = json.dumps({"name": "a", "transitions": [{"name": "a", "script": "#!/bin/sh\r\necho ä\r\n"}]})
    assert deploy(text).version.definition["transitions"][0]["script"] == "#!/bin/sh\necho ä\n"


def test_a_scalar_keeps_its_spelling_as_text_and_its_type_as_data():
    definition = deploy("""
        name: 007
        transitions:
          - {name: 1.10, command: [echo, 007, 1.10, yes, true, null, 0x1F, 1e3, 2027-01-04], env: {A: 01234}}
          - {name: b, after: 1.10, workflow: x, with: {a: 1.10, b: yes, c: true, d: 2027-01-04, e: "7", 8: ~}}
    """).version.definition
    first, second = definition["transitions"]
    assert (definition["name"], second["after"], first["env"]) == ("007", ["1.10"], {"A": "01234"})
    assert first["command"] == ["echo", "007", "1.10", "yes", "true", "null", "0x1F", "1e3", "2027-01-04"]
    assert second["with"] == {"a": 1.1, "b": "yes", "c": True, "d": "2027-01-04", "e": "7", "8": None}


def test_anchors_and_merges_share_settings():
    definition = deploy("""
        name: shared
        transitions:
          - &careful {name: a, delay: 1s, retries: 2}
          - {<<: *careful, name: b}
    """).version.definition
    assert definition["transitions"][1] == {"name": "b", "delay": "1s", "retries": 2}


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("delay: 1s, queue: lables", 'no queue type "lables". Did you mean "labels"?'),
        ("call: tests.workflows.conftest.reprot", 'Did you mean "tests.workflows.conftest.report"?'),
        ("call: os.system", 'There is no task "os.system".'),
        ("delay: 1s, after: [frist]", 'no transition "frist". Did you mean "first"?'),
        ("delay: 1s, after: [second]", "cycle: second after second"),
        ("delay: 1s, retires: 1", 'key "retires": There is no such key. Did you mean "retries"?'),
        ("comand: [ls]", 'Did you mean "command"?'),
        (
            "http: {url: 'http://a', header: {}}",
            'key "http.header": There is no such key. Did you mean "headers"?',
        ),
        ("http: 'http://a'", "with the keys method, url, headers, json"),
        ("http: {url: '{{ input.url }}'}", "host that is written out"),
        ("copy: {to: b}", 'key "copy.from": It is missing.'),
        ("delay: 1s, delay: 2s", '"delay" is a duplicate of the one on line 4'),
        ("delay: 1s, signal: go", "both delay and signal"),
        ("retries: 1", "It needs one of: call, command"),
        ("command: [ls], with: {a: 1}", '"with" goes with call or workflow, not with command'),
        ("command: ls -l", "A command is a list"),
        ("command: [ls, [a]]", "must be text, not a list"),
        ("command: [ls], env: {A B: c}", "name of an environment variable"),
        ("command: [ls], output: jsn", 'Did you mean "json"?'),
        ("delay: soon", '"soon" is not a duration'),
        ("delay: 1s, timeout: 0", "no time at all"),
        ("delay: 1s, retries: -1", "not a whole number from 0"),
        ("delay: 1s, every: 5s", "repeats of until"),
        ("delay: 1s, outcome: failure", "Add after"),
        ("delay: 1s, when: input.go", 'one whole expression, as in "{{ input.go }}"'),
        ("delay: 1s, for_each: files", "must be a list, or an expression"),
        ("delay: '{{ outputs.first }}'", '"first" may not have run by then. Add it to after.'),
        ("delay: '{{ errors.frist }}'", 'Did you mean "first"?'),
        ("delay: '{{ outputs.second }}'", "Only until"),
        ("delay: '{{ inptu.n }}'", 'Did you mean "input"?'),
        ("delay: '{{ item }}'", "each item of a for_each"),
        ("delay: '{{ process.kye }}'", 'Did you mean "key"?'),
        ("delay: '{{ input.n | itn }}'", 'There is no filter "itn".'),
        ("command: [curl, '{{ secrets.token }}']", "Only env and http may use secrets"),
        ("command: [env], env: {A: '{{ secrets[input.name] }}'}", "Name the secret"),
        ("delay: {{ input.n }}", "Put quotes round"),
        ("workflow: x, with: {n: .nan}", "is not JSON"),
        ('signal: "a\\0"', "NUL"),
        ("signal: !!python/object/apply:os.getcwd []", "The tag"),
    ],
)
def test_a_faulty_transition_is_refused_with_its_line_and_the_way_out(entry, expected):
    (message,) = refusal(f"{HEAD}  - {{name: second, {entry}}}\n")
    assert message.startswith("Line 4")
    assert expected in message


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("priorty: high", 'Did you mean "priority"?'),
        ("priority: urgent", "Use one of: real_time"),
        ("trigers: []", 'Did you mean "triggers"?'),
        ("input: {type: objekt}", 'Did you mean "object"?'),
        ("input: {$ref: 'https://example.com/schema.json'}", "is not in this schema"),
        ("triggers: [{cron: '61 * * * *'}]", "bad minute"),
        ("triggers: [{cron: '0 0 31 2 *'}]", "not a cron line"),
        ("triggers: [{cron: '@daily', timezone: Europe/Berlim}]", 'Did you mean "Europe/Berlin"?'),
        ("triggers: [{cron: '@daily', calendar: buisness}]", 'Did you mean "business"?'),
        ("triggers: [{cron: '@daily', in_sequence: true}]", "not with cron"),
        ("triggers: [{cron: '@daily'}]\ninput: {required: [day]}", "'day' is a required property"),
        ("triggers: [{model: auth.Usr}]", 'Did you mean "auth.User"?'),
        ("triggers: [{model: sluiceway_workflows.Secret}]", "There is no model"),
        ("triggers: [{event: paid, when: '{{ outputs.first }}'}]", "The names here are: input."),
        ("triggers: [{cron: '@daily', input: {day: '{{ today }}'}}]", "process.scheduled_for"),
        ("queue:\xa0erp: x: y", "no-break space"),
        ("\tqueue: erp", "Indent with spaces"),
        ("---\nname: another", "A file holds one workflow"),
        ("description: \x07", "U+0007"),
    ],
)
def test_a_faulty_heading_or_trigger_is_refused_with_its_line_and_the_way_out(line, expected):
    (message,) = refusal(f"{HEAD}{line}\n".encode())
    assert message.startswith("Line 4")
    assert expected in message


def test_all_problems_are_reported_at_once_in_the_order_of_the_file():
    messages = refusal("""\
        name: orders
        transitions:
          - name: pack
            after: [ship]
            retires: 3
            queue: epr
            delay: 1s
          - name: ship
            after:
              - pack
              - pcak
            delay: 1s
          - {name: ship, delay: 1s}
    """)
    assert [message.partition(":")[0] for message in messages] == [
        'Line 4, transition "pack", key "after"',
        'Line 5, transition "pack", key "retires"',
        'Line 6, transition "pack", key "queue"',
        'Line 11, transition "ship", key "after"',
        'Line 13, transition "ship", key "name"',
    ]
    assert "pack after ship after pack" in messages[0]


def chain(length):
    steps = [{"name": f"s{n}", "delay": 1, "after": [f"s{n - 1}"] if n else []} for n in range(length)]
    return json.dumps({"name": "chain", "transitions": steps})


def test_a_thousand_transitions_are_allowed():
    assert deploy(chain(1000)).workflow.transitions.count() == 1000


WORDY = json.dumps({"name": "a", "transitions": [{"name": "a", "command": ["{{ input }}" * 6000] * 9}]})
ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
ALIAS_TOWER = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(300))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (chain(1001), "There are 1,001; the limit is 1,000."),
        (HEAD + "#" * 2**21, "the limit is 2 MB"),
        (WORDY, "500,000 characters"),
        (ALIAS_BOMB, "With its aliases written out"),
        (ALIAS_TOWER, "nested more than 40 deep"),
        ("&loop [*loop]", "No complete value"),
        ("[" * 100_000, "nested more than 40 deep"),
        ("", "A workflow file is a mapping"),
        ("name: empty", "Add at least one"),
        (HEAD.encode("utf-16"), "Save it as UTF-8"),
        ((HEAD + "description: Größe").encode("cp1252"), "Line 4: The file is not UTF-8"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_too_large_or_no_workflow_at_all_is_refused(text, expected):
    (message,) = refusal(text)
    assert expected in message


def test_the_schema_for_editors_takes_every_key_and_no_other():
    validator = jsonschema.Draft202012Validator(json_schema())
    everything = plain(read(EVERYTHING).tree)
    validator.validate(everything)
    assert not validator.is_valid(everything | {"priorty": "high"})
