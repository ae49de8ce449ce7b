from django.urls import path

from sluiceway.api import manual
from sluiceway.api.resources import (
    actions,
    alerts,
    calendars,
    clients,
    engine,
    forecast,
    hosts,
    processes,
    queue_types,
    report,
    secrets,
    services,
    signals,
    tokens,
    windows,
    workflows,
)

resources = [
    pattern
    for module in (
        *(engine, queue_types, windows, forecast, calendars, workflows, secrets),
        *(processes, services, signals, actions, report, alerts, clients, hosts, tokens),
    )
    for pattern in module.urlpatterns
]

urlpatterns = [
    *resources,
    path("schema/", manual.SchemaView.as_view(), name="schema"),
    path("docs/", manual.DocsView.as_view(), name="docs"),
]
