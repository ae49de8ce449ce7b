import html
import json
import logging
import shlex
import sys
from urllib.parse import quote, quote_plus

import pytest
from django.contrib.auth.models import Permission, User
from django.core.exceptions import PermissionDenied, ValidationError
from hypothesis import given, settings
from hypothesis import strategies as st

from sluiceway.broker.messages import Verdict
from sluiceway.operations import secrets
from sluiceway.operations.access import Actor
from sluiceway.processes.models import Event
from sluiceway.queues.models import Client
from sluiceway.states import Kind
from sluiceway.workers.context import current
from sluiceway.workers.logs.buffer import LogBuffer
from sluiceway.workers.logs.record import Stream
from sluiceway.workers.masking import Mask
from sluiceway.workflows.expressions.arguments import Arguments
from sluiceway.workflows.models import Secret
from tests.kinds.conftest import Attempt

SPELLINGS = [
    str,
    repr,
    ascii,
    quote,
    quote_plus,
    html.escape,
    shlex.quote,
    json.dumps,
    lambda value: json.dumps(value, ensure_ascii=False).replace("/", "\\/"),
    lambda value: json.dumps(json.dumps(value)),
    lambda value: repr(value.encode())[1:],
]


def test_a_value_is_stored_encrypted_and_left_out_of_the_report(token):
    assert "pä55" not in str([*Secret.objects.values(), *Event.objects.values()])
    assert Event.objects.get(what="secret").message == 'Added the secret "token".'
    assert Secret.reveal(Client.FIRST, ["token"]) == {"token": token}


def test_a_former_site_key_serves_for_as_long_as_it_is_a_fallback(token, call, settings):
    former, settings.SECRET_KEY = settings.SECRET_KEY, "another"
    attempt = call(lambda: None, secrets=["token"])
    assert attempt.verdict == Verdict.FAILED
    assert "SECRET_KEY_FALLBACKS" in attempt.error
    settings.SECRET_KEY_FALLBACKS = [former]
    assert call(lambda: current().secrets["token"] == token, secrets=["token"]).output is True


@pytest.mark.parametrize(("name", "value"), [("a b", "long enough"), ("a", "abc"), ("a", "nul\0byte")])
def test_a_bad_name_or_value_is_refused(db, name, value):
    with pytest.raises(ValidationError) as refusal:
        secrets.put(Actor.system(), name, value)
    assert value not in str(refusal.value)
    assert not Secret.objects.exists()


def test_adding_changing_and_deleting_each_need_their_permission(db):
    user = User.objects.create(username="designer")
    user.user_permissions.add(Permission.objects.get(codename="add_secret"))
    actor = Actor.for_user(user)
    secret = secrets.put(actor, "token", "first")
    with pytest.raises(PermissionDenied):
        secrets.put(actor, "token", "second")
    with pytest.raises(PermissionDenied):
        secrets.delete(actor, secret)
    secrets.delete(Actor.system(), secret)
    assert not Secret.objects.exists()


def test_a_task_reads_only_what_its_transition_lists_and_its_client_owns(token, call):
    secrets.put(Actor.system(Client.objects.create(number=2, name="Other")), "theirs", "confidential")
    assert "does not list" in call(lambda: current().secrets["token"]).error
    assert call(lambda: None, secrets=["theirs"]).error == 'There is no secret "theirs". Add it, then retry.'


def test_a_secret_shows_nowhere_in_a_failure(token, call, caplog):
    def leak():
        value = current().secrets["token"]
        sys.stdout.write(value[:6])
        print("noise", file=sys.stderr)
        print(value[6:])
        logging.warning("sent %r", value)
        raise ValueError("x" * 1990 + value + "y" * 4000)

    attempt = call(leak, secrets=["token"])
    assert attempt.log == "noise\n***\nWARNING root: sent '***'\n"
    assert "pä5" not in attempt.error + attempt.traceback + caplog.text


def test_a_secret_is_masked_in_an_outputs_texts_keys_and_numbers(token, call):
    secrets.put(Actor.system(), "pin", "48151623")
    attempt = call(lambda: {token: (f"<{token}>", 48151623, 7, True)}, secrets=["token", "pin"])
    assert attempt.output == {"***": ["<***>", "***", 7, True]}


def test_a_secret_of_several_lines_is_masked_line_by_line(script):
    key = "first line of the key\nsecond line of it\n"
    secrets.put(Actor.system(), "key", key)
    attempt = script(
        'printf %s "$KEY"; printf %s "$KEY" >&2', env={"KEY": key}, output="lines", secrets=["key"]
    )
    assert attempt.output == ["***", "***"]
    assert set(attempt.log) <= {"*", "\n"}


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    inner=st.text(st.characters(exclude_categories=["Cs", "Cc", "Zl", "Zp"]) | st.sampled_from("\\'\"% /&")),
    spell=st.sampled_from(SPELLINGS),
    size=st.integers(1, 40),
)
def test_a_secret_is_masked_in_any_spelling_however_the_writes_fall(inner, spell, size):
    value = f"AB{inner}YZ"
    printed = f"{'.' * 300}{spell(value)}{'.' * 300}".encode()
    log = LogBuffer()
    stream = Stream(log, Mask(frozenset({value})))
    for start in range(0, len(printed), size):
        stream.write(printed[start : start + size])
    stream.end()
    assert log.take_last()[1].strip(".'\"\\") == "***"


def test_an_expression_that_names_a_secret_is_filled_in_by_the_worker(token, tmp_path):
    step = {
        "command": ["sh", "-c", f'printf %s "$A" | tee {tmp_path}/seen'],
        "env": {"A": "={{ secrets.token }}"},
    }
    arguments = Arguments(Kind.COMMAND, step).render({})
    assert Attempt("command", arguments, output="text", secrets=["token"]).output == "=***"
    assert (tmp_path / "seen").read_text() == f"={token}"
