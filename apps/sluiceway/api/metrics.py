"""Prometheus metrics of one client. Each is read from an index, or from a bounded number of rows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import quantiles
from typing import Any

from django.db.models import Func, OuterRef, Subquery
from django.http import HttpResponse
from django.utils import timezone
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from rest_framework.request import Request

from sluiceway.api.base import View, route
from sluiceway.broker import bell
from sluiceway.operations import engine, live
from sluiceway.operations.access import Actor
from sluiceway.operations.hints import needing_attention
from sluiceway.processes.models import Action, Process, Runtime
from sluiceway.queues.models import Engine, QueueType
from sluiceway.states import LIVE_ACTION, ActionState

RECENT_PROCESSES = 1000
HEAD_OF_LINE = 200
OUTCOMES = [state.value for state in ActionState if state not in LIVE_ACTION]
QUEUE_GAUGES = {
    "waiting": "Actions that lack a slot, and processes that the queue's stop keeps queued.",
    "hold": "Executable actions that the stop of a process, workflow or client keeps back.",
    "used_slots": "Running actions.",
    "limit": "How many actions may run at once.",
    "live_workers": "Workers that are up.",
}


class MetricsView(View):
    @route("metrics", "Prometheus metrics", needs="view_queuetype")
    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(generate_latest(Metrics(self.actor)), content_type=CONTENT_TYPE_PLAIN_0_0_4)


class Metrics(Collector):
    def __init__(self, actor: Actor) -> None:
        self.actor = actor

    def collect(self) -> Iterator[Metric]:
        yield from self.engine()
        yield from self.queues()
        if self.actor.may("view_process"):
            yield from self.processes()

    def engine(self) -> Iterator[Metric]:
        pulse = bell.dispatcher_pulse()
        yield gauge("redis_up", "Whether Redis answers.", "", [(bell.redis_answers(),)])
        yield gauge("dispatcher_up", "Whether a dispatcher leads.", "", [(bool(pulse),)])
        lag = [(float(pulse["lag"]),)] if "lag" in pulse else []
        yield gauge("dispatcher_lag_seconds", "How far the dispatcher is behind.", "", lag)
        disabled = Engine.get().workflows_disabled
        yield gauge("workflows_disabled", "Whether workflows are disabled.", "", [(disabled,)])

    def queues(self) -> Iterator[Metric]:
        queue_types = list(self.actor.visible(QueueType))
        states = live.states(queue_types)
        named = {each.pk: (each.client_id, each.name) for each in queue_types}
        labels = "client queue_type"
        for name, meaning in QUEUE_GAUGES.items():
            values = [(*named[pk], getattr(states[pk], name)) for pk in named]
            yield gauge(f"queue_{name}", meaning, labels, values)
        stopped = [(*named[pk], states[pk].status is live.Status.STOP) for pk in named]
        yield gauge("queue_stopped", "Whether the queue is stopped.", labels, stopped)
        waits = [(*named[pk], _oldest_wait(pk) if states[pk].waiting else 0) for pk in named]
        yield gauge("queue_oldest_wait_seconds", "The longest present wait for a slot.", labels, waits)

        # A count for each pair only steps along the index, where GROUP BY would compare every entry.
        ended = Action.objects.filter(queue_type=OuterRef("pk")).values(n=Func("pk", function="COUNT"))
        counts = {f"n_{state}": Subquery(ended.filter(state=state)) for state in OUTCOMES}
        outcomes = [
            (*named[pk], state, number)
            for pk, *numbers in QueueType.objects.filter(pk__in=named)
            .annotate(**counts)
            .values_list("pk", *counts)
            for state, number in zip(OUTCOMES, numbers, strict=True)
        ]
        yield gauge("actions_finished", "Finished actions that are stored.", f"{labels} state", outcomes)

    def processes(self) -> Iterator[Metric]:
        client, own = self.actor.client_id, self.actor.visible(Process)
        states = [(client, *item) for item in vars(engine.counts(self.actor)).items()]
        yield gauge("processes", "Unfinished processes.", "client state", states)
        attention = [(client, own.filter(needing_attention()).count())]
        yield gauge("processes_needing_attention", "Processes that wait for a person.", "client", attention)

        recent = Counter(own.order_by("-pk").values_list("workflow__name", "state")[:RECENT_PROCESSES])
        values = [(client, *kind, number) for kind, number in recent.items()]
        meaning = f"The last {RECENT_PROCESSES} processes."
        yield gauge("recent_processes", meaning, "client workflow state", values)

        runtimes = self.actor.visible(Runtime).values_list("workflow__name", "transition", "seconds")
        durations = [
            (client, workflow, transition, quantile, value)
            for workflow, transition, seconds in runtimes
            if seconds
            for quantile, value in _quantiles(seconds)
        ]
        meaning = "How long a transition's latest successful actions took."
        yield gauge("action_duration_seconds", meaning, "client workflow transition quantile", durations)


def gauge(name: str, meaning: str, labels: str, rows: Iterable[tuple[Any, ...]]) -> Metric:
    """Each row is its labels' values, and then its own."""
    family = GaugeMetricFamily(f"sluiceway_{name}", meaning, labels=labels.split())
    for *values, number in rows:
        family.add_metric([str(value) for value in values], float(number))
    return family


def _oldest_wait(queue_type_id: int) -> float:
    """Ids rise with age, so the oldest is among the first few, even if retried actions lead them."""
    moments = [
        moment
        for state in (ActionState.WAITING, ActionState.READY)
        for moment in Action.objects.filter(state=state, queue_type=queue_type_id)
        .order_by("pk")
        .values_list("executable_at", flat=True)[:HEAD_OF_LINE]
        if moment
    ]
    return max(0, (timezone.now() - min(moments)).total_seconds()) if moments else 0


def _quantiles(seconds: list[float]) -> list[tuple[str, float]]:
    tenths = quantiles(seconds if len(seconds) > 1 else seconds * 2, n=10, method="inclusive")
    return [("0.5", tenths[4]), ("0.9", tenths[8]), ("1", max(seconds))]
