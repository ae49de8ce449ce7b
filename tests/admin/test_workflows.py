import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from sluiceway.operations import calendars, queue_types, workflows
from sluiceway.processes.models import Process
from sluiceway.workflows.deploying import has_undeployed_edits
from sluiceway.workflows.models import Transition, Trigger, Workflow
from tests.workflows.conftest import EVERYTHING

CHAIN = """
name: chain
transitions:
  - {name: a, delay: 1s}
  - {name: b, after: [a], command: [ls]}
  - {name: c, after: [b], delay: 1s}
"""
ORDERS = """
name: orders
input:
  type: object
  required: [number, gift]
  properties:
    number: {type: string, description: "<b>As printed</b>"}
    total: {type: number, minimum: 0}
    gift: {type: boolean}
    size: {enum: [1, large], default: large}
    parcels: {type: array}
transitions: [{name: book, command: [ls]}]
"""


@pytest.fixture
def chain(system):
    return workflows.import_file(system, CHAIN).workflow


def transition(name):
    return Transition.objects.get(name=name)


def test_a_workflow_is_built_deployed_and_started_in_forms_alone(admin, system):
    sleep = queue_types.create(system, name="sleep")
    page = admin.open(Workflow).press("Add workflow").press("Save", name="naps")
    assert "Start process" not in page.buttons
    assert "cannot be deployed yet" in page.press("Deploy").text

    page = page.press("Add transition").press(
        "Save", name="list", kind="script", script="echo 1\r\n", output="lines"
    )
    form = page.press("Add transition")
    assert form.options("queue_type")[1:] == ["Default", "sleep"]
    loop = {"for_each": "{{ outputs.list }}", "command": "sleep\r\n{{ item }}", "queue_type": sleep.pk}
    page = form.press("Save", name="nap", kind="command", after=["list"], **loop)
    assert "nap: command · sleep, loop" in page.text
    page = page.press("Deploy").press("Deploy")

    assert 'Deployed workflow "naps" as version 1' in page.messages
    assert workflows.definition(system, Workflow.objects.get())["transitions"] == [
        {"name": "list", "script": "echo 1\n", "output": "lines"},
        {
            "name": "nap",
            "after": ["list"],
            "for_each": "{{ outputs.list }}",
            "command": ["sleep", "{{ item }}"],
            "queue": "sleep",
        },
    ]
    assert "Started process" in page.press("Start process").press("Start process").messages


def test_a_form_has_every_field_of_its_model(admin, chain):
    for model, unseen in [(Transition, {"position"}), (Trigger, set()), (Workflow, {"client"})]:
        form = admin.open(model, "add", workflow=chain.pk)
        editable = {field.name for field in model._meta.fields if field.editable} - {
            "id",
            "workflow",
            *unseen,
        }
        assert editable <= set(form.main.xpath(".//@name"))


def test_saving_each_form_untouched_changes_nothing(admin, system):
    for name in ("erp", "labels"):
        queue_types.create(system, name=name)
    calendars.create(system, name="business", country="DE")
    workflow = workflows.import_file(system, EVERYTHING).workflow

    for row in [workflow, *workflow.transitions.all(), *workflow.triggers.all()]:
        assert "Saved" in admin.open(row).press("Save").messages

    assert workflows.diff(system, workflow) == ""


def test_a_mistake_is_shown_beside_its_field_unless_that_belongs_to_another_kind(admin, chain):
    form = admin.open(chain).press("Add transition")

    assert "not a duration" in form.press("Save", name="d", kind="delay", delay="soon").errors
    assert "has a transition of this name" in form.press("Save", name="a", kind="delay", delay="1s").errors
    assert "Saved" in form.press("Save", name="d", kind="delay", delay="1s", http_json="{broken").messages


def test_renaming_or_deleting_a_transition_keeps_the_order(admin, chain):
    admin.open(transition("a")).press("Save", name="first")
    assert transition("b").after == ["first"]

    question = admin.open(transition("b")).press("Delete")
    assert "these will come after first: c" in question.text
    question.press("Delete")
    assert transition("c").after == ["first"]


def test_a_cycle_is_drawn_and_refused_at_deploy(admin, chain):
    page = admin.open(transition("a")).press("Save", after=["c"])

    assert "Undeployed edits" in page.text
    question = page.press("Deploy")
    assert "cycle" in question.text
    assert "Deploy" not in question.buttons
    assert "Undeployed edits" not in page.press("Discard edits").press("Discard edits").text


def test_deploy_shows_the_diff_and_an_older_version_is_published_again(admin, system, chain):
    question = admin.open(transition("a")).press("Save", delay="9s").press("Deploy")
    assert question.find(".//pre/span[@data-tone]") == ["- delay: 1s", "+ delay: 9s"]
    versions = question.press("Deploy").press("Versions")
    assert versions.column("Status") == ["✓ Current", "◇ Earlier"]
    assert "+ delay: 9s" in versions.press("chain v2").text

    versions.press("Publish again", row="chain v1").press("Publish again")

    assert Workflow.objects.get().current_version.number == 3
    assert workflows.diff(system, chain, 1, 3) == ""


def test_deploy_publishes_only_the_diff_that_it_showed(admin, chain):
    question = admin.open(transition("a")).press("Save", delay="9s").press("Deploy")
    admin.open(transition("c")).press("Save", delay="7s")

    again = question.press("Deploy")

    assert "edited meanwhile" in again.messages
    assert "+ delay: 7s" in again.text
    assert "as version 2" in again.press("Deploy").messages


def test_a_schedule_shows_its_next_firings(admin, chain):
    form = admin.open(chain).press("Add trigger")

    assert "not a cron line" in form.press("Save", kind="cron", cron="daily").errors
    saved = form.press("Save and continue editing", kind="cron", cron="30 6 * * MON", timezone="Asia/Tokyo")

    firings = saved.find(".//time")
    assert len(firings) == 5
    assert all(firing.startswith("Mon") and firing.endswith("06:30 JST") for firing in firings)


def test_a_file_is_imported_and_exported(admin, chain):
    def upload(data, **values):
        return (
            admin.open(Workflow)
            .press("Import")
            .press("Import", file=SimpleUploadedFile("f.yaml", data), **values)
        )

    exported = admin.open(chain).press("Export").source
    assert "is unchanged" in upload(b"\xef\xbb\xbf" + exported.replace("\n", "\r\n").encode()).messages
    assert "Line 5" in upload(CHAIN.replace("after: [a]", "aftr: [a]").encode()).errors

    admin.open(transition("a")).press("Save", delay="9s")
    assert "edits that were never deployed" in upload(exported.encode()).errors
    upload(exported.encode(), force="on")
    assert transition("a").delay == "1s"


def test_kinds_that_run_programs_need_their_own_permission(staff, chain):
    designer = staff(groups=["Designer"])
    form = designer.open(chain).press("Add transition")

    assert "Command" not in form.options("kind")
    assert "Select a valid choice" in form.press("Save", name="d", kind="command", command="ls").errors
    assert "command: [ls]" in designer.open(transition("b")).text
    assert not designer.open(transition("b")).find(".//input[@name='_save']")
    assert designer.open(transition("b")).press("Delete").press("Delete").status == 403
    assert designer.open(chain).press("Deploy").press("Deploy").status == 403
    assert not has_undeployed_edits(chain)


def test_the_start_form_is_made_from_the_input_schema(admin, system):
    fast = queue_types.create(system, name="fast")
    form = admin.open(workflows.import_file(system, ORDERS).workflow).press("Start process")
    given = {
        "input.number": "007",
        "input.total": "5",
        "input.gift": "false",
        "input.parcels": "[]",
        "key": "k",
    }

    assert "<b>As printed</b>" in form.text
    assert "required" in form.press("Start process").errors
    refused = form.press("Start process", **given | {"input.total": "-1"})
    assert "less than the minimum" in refused.find(".//div[contains(@class, 'field-input.total')]")[0]
    form.press("Start process", **given, input="note: hi", priority="high", **{"queue.book": "fast"})

    process = Process.objects.get()
    assert process.input == {
        "note": "hi",
        "number": "007",
        "total": 5,
        "gift": False,
        "size": "large",
        "parcels": [],
    }
    assert (process.get_priority_display(), process.key, process.queues) == ("High", "k", {"book": fast.pk})
    assert "has this key" in form.press("Start process", **given, input="note: hi").messages


def test_other_queue_types_are_offered_only_with_their_permission(staff, chain):
    form = staff(groups=["Operator"]).open(chain).press("Start process")

    assert "Other queue types" not in form.text
    form.press("Start process", **{"queue.b": "Default"})
    assert Process.objects.get().queues is None


def test_an_event_starts_the_workflows_that_listen(admin, system):
    workflows.import_file(system, CHAIN + "triggers: [{event: arrived}]")

    page = admin.open(Workflow).press("Send event").press("Send event", name="arrived", data="n: 1")

    assert "started 1 process" in page.messages
    assert Process.objects.get().input == {"n": 1}


def test_a_workflow_is_deleted_only_without_processes(admin, system, chain):
    unused = workflows.import_file(system, ORDERS).workflow
    admin.open(chain).press("Start process").press("Start process")

    assert "has processes" in admin.open(chain).press("Delete").text
    assert admin.open(unused).press("Delete").press("Delete").column("Name") == ["chain"]
