"""How long each queue type's oldest action has waited for a slot."""

from collections.abc import Collection
from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone

from sluiceway.processes.models import Action
from sluiceway.queues.models import QueueType
from sluiceway.states import ActionState

# Ids rise with age, so the oldest is among the first few, even if retried actions lead them.
HEAD_OF_LINE = 200


def oldest_waits(queue_ids: Collection[int]) -> dict[int, float]:
    """In seconds, and 0 where nothing waits. One query, whatever the backlog."""
    now = timezone.now()
    heads = QueueType.with_deleted.filter(pk__in=queue_ids).values_list(
        "pk", _earliest(ActionState.WAITING), _earliest(ActionState.READY)
    )
    return {pk: (now - min([now, *filter(None, moments)])).total_seconds() for pk, *moments in heads}


def in_order(state: str, queue_type: OuterRef) -> QuerySet[Action, Any]:
    """The ids of a queue type's actions in one state, oldest first."""
    # Given an equality, PostgreSQL may walk the primary key past all history. Only our index has this order.
    rows = Action.objects.filter(state=state, queue_type__gte=queue_type, queue_type__lte=queue_type)
    return rows.order_by("queue_type_id", "pk").values("pk")


def _earliest(state: ActionState) -> Subquery:
    head = in_order(state, OuterRef(OuterRef("pk")))[:HEAD_OF_LINE]
    return Subquery(Action.objects.filter(pk__in=head).order_by("executable_at").values("executable_at")[:1])
