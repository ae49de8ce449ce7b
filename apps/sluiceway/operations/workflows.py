"""Importing, deploying, comparing and deleting workflows."""

import difflib
from functools import partial
from typing import Any

from django.db import transaction

from sluiceway.errors import Conflict
from sluiceway.operations import report
from sluiceway.operations.access import Actor
from sluiceway.queues.models import Engine
from sluiceway.workflows import deploying
from sluiceway.workflows.deploying import Definition, Deployment, ValidFile
from sluiceway.workflows.files.writing import write
from sluiceway.workflows.models import Workflow, WorkflowVersion
from sluiceway.workflows.words import SYSTEM_KINDS, SYSTEM_TRIGGER_KINDS, kind_of, trigger_kind_of


def import_file(actor: Actor, data: bytes | str, force: bool = False) -> Deployment:
    """Create or replace the workflow that a YAML or JSON file describes, and deploy it."""
    actor.require("deploy_workflow")

    def gate(definition: Definition) -> None:
        exists = actor.visible(Workflow).filter(name=definition["name"]).exists()
        actor.require("change_workflow" if exists else "add_workflow")
        _require_kinds(actor, definition)

    return _reported(actor, deploying.import_file(actor.client_id, data, actor.name, force, gate))


def validate(actor: Actor, data: bytes | str) -> ValidFile:
    """Check a file as an import would, and change nothing."""
    actor.require("view_workflow")
    return ValidFile(actor.client_id, deploying.check_file(actor.client_id, data))


def validate_draft(actor: Actor, workflow: Workflow | int) -> None:
    deploying.check_draft(_viewed(actor, workflow))


def deploy(actor: Actor, workflow: Workflow | int) -> Deployment:
    actor.require("deploy_workflow")
    found = actor.get(Workflow, workflow)
    return _reported(actor, deploying.deploy(found.pk, actor.name, partial(_require_kinds, actor)))


def publish_again(actor: Actor, version: WorkflowVersion | int) -> Deployment:
    actor.require("deploy_workflow")
    found = actor.get(WorkflowVersion, version)
    return _reported(actor, deploying.publish_again(found, actor.name, partial(_require_kinds, actor)))


def discard_edits(actor: Actor, workflow: Workflow | int) -> None:
    """Put the draft back to the current version."""
    actor.require("change_workflow")
    deploying.discard_edits(actor.get(Workflow, workflow).pk)


def export(actor: Actor, workflow: Workflow | int, version: int | None = None, draft: bool = False) -> str:
    """YAML of the version with that number, or of the draft; by default of the current version, if any."""
    return write(definition(actor, workflow, version, draft))


def definition(
    actor: Actor, workflow: Workflow | int, version: int | None = None, draft: bool = False
) -> dict[str, Any]:
    """What `export` writes, as data."""
    found = _viewed(actor, workflow)
    chosen = found.current_version if version is None else numbered(found, version)
    return deploying.written_draft(found) if draft or chosen is None else deploying.written_version(chosen)


def diff(actor: Actor, workflow: Workflow | int, old: int | None = None, new: int | None = None) -> str:
    """A unified diff between two version numbers; by default from the current version to the draft."""
    found = _viewed(actor, workflow)
    before = found.current_version if old is None else numbered(found, old)
    return "".join(
        difflib.unified_diff(
            write(deploying.written_version(before)).splitlines(keepends=True) if before else [],
            export(actor, found, new, draft=new is None).splitlines(keepends=True),
            f"version {before.number}" if before else "nothing deployed",
            "draft" if new is None else f"version {new}",
        )
    )


def obstacle_to_deleting(workflow: Workflow) -> str:
    """Why the workflow cannot be deleted, or nothing."""
    if not workflow.processes.exists():
        return ""
    return (
        f'Workflow "{workflow}" has processes, which are its history. Stop the workflow instead, '
        "or delete it once they have ended and been pruned."
    )


@transaction.atomic
def delete(actor: Actor, workflow: Workflow | int) -> None:
    actor.require("delete_workflow")
    Engine.lock()
    found = actor.get(Workflow, workflow)
    if obstacle := obstacle_to_deleting(found):
        raise Conflict(obstacle)
    message = f'Deleted workflow "{found}".'
    found.delete()
    report.record(actor, "deleted", message)


def require_kind(actor: Actor, kind: str) -> None:
    """Refuse someone who may not write a transition, or a trigger, of this kind."""
    if kind in SYSTEM_KINDS or kind in SYSTEM_TRIGGER_KINDS:
        actor.require("write_system_transitions")


def _require_kinds(actor: Actor, definition: Definition) -> None:
    for kind in {
        *map(kind_of, definition["transitions"]),
        *map(trigger_kind_of, definition.get("triggers", [])),
    }:
        require_kind(actor, kind)


def _viewed(actor: Actor, workflow: Workflow | int) -> Workflow:
    if not actor.may("change_workflow"):
        actor.require("view_workflow")
    return actor.get(Workflow, workflow)


def numbered(workflow: Workflow, number: int) -> WorkflowVersion:
    if version := workflow.versions.filter(number=number).first():
        return version
    raise WorkflowVersion.DoesNotExist(f'Workflow "{workflow}" has no version {number}.')


def _reported(actor: Actor, deployment: Deployment) -> Deployment:
    if deployment.changed:
        report.record(actor, "deployed", str(deployment), workflow=deployment.workflow)
    return deployment
