"""Other queue types for some transitions of one process."""

from collections.abc import Mapping

from django.core.exceptions import ValidationError

from sluiceway.errors import did_you_mean
from sluiceway.operations import checks, queue_types
from sluiceway.operations.access import Actor
from sluiceway.queues.models import QueueType
from sluiceway.workflows.plan import Plan, Step


def resolve(actor: Actor, plan: Plan, queues: Mapping[str, str]) -> dict[str, int]:
    """Turn queue types' names into their ids, by transition."""
    actor.require("override_queues")
    if not isinstance(queues, Mapping):
        raise ValidationError({"queues": 'Map transitions to queue types, as in {"resize": "images"}.'})
    locks = list(actor.visible(QueueType).filter(exclusive=True))
    ids = {}
    for transition, name in queues.items():
        if transition not in plan.steps:
            hint = did_you_mean(str(transition), plan.steps)
            problem = f'Workflow "{plan.name}" has no transition "{transition}".{hint}'
            raise ValidationError({"queues": problem})
        chosen = queue_types.named(actor, checks.text(name, "queues", 100), "queues")
        for lock in locks:
            if lock != chosen and _may_run_on(lock, plan, plan.steps[transition]):
                raise ValidationError(
                    {
                        "queues": f'Transition "{transition}" cannot be moved to "{chosen}": it may run on '
                        f'queue type "{lock}", which is exclusive. Leave it out of the override.'
                    }
                )
        ids[transition] = chosen.pk
    return ids


def _may_run_on(queue_type: QueueType, plan: Plan, step: Step) -> bool:
    if step.queue_expression is not None:
        return True  # Which one it names is not known before the process runs.
    own = step.queue_type_id or plan.queue_type_id
    return own == queue_type.pk if own else queue_type.is_default
