import re
from collections import Counter
from email import message_from_bytes
from itertools import pairwise
from threading import Thread

import pytest
from django.contrib.auth.models import Group, User
from rest_framework.test import APIClient

from sluiceway.demo import files, setup
from sluiceway.demo.carrier import REQUESTS_PER_SECOND, Carrier
from sluiceway.demo.shop import make_order
from sluiceway.operations import tokens
from sluiceway.operations.access import Actor
from sluiceway.processes.models import Action, Process
from sluiceway.states import ActionState, Kind, ProcessState
from tests.harness import wait_until


@pytest.fixture
def carrier(demo):
    with Carrier(**setup.carrier_account()) as server:
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield
        server.shutdown()


@pytest.fixture
def api(demo):
    user = User.objects.create(username="shop")
    user.groups.set(Group.objects.filter(name__in=["Operator", "Order approvers"]))
    client = APIClient()
    client.credentials(HTTP_AUTHORIZATION=f"Token {tokens.create(Actor.system(), user)[1]}")
    return client


def test_five_hundred_orders_each_end_or_wait_for_a_person(start_engine, carrier, api, settings):
    orders = {order["number"]: order for order in (make_order("A", position) for position in range(500))}
    large = {number for number, order in orders.items() if order["total"] >= 1000}
    start_engine("erp", "carrier")

    answers = Counter()
    for position, (number, order) in enumerate(orders.items()):
        for _ in range(2 if position % 10 == 0 else 1):
            start = {"workflow": "shop-orders", "key": number, "input": order}
            answers[api.post("/api/processes/", start, format="json").status_code] += 1
    assert answers == {201: 500, 200: 50}

    # Some scans come before their order waits for them, and some after.
    for number in orders:
        scan = {"workflow": "shop-orders", "key": number, "name": "scanned"}
        assert api.post("/api/signals/", scan, format="json").status_code < 300

    approvals = Action.objects.filter(kind=Kind.APPROVAL, state=ActionState.SLEEPING).order_by("pk")
    wait_until(lambda: approvals.count() == len(large) == 50, 60, "the large orders to ask for approval")
    for action in list(approvals[10:]):
        assert api.post(f"/api/actions/{action.pk}/approve/").status_code in (200, 202)
    succeeded = Process.objects.filter(state=ProcessState.SUCCEEDED)
    wait_until(lambda: succeeded.count() == 490, 90, "the orders to end")

    shipped = set(succeeded.values_list("key", flat=True))
    assert {action.process.key for action in approvals} == orders.keys() - shipped <= large
    listed = api.get("/api/actions/", {"state": "sleeping"}).json()["results"]
    assert [action["transition"] for action in listed] == ["approve"] * 10

    writes = sorted(files.entries("erp"), key=lambda write: write["began"])
    assert sorted(write["number"] for write in writes) == sorted(orders)
    assert all(earlier["ended"] <= later["began"] for earlier, later in pairwise(writes))

    requests = files.entries("carrier")
    assert {request["status"] for request in requests} == {201, 429, 500}
    arrivals = [request["at"] for request in requests]
    assert all(later - at >= 1 for at, later in zip(arrivals, arrivals[REQUESTS_PER_SECOND:], strict=False))

    sales = files.entries("labels")
    parcels = [f"{number}/{n + 1}" for number in shipped for n in range(len(orders[number]["parcels"]))]
    assert sorted(sale["parcel"] for sale in sales) == sorted(parcels)

    kept = b"".join(path.read_bytes() for path in settings.EMAIL_FILE_PATH.iterdir())
    mails = [message_from_bytes(text) for text in kept.split(b"-" * 79 + b"\n")[:-1]]
    told = [(mail["To"], label) for mail in mails for label in re.findall(r"L\d+", mail.get_payload())]
    sold = [(orders[sale["parcel"].partition("/")[0]]["email"], sale["label"]) for sale in sales]
    assert (len(mails), sorted(told)) == (490, sorted(sold))
