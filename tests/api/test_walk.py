"""Every route in the URL configuration, aimed at one client's things by those who must not reach them."""

import re

import pytest
from django.apps import apps
from django.db import transaction
from django.urls import URLResolver
from knox.models import AuthToken

import sluiceway
from sluiceway import urls
from sluiceway.api.verbs import BulkVerb
from sluiceway.operations import calendars, clients, queue_types, secrets, windows
from sluiceway.operations.access import rights
from sluiceway.processes.models import LogChunk, Order, Runtime
from sluiceway.queues.models import Client, Engine, Host, Leadership, Worker
from tests.api.conftest import SYSTEM, Caller, add_action, deploy

pytestmark = pytest.mark.both_databases
MARK = "zebra"


@pytest.fixture
def owner(db):
    return Caller(f"{MARK}-keeper", is_superuser=True)


@pytest.fixture
def things(owner):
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
    action = add_action(process, "sleeping", queue_type, kind="approval", awaited="Buyers", attempt=1)
    LogChunk.objects.create(action=action, attempt=1, position=0, text=MARK)
    Runtime.objects.create(workflow=workflow, transition=MARK, seconds=[1])
    host = Host.objects.create(name=MARK, pid=1)
    Worker.objects.create(queue_type=queue_type, host=host)
    return {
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


def stored(actor=None):
    """Every row or, with an actor, those of its client and of the engine."""
    found = {}
    for model in apps.get_models(include_auto_created=not actor):
        if (
            "sluiceway" in model._meta.app_label
            and model not in (Leadership, Client)
            and not model._meta.proxy
        ):
            found[model] = list((actor.visible(model) if actor else model.objects).order_by("pk").values())
    found[Engine][0].pop("revision")
    found[Client] = list(Client.objects.filter(pk=1).values("name", "stopped", "members"))
    found[AuthToken] = list(AuthToken.objects.filter(user__is_superuser=True).values())
    return found


def walk(caller, things, **headers):
    for method, path, body, named in requests(things):
        response = caller.send(method, path, body, **headers)
        text = response.getvalue().decode()
        # A refusal may quote what the request itself said.
        assert MARK not in text.replace(f'\\"{MARK}\\"', "" if MARK in f"{path}{body}" else MARK), path
        yield method, path, named, response.status_code


def test_the_walk_reaches_its_things_when_their_owner_takes_it(owner, things):
    for method, path, body, _ in requests(things):
        with transaction.atomic():
            status = owner.send(method, path, body).status_code
            transaction.set_rollback(True)
        assert status < 300 or status == 409, (method, path, status)


def test_a_user_of_another_client_sees_and_changes_nothing(things):
    north = clients.create(SYSTEM, "North")
    every_right = [name for name, right in rights().items() if right.model not in (Engine, Host)]
    stranger = Caller("stranger", *every_right, groups=["Buyers"], is_staff=True)
    north.members.add(stranger.user)
    before = stored(SYSTEM)

    for method, path, named, status in walk(stranger, things):
        assert status in ((400, 403, 404) if named else (200, 201, 202, 403)), (method, path)
    assert {status for *_, status in walk(stranger, things, **{"Sluiceway-Client": "1"})} == {403}

    assert stored(SYSTEM) == before
    for order in Order.objects.filter(client=north):
        kind = "queue-types" if order.verb.endswith(("_queue", "_workers")) else "workflows"
        assert things[kind] not in order.targets
        assert order.targets == [] or order.verb.endswith(("_queue", "_workers", "_workflow"))


def test_staff_without_a_permission_see_and_change_nothing(things):
    Client.objects.filter(pk=1).update(name="Main")
    staff = Caller("staff", is_staff=True)
    before = stored()

    answered = {path for _, path, _, status in walk(staff, things) if status not in (403, 404)}

    assert answered == {"/api/clients/", "/api/schema/", "/api/docs/", "/api/workflows/schema/"}
    assert stored() == before


def test_nothing_but_the_health_check_answers_without_a_token(owner, things):
    owner.browser.defaults.clear()

    assert {(path, status) for _, path, _, status in walk(owner, things) if status != 401} == {
        ("/api/docs/", 302)
    }
    assert owner.get("/healthz", 503) == {"database": True, "redis": True, "dispatcher": False}
