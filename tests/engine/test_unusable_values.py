import json

import pytest

import sluiceway
from sluiceway.queues.models import Client
from sluiceway.testing import Rehearsal
from sluiceway.workflows.deploying import import_file


@pytest.mark.parametrize(
    ("key", "value", "reason"),
    [
        ("for_each", "abc", "for_each must give a list"),
        ("for_each", [0] * 100_001, "the limit is 100,000"),
        ("queue", "Defualt", 'Did you mean "Default"?'),
        ("key", [], "key must give a text or a number"),
        ("key", "k" * 201, "the limit is 200"),
    ],
    ids=["no list", "long list", "unknown queue type", "no text", "long key"],
)
def test_a_value_that_cannot_be_used_fails_its_action_and_names_the_expression(db, key, value, reason):
    step = {"name": "step", "call": "tests.tasks.nothing", key: "{{ input.value }}"}
    import_file(Client.FIRST, json.dumps({"name": "trial", "transitions": [step]}))
    with Rehearsal() as rehearsal:
        process = rehearsal.run_to_end(sluiceway.start("trial", {"value": value}))
    error = process.actions.get(state="failed").error
    assert "{{ input.value }}" in error
    assert reason in error
