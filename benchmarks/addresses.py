"""What `benchmarks.pages` opens: every list under each of its filters, and a page of each kind of row."""

from collections.abc import Iterator
from itertools import product
from typing import Any
from urllib.parse import urlencode

from django.contrib import admin
from django.urls import reverse

from benchmarks import history
from sluiceway.admin.base import ScopedAdmin
from sluiceway.admin.display import url
from sluiceway.api.base import Listing
from sluiceway.api.urls import resources
from sluiceway.operations.access import Actor
from sluiceway.processes.models import Action, Monitor, Overview, Process, QueueProcessor, Report
from sluiceway.queues.models import Engine, Host, QueueType
from sluiceway.workflows.models import Transition, Trigger, Workflow, WorkflowVersion

PROCESSES = [
    1,
    history.FAILED,
    history.LOOP,
    history.LOOP + history.BACKLOG,
    history.LOOP + history.BACKLOG + history.QUEUED,
]
ACTIONS = [1, 899_000, 1_000_000]


def lists() -> Iterator[str]:
    for model, pages in admin.site._registry.items():
        if isinstance(pages, ScopedAdmin) and model not in (Engine, Transition, Trigger):
            yield url(model)
    yield from (url(Monitor, "grouped"), url(Overview, period="week"), reverse("sluiceway:metrics"))
    for route in resources:
        view = vars(route.callback)["cls"]
        if issubclass(view, Listing) and hasattr(view, "get") and not route.pattern.converters:
            yield reverse(f"sluiceway:{route.name}")
    yield from ("/api/engine/", "/api/processes/?ordering=id", "/api/actions/?ordering=-id")


def filtered() -> Iterator[str]:
    queues = list(QueueType.objects.filter(client=1).values_list("pk", flat=True))
    flows = list(Workflow.objects.filter(client=1).values_list("pk", flat=True))
    states = ["succeeded", "failed", "cancelled"]
    of_processes = _combinations(state=[*states, "ready"], workflow=flows)
    of_actions = [
        *_combinations(state=[*states, "waiting"], queue_type=queues),
        *(
            {"process": history.LOOP, **each}
            for each in [{}, {"state": "failed"}, {"state": "succeeded"}, {"transition": "s0"}]
        ),
    ]
    for model, queries in {
        Process: [
            *of_processes,
            {"state": "stopped"},
            {"priority": 0},
            {"q": "order-500"},
            {"p": 200},
            {"parent": 1},
        ],
        QueueProcessor: [{"state": "queued"}, {"workflow": flows[-1]}, {"priority": 0}, {"o": "-5"}],
        Action: [
            *of_actions,
            *_combinations(workflow=flows, state=["succeeded", "waiting"]),
            {"state": "finished"},
            {"p": 200},
        ],
        Monitor: [*_combinations(queue_type=queues), {"state": "held"}],
        Report: [{"queue_type": queues[-1]}, {"workflow": flows[-1]}],
    }.items():
        yield from (url(model, **query) for query in queries)
    for name, queries in {
        "processes": [*of_processes, {"key": "order-500"}, {"needs_attention": "true"}, {"parent": 1}],
        "actions": [*of_actions, {"sleep": "approval"}, {"transition": "s2"}, {"transition": "unheard-of"}],
    }.items():
        yield from (f"/api/{name}/?{urlencode(query)}" for query in queries)


def details() -> Iterator[str]:
    for model, name, ids in [(Process, "processes", PROCESSES), (Action, "actions", ACTIONS)]:
        for pk in ids:
            yield from (url(model, "change", pk), f"/api/{name}/{pk}/")
    others: list[Any] = [Engine, Host, QueueType, Workflow, WorkflowVersion, Transition]
    for model in others:
        yield from (url(model, "change", row.pk) for row in Actor.system().visible(model).order_by("pk")[:2])
    yield from (
        url(QueueProcessor, "cleanup"),
        url(QueueType, "kill_worker", 1),
        url(Process, "cancel", history.LOOP),
    )


def _combinations(**choices: list[Any]) -> list[dict[str, Any]]:
    """Each filter alone, and with each value of the others."""
    every = product(*([None, *values] for values in choices.values()))
    return [
        {name: value for name, value in zip(choices, values, strict=True) if value is not None}
        for values in every
        if any(values)
    ]
