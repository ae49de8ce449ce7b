"""From the names, ids and filters on a command line to the rows that they mean."""

from typing import Any

from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from sluiceway.errors import did_you_mean
from sluiceway.management.arguments import option, whole_number
from sluiceway.operations import queue_types, report
from sluiceway.operations.access import Actor, M
from sluiceway.processes.models import Action, Process
from sluiceway.states import ActionState, ProcessState
from sluiceway.workflows.models import Workflow

PROCESS_FILTERS = (
    option("--workflow", metavar="NAME", help="Those of this workflow."),
    option(
        "--state",
        choices=[*map(str, ProcessState)],
        metavar="STATE",
        help="Those in this state: %(choices)s.",
    ),
    option("--key", help="Those with this key."),
)
ACTION_FILTERS = (
    option("--process", type=whole_number(), metavar="ID", help="Those of this process."),
    option("--queue", metavar="NAME", help="Those of this queue type."),
    option(
        "--state", choices=[*map(str, ActionState)], metavar="STATE", help="Those in this state: %(choices)s."
    ),
    option("--transition", metavar="NAME", help="Those of this transition."),
)


def named(actor: Actor, model: type[M], name: str) -> M:
    rows = actor.visible(model)
    names = list(rows.values_list("name", flat=True))
    if name in names:
        return rows.filter(name=name)[0]
    hint = did_you_mean(name, names) or (f" There are: {report.listing(names)}." if names else "")
    raise ValidationError(f'There is no {model._meta.verbose_name} "{name}".{hint}')


def user(name: str) -> Any:
    users = get_user_model()
    try:
        return users._default_manager.get_by_natural_key(name)
    except users.DoesNotExist:
        raise ValidationError(
            f'There is no user "{name}". Add one in the admin, or with createsuperuser.'
        ) from None


def processes(actor: Actor, workflow: str | None, state: str | None, key: str | None) -> QuerySet[Process]:
    chosen = None if workflow is None else named(actor, Workflow, workflow)
    return _narrow(actor.visible(Process), workflow=chosen, state=state, key=key)


def actions(
    actor: Actor, process: int | None, queue: str | None, state: str | None, transition: str | None
) -> QuerySet[Action]:
    return _narrow(
        actor.visible(Action).filter(superseded=0),
        process=None if process is None else actor.get(Process.objects.only("pk"), process),
        queue_type=None if queue is None else queue_types.named(actor, queue),
        state=state,
        transition=transition,
    )


def selection(actor: Actor, matching: QuerySet[M], ids: list[int], filters: dict[str, Any]) -> list[int]:
    """The targets of a verb, fixed now, so that it reaches no more than its confirmation counted."""
    if bool(ids) == any(value is not None for value in filters.values()):
        options = ", ".join(f"--{name}" for name in filters)
        raise ValidationError(f"Give either ids, or at least one of {options}.")
    return actor.ids(matching.model, ids or matching)


def _narrow(rows: QuerySet[M], **filters: Any) -> QuerySet[M]:
    return rows.filter(**{name: value for name, value in filters.items() if value is not None})
