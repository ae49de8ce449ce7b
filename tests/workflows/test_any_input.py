"""Whatever is written, the answer is a result or a refusal, never a crash."""

import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sluiceway import data
from sluiceway.queues.models import Client
from sluiceway.workflows import deploying, schema
from sluiceway.workflows.expressions import ExpressionError, expression
from sluiceway.workflows.expressions.library import FILTERS, TESTS
from sluiceway.workflows.files.problems import Refused
from sluiceway.workflows.files.reading import plain, read
from sluiceway.workflows.files.writing import write
from sluiceway.workflows.form_fields import LinesField
from sluiceway.workflows.plan import plan_of
from tests.workflows.conftest import EVERYTHING, deploy

seeded = settings(
    max_examples=200, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)

SYNTAX = [
    *"{}[]:,-#&*!|>'\"%@?<=~\\ \t\n",
    "{{",
    "}}",
    "<<",
    "---",
    "null",
    "1e3",
    "0x",
    ".inf",
    "\\u",
    "\x85",
]
texts = st.lists(
    st.sampled_from(SYNTAX) | st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=3)
).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)

ATOMS = "input input.a item outputs absent 0 -1 2 1.5 1e308 99999999999999999999 "
ATOMS += "'' 'a' '%s' '/a' 'int' [] {} null true"
OPERATORS = ["+", "-", "*", "/", "//", "%", "~", "<", "==", "in", "and", "or", "if"]


def grow(inner):
    arguments = st.lists(inner, max_size=2).map(", ".join)
    return st.one_of(
        st.builds("({} | {}({}))".format, inner, st.sampled_from(sorted(FILTERS)), arguments),
        st.builds("({} | {})".format, inner, st.sampled_from(sorted(FILTERS))),
        st.builds("({} is {}({}))".format, inner, st.sampled_from(sorted(TESTS)), arguments),
        st.builds("({} {} {})".format, inner, st.sampled_from(OPERATORS), inner),
        st.builds(
            str.format, st.sampled_from(["{}[{}]", "{}[::{}]", "{{{}: {}}}", "range({}, {})"]), inner, inner
        ),
        arguments.map("[{}]".format),
    )


@settings(seeded, max_examples=600)
@given(st.recursive(st.sampled_from(ATOMS.split()), grow, max_leaves=5) | texts, values, values)
def test_any_expression_gives_json_or_an_expression_error(source, given_input, item):
    scope = {"input": {"a": given_input}, "item": item, "outputs": {"a": [item]}}
    with suppress(ExpressionError):
        result = expression.value(f"{{{{ {source} }}}}").evaluate(scope)
        assert json.loads(json.dumps(result, allow_nan=False)) == result


@seeded
@given(st.dictionaries(texts, values, max_size=4))
def test_any_data_is_read_back_as_it_was_written(value):
    for text in (write(value), json.dumps(value)):
        assert data.encode(plain(read(text).tree)) == data.encode(value)


@seeded
@given(st.lists(texts, min_size=1))
def test_any_arguments_come_back_from_a_form_as_they_were(arguments):
    field = LinesField()
    assert field.clean(field.prepare_value(arguments).replace("\n", "\r\n")) == arguments


def deploys_or_is_refused(text):
    try:
        deployed = deploy(text)
    except Refused as refusal:
        return all(refusal.messages)
    exported = write(deploying.written_version(deployed.version))
    assert deploying.check_file(Client.FIRST, exported) == deployed.version.definition
    assert not deploying.has_undeployed_edits(deployed.workflow)
    return bool(plan_of(deployed.version.pk).roots)


@pytest.mark.usefixtures("names")
@settings(seeded, max_examples=100)
@given(st.integers(0, len(EVERYTHING)), st.integers(0, 20), st.binary(max_size=4) | texts.map(str.encode))
def test_a_damaged_file_deploys_or_is_refused(position, length, damage):
    assert deploys_or_is_refused(EVERYTHING[:position] + damage + EVERYTHING[position + length :])


def sections(model, sound):
    return st.dictionaries(st.sampled_from(model.keys()), values, max_size=1).map(sound.__or__)


@pytest.mark.usefixtures("names")
@seeded
@given(
    sections(schema.Heading, {"name": "a"}),
    sections(schema.TriggerSection, {"cron": "@daily"}) | sections(schema.TriggerSection, {"event": "a"}),
    sections(schema.TransitionSection, {"name": "a", "workflow": "a"})
    | sections(schema.TransitionSection, {"name": "a", "script": "a"})
    | sections(schema.Http, {"url": "http://a"}).map(lambda http: {"name": "a", "http": http})
    | sections(schema.Email, {"to": "a"}).map(lambda email: {"name": "a", "email": email}),
)
def test_any_value_under_any_key_deploys_or_is_refused(heading, trigger, transition):
    assert deploys_or_is_refused(json.dumps({**heading, "triggers": [trigger], "transitions": [transition]}))
