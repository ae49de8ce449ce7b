"""Every route in the URL configuration, aimed at one client's things by those who must not reach them."""

import pytest
from django.apps import apps
from django.db import transaction
from knox.models import AuthToken

from sluiceway.operations import clients
from sluiceway.operations.access import rights
from sluiceway.processes.models import Order
from sluiceway.queues.models import Client, Engine, Host, Leadership
from tests.api.conftest import SYSTEM, Caller
from tests.api.everywhere import MARK, furnish, requests

pytestmark = pytest.mark.both_databases


@pytest.fixture
def owner(db):
    return Caller(f"{MARK}-keeper", is_superuser=True)


@pytest.fixture
def things(owner):
    return furnish(owner)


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
