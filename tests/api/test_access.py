from datetime import timedelta

import pytest
from django.contrib.auth.models import Group, User
from django.core.exceptions import PermissionDenied
from django.test import Client as Browser
from django.utils import timezone
from knox.models import AuthToken

import sluiceway
from sluiceway.operations import clients, groups, tokens
from sluiceway.operations.access import Actor, rights
from sluiceway.processes.models import Order
from sluiceway.queues.models import Client, QueueType
from tests.api.conftest import SYSTEM, Caller, add_action, default_queue_type

pytestmark = pytest.mark.usefixtures("db")


def test_a_second_client_neither_locks_users_out_nor_shows_itself_to_them():
    veteran = Caller("veteran", groups=["Viewer"])
    User.objects.create(username="customer")
    assert veteran.all("queue-types/", "client") == [1]

    Client.objects.create(number=2, name="North")

    assert veteran.all("queue-types/", "client") == veteran.all("clients/", "number") == [1]
    assert veteran.get("queue-types/?client=2", 403) == {
        "detail": 'You are not a member of a client "2". Yours are: 1 Main.'
    }
    assert [user.username for user in Client.objects.get(pk=1).members.all()] == ["veteran"]
    assert "not a member of any" in Caller("newcomer", groups=["Viewer"]).get("engine/", 403)["detail"]


def test_the_client_is_chosen_by_a_header_or_a_parameter(api):
    api.post("clients/", {"name": "North"}, 201)
    both = Caller("both", groups=["Viewer"])
    for number in (1, 2):
        api("PUT", f"clients/{number}/members/", {"members": ["both"]})

    assert both.all("queue-types/", "client") == [1]
    assert both.all("queue-types/?client=North", "client") == [2]
    assert both.all("queue-types/", "client", **{"Sluiceway-Client": "2"}) == [2]
    api.post("clients/", {"name": "Again", "number": 2}, 400)


def test_client_0_sees_starts_and_stops_every_queue_and_does_nothing_else(api, pause):
    process = sluiceway.start("pause")
    north = clients.create(SYSTEM, "North").default_queue_type.pk

    assert api.all("queue-types/?client=0", "client") == [1, 2]
    assert [row["Client"] for row in api.csv("queue-types/?client=0&format=csv")] == ["1", "2"]
    order = api.post("queue-types/stop/?client=0", {"all": True}, 202)["id"]
    assert Order.objects.get(pk=order).targets == [default_queue_type().pk, north]
    api.post(f"queue-types/{north}/start/?client=0", status=202)

    api.patch(f"queue-types/{north}/?client=0", {"priority": 1}, 403)
    api.post("queue-types/?client=0", {"name": "mine"}, 403)
    for verb in ("modify", "resize", "kill-workers"):
        assert "Client 0" in api.post(f"queue-types/{north}/{verb}/?client=0", {}, 403)["detail"]
    api.get(f"processes/{process.pk}/?client=0", 403)


def test_the_groups_grant_what_their_names_say(pause):
    viewer, operator, designer = (Caller(name, groups=[name]) for name in ("Viewer", "Operator", "Designer"))
    stop = f"queue-types/{default_queue_type().pk}/stop/"
    harmless = {"name": "new", "transitions": [{"name": "nap", "delay": "1s"}]}
    command = {"name": "new", "transitions": [{"name": "list", "command": ["ls"]}]}

    assert [each.send("GET", "processes/").status_code for each in (viewer, operator, designer)] == [200] * 3
    assert [each.send("POST", stop).status_code for each in (viewer, operator, designer)] == [403, 202, 403]
    operator.post("workflows/", harmless, 403)
    designer.post("workflows/", harmless, 201)
    designer.post("workflows/", command, 403)
    operator.patch("engine/", {"booked_vcores": 100}, 403)


def test_migrating_again_leaves_an_edited_group_alone():
    for name, codenames in groups.GROUPS.items():
        assert Group.objects.get(name=name).permissions.count() == len(set(codenames) & rights().keys())
        assert set(codenames) <= rights().keys()
    Group.objects.get(name="Operator").permissions.clear()

    groups.create_groups()

    assert not Group.objects.get(name="Operator").permissions.exists()


def test_only_its_group_decides_or_skips_an_approval(pause):
    process = sluiceway.start("pause")
    asked = add_action(process, "sleeping", kind="approval", input={"group": "Buyers"})
    rejected = add_action(process, "failed", kind="approval", input={"group": "Buyers"})
    buyer, operator = Caller("buyer", groups=["Buyers"]), Caller("operator", groups=["Operator"])

    for path in (f"{asked.pk}/approve", f"{asked.pk}/reject", f"{rejected.pk}/skip"):
        assert '"Buyers"' in operator.post(f"actions/{path}/", status=403)["detail"]
    buyer.post(f"actions/{rejected.pk}/skip/", status=403)
    assert not Order.objects.exists()

    order = buyer.post(f"actions/{asked.pk}/approve/", {"comment": "Fine."}, 202)
    assert buyer.get(f"orders/{order['id']}/")["ordered_by"] == "buyer"
    operator.user.groups.add(Group.objects.get(name="Buyers"))
    operator.post(f"actions/{rejected.pk}/skip/", status=202)


def test_a_token_is_stored_hashed_and_ends_when_revoked_or_expired():
    caller = Caller("caller", groups=["Viewer"])
    assert caller.token not in str(list(AuthToken.objects.values()))

    made = caller.post("tokens/", {"lifetime": "900d"}, 201)
    assert made["expires_at"][:13] == caller.all("tokens/", "expires_at")[1][:13]
    second = Browser(headers={"Authorization": f"Token {made['token']}"})
    assert second.get("/api/engine/").status_code == 200
    Caller("other", groups=["Viewer"])("DELETE", f"tokens/{made['id']}/", status=404)
    caller("DELETE", f"tokens/{made['id']}/", status=204)
    assert second.get("/api/engine/").status_code == 401

    AuthToken.objects.update(expiry=timezone.now() - timedelta(seconds=1))
    caller.get("engine/", 401)


def test_nobody_but_a_superuser_makes_a_token_for_another(api):
    with pytest.raises(PermissionDenied):
        tokens.create(Actor.for_user(Caller("caller", groups=["Operator"]).user), api.user)


@pytest.mark.both_databases
@pytest.mark.parametrize("header", ["Token", "Token a b", "Token \xff\xfe", "Token \0", "Bearer x"])
def test_a_malformed_token_is_refused(client, header):
    assert client.get("/api/engine/", headers={"Authorization": header}).status_code == 401


def test_a_login_serves_the_manual_and_a_change_needs_its_csrf_token(api):
    browser = Browser(enforce_csrf_checks=True)
    assert browser.get("/api/docs/").url == "/admin/login/?next=/api/docs/"
    browser.force_login(api.user, "django.contrib.auth.backends.ModelBackend")

    page = browser.get("/api/docs/").text
    assert "swagger-ui-bundle.js" in page
    assert "//" not in page
    assert (
        browser.post("/api/queue-types/", {"name": "x"}, content_type="application/json").status_code == 403
    )
    assert QueueType.objects.count() == 1
