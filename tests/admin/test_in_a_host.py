"""A host project's own choices: the admin's path, ATOMIC_REQUESTS, and how numbers are written."""

import pytest
from django.db import connection

from sluiceway.operations import starting, workflows
from sluiceway.processes.models import Action, Monitor, Process
from sluiceway.queues.models import QueueType
from sluiceway.testing import Rehearsal


@pytest.mark.urls("tests.admin.host_urls")
def test_links_keep_to_the_admins_path_and_ids_keep_their_digits(admin, system, settings):
    settings.LANGUAGE_CODE, settings.USE_THOUSAND_SEPARATOR = "de", True
    deployed = workflows.import_file(
        system, "{name: flow, transitions: [{name: a, for_each: [1], delay: 1h}]}"
    )
    Process.objects.create(
        pk=12344,
        client_id=1,
        workflow=deployed.workflow,
        version=deployed.version,
        lane="",
        state="removed",
        finished_at="2027-01-01T00:00Z",
    )
    with Rehearsal() as rehearsal:
        process = starting.start(system, "flow")
        rehearsal.run()

    for page in map(
        admin.open, (process, Process, Action.objects.get(), Monitor, QueueType, deployed.workflow)
    ):
        addresses = page.main.xpath(".//@href|.//@formaction|.//@hx-get")
        assert all(address.startswith(("/back/office/", "?", "#")) for address in addresses)
        assert "12.345" not in page.source


def test_a_verb_gets_its_answer_under_atomic_requests(cluster, admin, monkeypatch):
    cluster.start()
    monkeypatch.setitem(connection.settings_dict, "ATOMIC_REQUESTS", True)

    page = admin.open(QueueType).press("Stop")

    assert "pending" not in page.messages
    assert page.column("Status") == ["■ STOP"]


def test_without_a_dispatcher_the_page_says_so_and_an_order_is_pending(transactional_db, admin):
    page = admin.open(QueueType).press("Stop")

    assert "No dispatcher answers" in page.text
    assert "is pending: no dispatcher is running" in page.messages
