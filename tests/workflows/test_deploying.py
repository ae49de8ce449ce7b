import json

import pytest
from django.contrib.auth.models import Permission, User
from django.core.exceptions import PermissionDenied, ValidationError
from django.utils import timezone

from sluiceway.errors import Conflict
from sluiceway.operations import workflows
from sluiceway.operations.access import Actor
from sluiceway.processes.starting import Start, insert
from sluiceway.queues.models import Client, QueueType
from sluiceway.workflows import deploying
from sluiceway.workflows.models import Workflow, WorkflowVersion
from sluiceway.workflows.plan import plan_of
from tests.workflows.conftest import EVERYTHING, deploy, refusal

pytestmark = [pytest.mark.usefixtures("names"), pytest.mark.both_databases]

SYSTEM = Actor.system()
NAP = "{name: nap, transitions: [{name: wait, delay: %s, queue: erp}]}"


def user_with(*codenames):
    user = User.objects.create(username="-".join(codenames))
    user.user_permissions.set(Permission.objects.filter(codename__in=codenames))
    return Actor.for_user(user)


def test_an_unchanged_file_makes_no_new_version():
    first, again = deploy(EVERYTHING), deploy(b"# A comment\n" + EVERYTHING)
    assert (first.created, first.changed, again.created, again.changed) == (True, True, False, False)
    assert again.version == first.version


def test_the_draft_that_an_import_leaves_deploys_as_the_same_version():
    workflow = deploy(EVERYTHING).workflow
    assert not deploying.has_undeployed_edits(workflow)
    assert workflows.diff(SYSTEM, workflow) == ""
    assert not workflows.deploy(SYSTEM, workflow).changed


def test_export_then_import_gives_the_same_workflow():
    workflow = deploy(EVERYTHING).workflow
    assert not deploy(workflows.export(SYSTEM, workflow).encode()).changed
    assert not deploy(json.dumps(workflows.definition(SYSTEM, workflow), indent="\t", sort_keys=True)).changed


def test_a_version_carries_what_admission_needs():
    version = deploy(EVERYTHING, by="release").version
    assert (version.queue_type.name, version.priority, version.max_processes) == ("erp", 0, 3)
    assert (version.web_service, version.deadline.total_seconds()) == (True, 7200)
    assert version.deployed_by == "release"
    assert {queue_type.name for queue_type in version.queue_types.all()} == {"erp", "labels"}


def test_a_version_cannot_be_changed():
    with pytest.raises(TypeError, match="never changes"):
        deploy(NAP % "1s").version.save()


def test_a_renamed_queue_type_breaks_nothing_and_exports_by_its_new_name():
    deployed = deploy(NAP % "1s")
    erp = QueueType.objects.get(name="erp")
    erp.name = "ledger"
    erp.save()
    assert plan_of(deployed.version.pk).steps["wait"].queue_type_id == erp.pk
    assert "queue: ledger" in workflows.export(SYSTEM, deployed.workflow)
    assert not workflows.deploy(SYSTEM, deployed.workflow).changed


def test_a_refused_import_leaves_the_draft_and_the_version():
    deployed = deploy(NAP % "1s")
    assert refusal(NAP % "soon")
    workflow = Workflow.objects.get()
    assert workflow.current_version == deployed.version
    assert workflow.transitions.get().delay == "1s"


def test_an_import_over_undeployed_edits_must_be_forced():
    workflow = deploy(NAP % "1s").workflow
    workflow.transitions.update(delay="2s")
    assert "-    delay: 1s\n+    delay: 2s\n" in workflows.diff(SYSTEM, workflow)
    with pytest.raises(Conflict, match="never deployed"):
        deploy(NAP % "3s")
    assert workflow.transitions.get().delay == "2s"
    assert deploy(NAP % "3s", force=True).version.number == 2
    assert workflow.transitions.get().delay == "3s"


def test_an_import_of_just_those_edits_loses_nothing_and_needs_no_force():
    deploy(NAP % "1s").workflow.transitions.update(delay="2s")
    assert deploy(NAP % "2s").changed


def test_edits_can_be_discarded():
    workflow = deploy(NAP % "1s").workflow
    workflow.transitions.all().delete()
    workflows.discard_edits(SYSTEM, workflow)
    assert workflow.transitions.get().delay == "1s"


def test_a_form_that_was_open_during_a_deploy_does_not_put_the_old_version_back():
    stale = deploy(NAP % "1s").workflow
    current = deploy(NAP % "2s").version
    stale.save()
    assert Workflow.objects.get().current_version == current


def test_an_older_version_is_published_again_as_a_new_one():
    first = deploy(NAP % "1s")
    deploy(NAP % "2s")
    again = workflows.publish_again(SYSTEM, first.version)
    assert (again.version.number, again.version.definition) == (3, first.version.definition)
    assert first.workflow.transitions.get().delay == "1s"
    assert workflows.diff(SYSTEM, first.workflow, 1, 3) == ""
    assert "+    delay: 2s" in workflows.diff(SYSTEM, first.workflow, 1, 2)


def test_publishing_again_keeps_undeployed_edits():
    first = deploy(NAP % "1s")
    deploy(NAP % "2s").workflow.transitions.update(delay="9s")
    workflows.publish_again(SYSTEM, first.version)
    assert first.workflow.transitions.get().delay == "9s"


def test_a_version_whose_queue_type_is_gone_cannot_be_published_again():
    first = deploy(NAP % "1s")
    deploy(NAP.replace("erp", "labels") % "1s")
    QueueType.objects.filter(name="erp").update(deleted_at=timezone.now())
    with pytest.raises(ValidationError, match='no queue type "erp"'):
        workflows.publish_again(SYSTEM, first.version)


def test_deploy_names_the_transition_that_is_wrong_in_a_draft():
    workflow = deploy(NAP % "1s").workflow
    workflow.transitions.create(name="next", kind="delay", delay="1s", after=["weit"])
    with pytest.raises(ValidationError) as caught:
        workflows.deploy(SYSTEM, workflow)
    assert caught.value.messages == [
        'Transition "next", key "after": There is no transition "weit". Did you mean "wait"?'
    ]


@pytest.mark.parametrize(
    "part",
    [
        "transitions: [{name: a, command: [id]}]",
        "transitions: [{name: a, script: id}]",
        "transitions: [{name: a, http: {url: 'https://example.com'}}]",
        "transitions: [{name: a, email: {to: a@example.com}}]",
        "transitions: [{name: a, copy: {from: a, to: b}}]",
        "transitions: [{name: a, delay: 1s}], triggers: [{file: '/srv/*'}]",
        "transitions: [{name: a, delay: 1s}], triggers: [{model: auth.User}]",
    ],
)
def test_reaching_programs_files_and_hosts_takes_its_own_permission(part):
    text = f"{{name: reach, {part}}}"
    designer = user_with("add_workflow", "change_workflow", "deploy_workflow")
    assert workflows.import_file(designer, NAP % "1s").changed
    with pytest.raises(PermissionDenied, match="write_system_transitions"):
        workflows.import_file(designer, text)
    assert not Workflow.objects.filter(name="reach").exists()

    deployed = workflows.import_file(
        user_with("add_workflow", "deploy_workflow", "write_system_transitions"), text
    )
    with pytest.raises(PermissionDenied, match="write_system_transitions"):
        workflows.deploy(designer, deployed.workflow)
    with pytest.raises(PermissionDenied, match="write_system_transitions"):
        workflows.publish_again(designer, deployed.version)


def test_another_client_sees_neither_the_workflow_nor_its_queue_types():
    deployed = deploy(NAP % "1s")
    stranger = Actor.system(Client.objects.create(number=2, name="Other"))
    for verb in (workflows.export, workflows.diff, workflows.deploy, workflows.delete):
        with pytest.raises(Workflow.DoesNotExist):
            verb(stranger, deployed.workflow)
    with pytest.raises(WorkflowVersion.DoesNotExist):
        workflows.publish_again(stranger, deployed.version)
    with pytest.raises(ValidationError, match=r"use one of: Default\."):
        workflows.import_file(stranger, NAP % "1s")


def test_only_a_workflow_without_processes_can_be_deleted():
    used, unused = deploy(NAP % "1s"), deploy(EVERYTHING)
    insert([Start(used.version, "{}")])
    with pytest.raises(Conflict, match="has processes"):
        workflows.delete(SYSTEM, used.workflow)
    workflows.delete(SYSTEM, unused.workflow)
    assert list(Workflow.objects.all()) == [used.workflow]
