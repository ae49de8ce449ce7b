import json

import pytest
from django.core.exceptions import ValidationError

from sluiceway.queues.models import QueueType
from sluiceway.workflows.expressions import ExpressionError, fill_secrets
from sluiceway.workflows.plan import plan_of
from tests.workflows.conftest import EVERYTHING, deploy

SCOPE = {
    "input": {"order": 7, "watchers": ["a@example.com", "b@example.com"]},
    "outputs": {"nap": [None]},
    "errors": {"report": "Boom"},
    "process": {"id": 1, "key": "a&b"},
    "item": "a.csv",
}


@pytest.fixture
def plan(names):
    return plan_of(deploy(EVERYTHING).version.pk)


def only_step(entry):
    return plan_of(deploy(f"{{name: one, transitions: [{{name: a, {entry}}}]}}").version.pk).steps["a"]


def test_steps_follow_what_they_wait_for_and_otherwise_the_file(db):
    text = """
        name: diamond
        transitions:
          - {name: join, after: [left, right], delay: 1}
          - {name: right, after: [fork], delay: 1}
          - {name: fork, delay: 1}
          - {name: left, after: [fork], delay: 1}
    """
    plan = plan_of(deploy(text).version.pk)
    assert list(plan.steps) == ["fork", "right", "left", "join"]
    assert [(root.name, root.successors) for root in plan.roots] == [("fork", ("right", "left"))]


def test_a_step_has_its_settings_in_seconds_and_ids(plan):
    nap, report, poll = (plan.steps[name] for name in ("nap", "report", "poll"))
    assert (nap.retry_delays, nap.back_off, nap.timeout, nap.estimate) == ((10, 60), False, 300, 90)
    assert (nap.queue_type_id, nap.queue_expression) == (QueueType.objects.get(name="labels").pk, None)
    assert (report.retry_delays, report.back_off, report.queue_type_id) == ((10,), True, None)
    assert report.queue_expression.evaluate(SCOPE) == "erp"
    assert (poll.every, poll.static["secrets"], report.static["secrets"]) == (30, ["carrier"], ["erp"])
    assert plan.steps["child"].when.evaluate({}) is False
    assert "{{ stays text }}" in plan.steps["list"].static["script"]


def test_each_kind_renders_its_arguments(plan):
    rendered = {name: step.render(SCOPE) for name, step in plan.steps.items()}
    assert rendered["nap"] == {
        "command": ["echo", "007", "1.10", "yes", "true", "Grüße 😀", "a.csv"],
        "env": {},
    }
    assert rendered["report"]["with"]["count"] == 1
    assert rendered["tell"] == {
        "to": ["ops@example.com"],
        "cc": ["a@example.com", "b@example.com"],
        "bcc": ["audit@example.com"],
        "from": "sluiceway@example.com",
        "subject": "Order 7 failed",
        "body": "It said:\n  Boom\n",
    }
    assert rendered["archive"] == {"from": "/srv/inbox/a.csv", "to": "/srv/done/a.csv", "overwrite": True}
    assert rendered["child"] == {"workflow": "billing", "with": SCOPE["input"]}
    assert rendered["scanned"] == {"signal": "scanned"}
    assert rendered["sign-off"] == {"message": "Ship order 7?", "group": "Managers"}


def test_arguments_without_expressions_are_encoded_once(plan):
    assert (plan.steps["pause"].constant_json, plan.steps["nap"].constant_json) == ('{"seconds":1.5}', None)


def test_secrets_are_filled_in_by_the_worker_from_just_the_scope_they_need(db):
    step = only_step(
        "http: {url: 'https://example.com/{{ secrets.key }}', json: ['{{ input.order }}{{ secrets.key }}']}"
    )
    sent = json.dumps(step.render(SCOPE))
    assert step.constant_json is None
    assert "watchers" not in sent
    assert fill_secrets(json.loads(sent), {"key": "a/b"}) == {
        "method": "POST",
        "url": "https://example.com/a%2Fb",
        "headers": {},
        "json": ["7a/b"],
    }
    with pytest.raises(ExpressionError, match='no secret "key"'):
        fill_secrets(json.loads(sent), {})


def test_data_that_looks_like_a_secret_s_expression_stays_data(db):
    step = only_step("command: [env], env: {NOTE: '{{ input }}', KEY: '{{ secrets.key }}'}")
    filled = fill_secrets(step.render({"input": "{{ secrets.key }}"}), {"key": "hidden"})
    assert filled["env"] == {"NOTE": "{{ secrets.key }}", "KEY": "hidden"}


@pytest.mark.parametrize(
    ("entry", "value", "cause"),
    [
        ("delay: '{{ input }}'", "soon", "not a duration"),
        ("delay: '{{ input }}'", -1, "not a duration"),
        ("workflow: x, with: '{{ input }}'", [], "needs an object"),
        ("command: [echo, '{{ input }}']", None, "null where text is needed"),
    ],
)
def test_a_value_of_the_wrong_sort_is_an_error_of_its_expression(db, entry, value, cause):
    with pytest.raises(ExpressionError, match=cause):
        only_step(entry).render({"input": value})


def test_input_that_does_not_fit_the_schema_is_refused_with_its_path(plan):
    plan.check_input({"order": 7})
    with pytest.raises(ValidationError) as caught:
        plan.check_input({"order": "7"})
    assert caught.value.message_dict == {"input": ["input.order: '7' is not of type 'integer'."]}
