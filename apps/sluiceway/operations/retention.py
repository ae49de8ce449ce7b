"""Pruning a client's finished processes on request."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.utils import timezone

from sluiceway.operations import report
from sluiceway.operations.access import Actor
from sluiceway.processes import pruning
from sluiceway.workflows.models import Workflow


class PrunePreview(NamedTuple):
    processes: int
    cutoffs: dict[int, datetime]


def preview(actor: Actor, older_than: timedelta | None = None) -> PrunePreview:
    """`older_than` stands in for the engine's period. A workflow's own period still wins."""
    actor.require("prune")
    workflows = actor.visible(Workflow)
    cutoffs = pruning.cutoffs(workflows, timezone.now(), older_than)
    if not cutoffs and workflows.exists():
        raise ValidationError(
            {"older_than": "No period is set for keeping finished processes. Set one, or give an age."}
        )
    return PrunePreview(sum(map(len, pruning.due(cutoffs))), cutoffs)


def prune(
    actor: Actor, previewed: PrunePreview, on_progress: Callable[[int], None] = lambda done: None
) -> int:
    """Delete what was previewed, and return how many processes that was."""
    actor.require("prune")
    own = actor.visible(Workflow).values_list("pk", flat=True)
    done = 0
    try:
        for deleted in pruning.prune({pk: previewed.cutoffs[pk] for pk in own if pk in previewed.cutoffs}):
            on_progress(done := done + deleted)
    finally:
        if done:
            report.record(actor, "pruned", f"Pruned {report.count(done, 'process')}.")
    return done
