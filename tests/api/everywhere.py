"""One thing of each kind, and a request for every route that aims at them."""

import re

from django.urls import URLResolver

import sluiceway
from sluiceway import urls
from sluiceway.api.verbs import BulkVerb
from sluiceway.operations import alerts, calendars, clients, queue_types, secrets, windows
from sluiceway.processes.models import LogChunk, Runtime
from sluiceway.queues.models import Host, Worker
from tests.api.conftest import SYSTEM, add_action, deploy

MARK = "zebra"


def furnish(owner):
    """The id of one thing of each kind in client 1, by resource. Every name holds the mark."""
    clients.rename(SYSTEM, 1, MARK)
    queue_type = queue_types.create(SYSTEM, name=MARK)
    calendar = calendars.create(SYSTEM, name=MARK)
    windows.replace(SYSTEM, queue_type, [{"opens": "01:00", "closes": "02:00", "calendar": calendar}])
    workflow = deploy(f"""
        name: {MARK}
        web_service: true
        triggers: [{{event: order_paid}}]
        transitions: [{{name: {MARK}, approval: {{message: {MARK}, group: Buyers}}, queue: {MARK}}}]
    """)
    process = sluiceway.start(MARK, {MARK: 1}, key=MARK)
    action = add_action(
        process, "sleeping", queue_type, kind="approval", input={"group": "Buyers"}, attempt=1
    )
    LogChunk.objects.create(action=action, attempt=1, position=0, text=MARK)
    Runtime.objects.create(workflow=workflow, transition=MARK, seconds=[1])
    host = Host.objects.create(name=MARK, pid=1)
    Worker.objects.create(queue_type=queue_type, host=host)
    recipient = alerts.create(SYSTEM, name=MARK, address=f"{MARK}@example.com")
    alerts.send_test(SYSTEM, recipient)
    return {
        "alert-recipients": recipient.pk,
        "queue-types": queue_type.pk,
        "calendars": calendar.pk,
        "workflows": workflow.pk,
        "secrets": secrets.put(SYSTEM, MARK, "long enough").pk,
        "processes": process.pk,
        "actions": action.pk,
        "orders": owner.post(f"processes/{process.pk}/stop/", status=202)["id"],
        "clients": 1,
        "hosts": host.pk,
        "tokens": owner.token[:15],
        "services": MARK,
    }


def routes(patterns=urls.urlpatterns, prefix="/"):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern))
        elif pattern.name != "healthz":
            yield prefix + str(pattern.pattern), pattern.callback.cls(**pattern.callback.initkwargs)


def requests(things):
    """Each as (method, path, body, whether it names one of the things)."""
    process = things["processes"]
    bodies = {
        "processes-start": [{"workflow": MARK}, [{"workflow": MARK}]],
        "signals": [{"name": "go", "process": process}, {"name": "go", "workflow": MARK, "key": MARK}],
        "queue-types-delete": [{"ids": [things["queue-types"]]}],
        "members-replace": [{"members": []}],
        **{
            name: [{"changes": [{"queue_type": things["queue-types"], "workers": 2}]}]
            for name in ("what-if", "what-if-apply")
        },
    }
    for template, view in routes():
        thing = things.get(template.split("/")[2] if template.startswith("/api") else "")
        path = re.sub("<.*?>", str(thing), template) + "?timeout=0" * ("services" in template)
        for method in set(view.allowed_methods) - {"OPTIONS", "HEAD"}:
            route = view.route_for(method)
            if isinstance(view, BulkVerb):
                example = {name: value for name, value in route.example.items() if name != "ids"}
                yield method, path, example | {"ids": [thing]}, True
                yield method, path, example | {"all": True}, False
            elif route and route.name in bodies:
                yield from ((method, path, body, True) for body in bodies[route.name])
            else:
                yield method, path, route and route.example, "<" in template
            if method == "GET" and getattr(type(view), "export", None):
                yield method, f"{path}?format=csv", None, False
