import pytest
from django.forms import modelform_factory

from sluiceway.workflows import deploying
from sluiceway.workflows.models import Transition, Trigger, Workflow
from tests.workflows.conftest import EVERYTHING, deploy

pytestmark = pytest.mark.usefixtures("names")


def form_for(row, data=None):
    return modelform_factory(type(row), exclude=["workflow", "client"])(data, instance=row)


def as_a_browser_sends(form):
    values = {field.name: field.value() for field in form}
    return {name: str(value).replace("\n", "\r\n") for name, value in values.items() if value is not None}


def test_saving_every_form_untouched_changes_nothing():
    workflow = deploy(EVERYTHING).workflow
    for row in [workflow, *workflow.transitions.all(), *workflow.triggers.all()]:
        form = form_for(row, as_a_browser_sends(form_for(row)))
        assert form.errors == {}
        form.save()
    assert not deploying.deploy(workflow.pk).changed


def test_a_workflow_typed_into_forms_is_the_one_that_a_file_gives():
    workflow = form_for(Workflow(), {"name": "loopsleep"}).save()
    typed = [
        {
            "name": "list",
            "kind": "script",
            "script": "#!/bin/sh\r\necho 1\r\n",
            "output": "lines",
            "task": "stale",
        },
        {
            "name": "nap",
            "kind": "command",
            "after": "list, ",
            "for_each": "{{ outputs.list }}",
            "command": "sleep\r\n{{ item }}\r\n",
            "env": "ZIP: 01234",
            "retry_delay": "1s, 2s",
        },
    ]
    for data in typed:
        form_for(Transition(workflow=workflow), data).save()
    assert deploying.deploy(workflow.pk).changed
    assert not deploy("""
        name: loopsleep
        transitions:
          - {name: list, script: "#!/bin/sh\\necho 1\\n", output: lines}
          - name: nap
            after: [list]
            for_each: "{{ outputs.list }}"
            command: [sleep, "{{ item }}"]
            env: {ZIP: "01234"}
            retry_delay: [1s, 2s]
    """).changed


@pytest.mark.parametrize(
    ("model", "data", "field", "expected"),
    [
        (Transition, {"kind": "call", "task": "tests.workflows.conftest.reprot"}, "task", "Did you mean"),
        (Transition, {"kind": "command"}, "command", "A command is a list"),
        (Transition, {"kind": "script"}, "script", "It is empty"),
        (Transition, {"kind": "http"}, "http_url", "It is missing"),
        (Transition, {"kind": "email", "email_subject": "Hello"}, "email_to", "It is missing"),
        (Transition, {"kind": "delay", "delay": "1s", "timeout": "soon"}, "timeout", "not a duration"),
        (Transition, {"kind": "delay", "delay": "1s", "queue_expression": "erp"}, "queue_expression", "list"),
        (Transition, {"kind": "script", "script": "env", "env": "A: {{ item }}"}, "env", "Put quotes round"),
        (Trigger, {"kind": "cron", "cron": "every day"}, "cron", "not a cron line"),
        (Trigger, {"kind": "event"}, "event", "It is empty"),
        (Workflow, {"input_schema": "type: objekt"}, "input_schema", 'Did you mean "object"?'),
        (Workflow, {"name": "a/b"}, "name", 'holds "/"'),
    ],
)
def test_a_form_shows_the_file_format_s_refusal_at_its_field(model, data, field, expected):
    form = form_for(model(), {"name": "a", **data})
    assert list(form.errors) == [field]
    (message,) = form.errors[field]
    assert expected in message


def test_a_transition_without_a_position_goes_last():
    workflow = deploy(EVERYTHING).workflow
    form_for(
        Transition(workflow=workflow), {"name": "new", "kind": "delay", "delay": "1s", "position": ""}
    ).save()
    assert workflow.transitions.last().name == "new"


def test_a_refused_form_shows_again_what_was_typed():
    form = form_for(Transition(), {"name": "a", "kind": "call", "arguments": "a: [1"})
    assert not form.is_valid()
    assert form["arguments"].value() == "a: [1"
