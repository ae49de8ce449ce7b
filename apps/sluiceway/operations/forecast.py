"""When each live process will finish, and when each queue type's backlog clears.

It is worked out by whoever asks, so it costs nothing while nobody does, and never holds up the dispatcher.
"""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from threading import Lock

from sluiceway.dispatcher.forecasting.prospects import Clearing, Forecast, Prospect, Unknown, foresee
from sluiceway.dispatcher.forecasting.survey import Basis, Kin
from sluiceway.operations.access import Actor
from sluiceway.policy.forecast.results import Doubt
from sluiceway.processes.models import Process
from sluiceway.queues.models import Engine, QueueType
from sluiceway.states import LIVE_PROCESS

# A forecast that took this many processes and jobs is kept for a second, and a larger one for longer.
SIZE_PER_SECOND, LONGEST_KEPT = 1000, 5
ALWAYS_FRESH = 200


@dataclass
class _Kept:
    forecast: Forecast | None = None
    until: float = 0


_lock = Lock()


@cache
def _kept() -> _Kept:
    return _Kept()


def current() -> Forecast:
    """Of all clients. A large one is kept for a few seconds, unless a setting changes."""
    with _lock:
        kept = _kept()
        if not (
            kept.forecast
            and time.monotonic() < kept.until
            and kept.forecast.revision == Engine.get().revision
        ):
            kept.forecast = foresee()
            seconds = min(kept.forecast.size / SIZE_PER_SECOND, LONGEST_KEPT)
            kept.until = time.monotonic() + seconds if kept.forecast.size > ALWAYS_FRESH else 0
        return kept.forecast


def of_processes(actor: Actor, processes: Iterable[Process], work_out: bool = True) -> dict[int, Prospect]:
    """By id, for those that are live. The caller has checked that its actor may see them."""
    live = [row for row in processes if row.state in LIVE_PROCESS and row.client_id == actor.client_id]
    if not work_out:
        return {row.pk: Prospect(None, None, Unknown(Doubt.NOT_YET), Basis.WHOLE) for row in live}
    forecast = current() if live else None
    return {row.pk: forecast.process(row.pk, row.started_at, _kin(row)) for row in live if forecast}


def _kin(row: Process) -> Kin:
    return row.version_id, row.lane, row.priority, row.stopped, frozenset(row.steps)


def of_queue_types(actor: Actor) -> dict[int, Clearing]:
    """By id, for those of the actor's that have work now or to come."""
    actor.require("view_queuetype")
    visible = set(actor.visible(QueueType).values_list("pk", flat=True))
    return {pk: clearing for pk, clearing in current().queues.items() if pk in visible}
