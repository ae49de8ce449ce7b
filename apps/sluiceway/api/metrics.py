"""Prometheus metrics of one client. Each is read from an index, or from a bounded number of rows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from statistics import quantiles
from typing import Any

from django.http import HttpResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from rest_framework.request import Request

from sluiceway.api.base import View, route
from sluiceway.broker import bell
from sluiceway.dispatcher.backlog import oldest_waits
from sluiceway.operations import engine, live, traffic
from sluiceway.operations.access import Actor
from sluiceway.operations.hints import needing_attention
from sluiceway.processes.models import Process, Runtime, Traffic
from sluiceway.queues.models import Engine, QueueType

RECENT_PROCESSES = 1000
QUEUE_COUNTERS = {
    "attempts_started": ("started", "Attempts that workers have begun."),
    "waiting_seconds": ("waited", "How long the started attempts had waited for a slot."),
    "running_seconds": ("ran", "How long the ended attempts had run."),
}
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
        waits = [(*named[pk], seconds) for pk, seconds in oldest_waits(named).items()]
        yield gauge("queue_oldest_wait_seconds", "The longest present wait for a slot.", labels, waits)

        totals = traffic.totals(named)
        for name, (part, meaning) in QUEUE_COUNTERS.items():
            yield counter(name, meaning, labels, [(*named[pk], getattr(totals[pk], part)) for pk in named])
        ended = [(*named[pk], word, getattr(totals[pk], word)) for pk in named for word in Traffic.OUTCOMES]
        yield counter("attempts_finished", "Attempts that have ended.", f"{labels} outcome", ended)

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


def _family(
    kind: type[GaugeMetricFamily | CounterMetricFamily],
    name: str,
    meaning: str,
    labels: str,
    rows: Iterable[tuple[Any, ...]],
) -> Metric:
    """Each row is its labels' values, and then its own."""
    family = kind(f"sluiceway_{name}", meaning, labels=labels.split())
    for *values, number in rows:
        family.add_metric([str(value) for value in values], float(number))
    return family


gauge, counter = partial(_family, GaugeMetricFamily), partial(_family, CounterMetricFamily)


def _quantiles(seconds: list[float]) -> list[tuple[str, float]]:
    tenths = quantiles(seconds if len(seconds) > 1 else seconds * 2, n=10, method="inclusive")
    return [("0.5", tenths[4]), ("0.9", tenths[8]), ("1", max(seconds))]
