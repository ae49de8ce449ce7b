"""Editing a workflow's draft, one row at a time. Nothing here reaches a process before Deploy."""

from sluiceway.operations import report, saving, workflows
from sluiceway.operations.access import Actor
from sluiceway.workflows.models import Transition, Trigger, Workflow

Part = Transition | Trigger


def save_workflow(actor: Actor, workflow: Workflow) -> Workflow:
    """Store a new or an edited workflow's own settings, such as a form's instance."""
    with saving.locked():
        before = saving.authorise(actor, workflow)
        workflow.full_clean()
        saving.store(actor, workflow, before, f'workflow "{before or workflow}"', workflow=workflow)
    return workflow


def save_part(actor: Actor, part: Part) -> None:
    """Store a transition or a trigger. Whatever came after a renamed transition still does."""
    with saving.locked():
        before = saving.authorise(actor, part)
        workflow = actor.get(Workflow, part.workflow_id)
        workflows.require_kind(actor, part.kind)
        if before:
            workflows.require_kind(actor, before.kind)
        part.full_clean()
        part.save()
        if isinstance(before, Transition) and isinstance(part, Transition) and before.name != part.name:
            _relink(before, [part.name])
        _report(actor, "Changed" if before else "Added", part, workflow)


def delete_part(actor: Actor, target: Part) -> None:
    """Whatever came after a deleted transition then comes after its predecessors."""
    actor.require(f"delete_{target._meta.model_name}")
    with saving.locked():
        part: Part = actor.get(type(target), target)
        workflows.require_kind(actor, part.kind)
        _report(actor, "Deleted", part, part.workflow)
        if isinstance(part, Transition):
            _relink(part, part.after or [])
        part.delete()


def followers(transition: Transition) -> list[Transition]:
    others = Transition.objects.filter(workflow=transition.workflow_id).exclude(pk=transition.pk)
    return [other for other in others if transition.name in (other.after or ())]


def _relink(transition: Transition, names: list[str]) -> None:
    for follower in followers(transition):
        after = [new for old in follower.after for new in (names if old == transition.name else [old])]
        follower.after = list(dict.fromkeys(after)) or None
        follower.save(update_fields=["after"])


def _report(actor: Actor, did: str, part: Part, workflow: Workflow) -> None:
    message = f'{did} the {part._meta.verbose_name} "{part}" in the draft of "{workflow}".'
    report.record(actor, "draft", message, workflow=workflow)
