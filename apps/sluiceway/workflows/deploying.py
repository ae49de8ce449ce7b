"""Import and Deploy. Permissions are the business of `operations.workflows`."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Max

from sluiceway.errors import Conflict
from sluiceway.queues.models import Engine
from sluiceway.states import Priority
from sluiceway.workflows import absentees, arming, drafts
from sluiceway.workflows.durations import seconds
from sluiceway.workflows.files.checking import check
from sluiceway.workflows.files.problems import Refused
from sluiceway.workflows.files.reading import Document, read
from sluiceway.workflows.files.shapes import Shaped
from sluiceway.workflows.models import Workflow, WorkflowVersion
from sluiceway.workflows.names import Directory, queue_type_ids

Definition = dict[str, Any]
# Sees a checked definition before anything is written, and may refuse it.
Gate = Callable[[Definition], None]


@dataclass(frozen=True)
class Deployment:
    workflow: Workflow
    version: WorkflowVersion
    changed: bool  # False if the current version said the same already.
    created: bool = False  # The workflow is new.

    def warnings(self) -> list[str]:
        return absentees.warnings_about(self.workflow.client_id, self.version.definition)

    def __str__(self) -> str:
        if self.changed:
            return f'Deployed workflow "{self.workflow}" as version {self.version.number}.'
        return f'Workflow "{self.workflow}" is unchanged, at version {self.version.number}.'


@dataclass(frozen=True)
class ValidFile:
    client_id: int
    definition: Definition

    @property
    def name(self) -> str:
        return str(self.definition["name"])

    def warnings(self, coming: Collection[str] = ()) -> list[str]:
        return absentees.warnings_about(self.client_id, self.definition, coming)


def _open(_definition: Definition) -> None:
    pass


def check_file(client_id: int, data: bytes | str) -> Definition:
    return check(read(data), Directory(client_id))


def check_draft(workflow: Workflow) -> Definition:
    return check(Document(drafts.tree_of(workflow)), Directory(workflow.client_id))


def import_file(
    client_id: int, data: bytes | str, by: str = "", force: bool = False, gate: Gate = _open
) -> Deployment:
    """Create the workflow that a file describes, or replace its draft, and deploy it."""
    # Checking a large file takes a while, so it is done before the lock is taken.
    directory = Directory(client_id)
    named = directory.with_names(check(read(data), directory))
    gate(named)
    with transaction.atomic():
        Engine.lock()
        definition = _resolved(named, Directory(client_id))
        workflow = Workflow.objects.filter(client=client_id, name=definition["name"]).first()
        created = workflow is None
        if workflow is None:
            workflow = Workflow(client_id=client_id)
        elif not force and has_undeployed_edits(workflow) and not _same(written_draft(workflow), named):
            raise Conflict(
                f'Workflow "{workflow}" has edits that were never deployed, and the file would replace them. '
                "Deploy or discard them in the admin, or force the import."
            )
        drafts.replace(workflow, definition)
        return _publish(workflow, definition, by, created)


@transaction.atomic
def deploy(workflow_id: int, by: str = "", gate: Gate = _open) -> Deployment:
    Engine.lock()
    workflow = Workflow.objects.get(pk=workflow_id)
    definition = check_draft(workflow)
    gate(definition)
    return _publish(workflow, definition, by)


@transaction.atomic
def publish_again(version: WorkflowVersion, by: str = "", gate: Gate = _open) -> Deployment:
    """Deploy what an older version says, as a new version. The draft follows, unless it holds edits."""
    Engine.lock()
    workflow = Workflow.objects.get(pk=version.workflow_id)
    directory = Directory(workflow.client_id)
    definition = check(Document(written_version(version)), directory)
    gate(definition)
    if not has_undeployed_edits(workflow):
        drafts.replace(workflow, definition)
    return _publish(workflow, definition, by)


@transaction.atomic
def discard_edits(workflow_id: int) -> None:
    Engine.lock()
    workflow = Workflow.objects.get(pk=workflow_id)
    if workflow.current_version is None:
        raise Conflict(f'Workflow "{workflow}" was never deployed, so there is no version to go back to.')
    drafts.replace(workflow, {**workflow.current_version.definition, "name": workflow.name})


def written_version(version: WorkflowVersion) -> Definition:
    """A version as a file would say it today, after any renames."""
    workflow = version.workflow
    return {**Directory(workflow.client_id).with_names(version.definition), "name": workflow.name}


def written_draft(workflow: Workflow) -> Definition:
    """The draft in its one spelling or, while it is too incomplete for that, as it stands."""
    shaped = Shaped().workflow(tree := drafts.tree_of(workflow))
    return tree if shaped.problems else shaped.definition


def has_undeployed_edits(workflow: Workflow) -> bool:
    if workflow.current_version is None:
        return workflow.transitions.exists() or workflow.triggers.exists()
    return not _same(written_draft(workflow), written_version(workflow.current_version))


def _same(one: Definition, other: Definition) -> bool:
    # As text, because Python takes 1, 1.0 and true for equal.
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def _resolved(named: Definition, directory: Directory) -> Definition:
    if problems := list(directory.problems_in(named)):
        raise Refused(problems)
    return directory.with_ids(named)


def _publish(workflow: Workflow, definition: Definition, by: str, created: bool = False) -> Deployment:
    current = workflow.current_version
    if current and _same(current.definition, definition):
        return Deployment(workflow, current, changed=False)
    version = WorkflowVersion.objects.create(
        workflow=workflow,
        number=workflow.versions.aggregate(last=Max("number", default=0))["last"] + 1,
        definition=definition,
        queue_type_id=definition.get("queue"),
        priority=Priority.parse(definition["priority"]).value if "priority" in definition else None,
        max_processes=definition.get("max_processes"),
        web_service=definition.get("web_service", False),
        deadline=timedelta(seconds=seconds(definition["deadline"])) if "deadline" in definition else None,
        deployed_by=by,
    )
    version.queue_types.set(queue_type_ids(definition))
    workflow.current_version = version
    workflow.save(update_fields=["current_version"])
    arming.arm(workflow, definition.get("triggers", []))
    return Deployment(workflow, version, changed=True, created=created)
