"""The engine as a whole: its settings, its counts and Cleanup Now."""

from dataclasses import dataclass
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Count, Max, QuerySet

from sluiceway.operations import orders, saving
from sluiceway.operations.access import Actor
from sluiceway.operations.hints import counted
from sluiceway.processes.models import Order, Process
from sluiceway.queues.models import Client, Engine
from sluiceway.states import LIVE_PROCESS, ProcessState


def edit(actor: Actor, **changes: Any) -> Engine:
    with saving.locked() as engine:
        return save(actor, saving.assign(engine, changes))


def save(actor: Actor, engine: Engine) -> Engine:
    """Store edited settings, such as a form's instance."""
    with saving.locked():
        before = saving.authorise(actor, engine)
        saving.validate(engine)
        saving.store(actor, engine, before, "the engine's settings", client_id=None)
    return engine


def disable(actor: Actor) -> Engine:
    """Admit no more processes. Starts are accepted and stay queued; admitted processes go on."""
    return edit(actor, workflows_disabled=True)


def enable(actor: Actor) -> Engine:
    return edit(actor, workflows_disabled=False)


@dataclass(frozen=True)
class Counts:
    queued: int = 0
    ready: int = 0
    running: int = 0


def counts(actor: Actor) -> Counts:
    """How many of the client's processes are queued, ready and running. The caller decides who may see."""
    return _count(actor.visible(Process))


def _count(processes: QuerySet[Process]) -> Counts:
    counts = (counted(processes.filter(state=state)) for state in LIVE_PROCESS)
    return Counts(*Engine.objects.values_list(*counts).get())


@dataclass(frozen=True)
class CleanupPreview:
    queued: int
    ready: int
    by_workflow: dict[str, int]  # The largest first.
    through: int  # Hand this to `cleanup`, and it spares whatever was started since.

    @property
    def total(self) -> int:
        return self.queued + self.ready


def preview_cleanup(actor: Actor, every_client: bool = False) -> CleanupPreview:
    _require_cleanup(actor, every_client)
    through = _last_process_id()
    doomed = (Process.objects.all() if every_client else actor.visible(Process)).filter(
        state__in=[ProcessState.QUEUED, ProcessState.READY], started_at=None, pk__lte=through
    )
    by_state = _count(doomed)
    by_workflow = doomed.values_list("workflow__name").annotate(total=Count("pk")).order_by("-total")
    return CleanupPreview(by_state.queued, by_state.ready, dict(by_workflow), through)


def cleanup(actor: Actor, through: int | None = None, every_client: bool = False) -> Order:
    """Remove the client's queued and ready processes that exist now and never started an action."""
    _require_cleanup(actor, every_client)
    last = _last_process_id()
    arguments = {"through": last if through is None else min(through, last)}
    return orders.await_outcome(orders.place(actor, Order.Verb.CLEANUP, [], arguments, every_client))


def _require_cleanup(actor: Actor, every_client: bool) -> None:
    actor.require("cleanup")
    if every_client and Client.objects.exclude(pk=Client.OVERSEER).exclude(pk__in=actor.clients()).exists():
        raise PermissionDenied("Only a member of every client may clean up all of them. Clean up your own.")


def _last_process_id() -> int:
    return int(Process.objects.aggregate(last=Max("pk", default=0))["last"])
