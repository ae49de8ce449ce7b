"""Processes that have missed their workflow's deadline, or are forecast to."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import F
from django.utils import timezone

from sluiceway.dispatcher.alerts import incidents
from sluiceway.dispatcher.forecasting.prospects import foresee
from sluiceway.processes.models import Process
from sluiceway.queues.models import Incident, Recipient
from sluiceway.states import LIVE_PROCESS
from sluiceway.workflows.models import WorkflowVersion

KIND = Incident.Kind.DEADLINE
MOST_PROCESSES = 20_000  # The oldest.
# An incident clears only with this share of the deadline to spare, or a wavering forecast would repeat it.
SPARE = 0.1


def watch_deadlines() -> None:
    clients = set(Recipient.objects.filter(deadline=True).values_list("client", flat=True))
    if not clients:
        return
    now, watched = timezone.now(), _watched(clients)
    in_doubt = any(created_at + allowed > now for _client, created_at, allowed in watched.values())
    finishes = dict(foresee().finishes()) if in_doubt else {}
    late, undecided = {}, set()
    for pk, (client_id, created_at, allowed) in watched.items():
        taken = finishes.get(pk, now) - created_at
        if taken > allowed:
            late[pk] = client_id
        elif pk not in finishes or taken > allowed * (1 - SPARE):
            undecided.add(pk)

    def describe(ids: Sequence[int]) -> dict[int, str]:
        texts = {}
        for pk, name in Process.objects.filter(pk__in=ids).order_by("pk").values_list("pk", "workflow__name"):
            _client, created_at, allowed = watched[pk]
            due = created_at + allowed
            outlook = (
                "has missed" if due < now else f"is forecast to end at {_spell(finishes.get(pk, now))}, after"
            )
            texts[pk] = f"{name} {pk} {outlook} its deadline of {_spell(due)}."
        return texts

    incidents.keep(KIND, late, undecided)
    incidents.report(KIND, describe)


def _watched(clients: set[int]) -> dict[int, tuple[int, datetime, timedelta]]:
    """The live processes that have a deadline, each with its client, its start and the time allowed."""
    versions = WorkflowVersion.objects.filter(workflow__client__in=clients).exclude(deadline=None)
    allowed = dict(versions.values_list("pk", "deadline"))
    live = Process.objects.filter(state__in=LIVE_PROCESS, version__in=allowed)
    # Sorted by a sum, so that neither database walks the primary key through all that has finished.
    rows = live.order_by(F("pk") + 0).values_list("pk", "client", "created_at", "version")[:MOST_PROCESSES]
    return {pk: (client, at, period) for pk, client, at, version in rows if (period := allowed[version])}


def _spell(moment: datetime) -> str:
    return f"{timezone.localtime(moment):%Y-%m-%d %H:%M:%S %Z}"
