"""Every URL of ours, as those who must get nothing from it."""

import pytest
from django.apps import apps
from django.contrib import admin as django_admin
from django.contrib.auth import get_user_model
from django.test import Client as Browser
from django.urls import reverse
from django.utils import timezone
from knox.models import AuthToken

from sluiceway.admin.base import ScopedAdmin
from sluiceway.admin.display import url
from sluiceway.operations import (
    alerts,
    calendars,
    clients,
    queue_types,
    queues,
    secrets,
    starting,
    tokens,
    workflows,
)
from sluiceway.operations.access import Actor, rights
from sluiceway.processes.models import Action, Event, LogChunk, Order, Process
from sluiceway.queues.models import Alert, Calendar, Client, Engine, Host, QueueType, Recipient, Worker
from sluiceway.workflows.models import Secret, Transition, Trigger, Workflow, WorkflowVersion

MARK = "zebra"
WORKFLOW = """
name: zebra-flow
triggers: [{cron: "@daily", calendar: zebra-days}, {event: zebra-event}]
transitions:
  - {name: zebra-step, command: [echo, zebra], queue: zebra-queue}
  - {name: zebra-ask, approval: {message: zebra, group: Approvers}}
"""


@pytest.fixture
def foreign(system, settings):
    """A row of every kind, in client 2. Each has the mark in whatever a page could show of it."""
    settings.SLUICEWAY_ORDER_WAIT = 0
    owner = get_user_model().objects.create_user("zebra-user")
    client = clients.create(system, "zebra-client")
    actor = Actor.system(client, "zebra-user")
    queue_type = queue_types.create(actor, name="zebra-queue")
    calendar = calendars.create(actor, name="zebra-days")
    deployment = workflows.import_file(actor, WORKFLOW)
    process = starting.start(actor, "zebra-flow", {"zebra": 1}, key="zebra-key")
    Process.objects.update(needs_attention=True)
    action = Action.objects.create(
        client=client,
        process=process,
        version=deployment.version,
        queue_type=queue_type,
        transition="zebra-ask",
        kind="approval",
        state="sleeping",
        sleep="approval",
        awaited="Approvers",
        input={"message": "zebra"},
        output="zebra",
        attempt=1,
        executable_at=timezone.now(),
    )
    LogChunk.objects.create(action=action, attempt=1, position=0, text="zebra")
    host = Host.objects.create(name="host", pid=1)
    Worker.objects.create(host=host, queue_type=queue_type, pid=2)
    recipient = alerts.create(actor, name="zebra-team", address="zebra@example.com")
    return {
        Recipient: recipient,
        Alert: alerts.send_test(actor, recipient),
        Engine: Engine.get(),
        Client: client,
        Host: host,
        QueueType: queue_type,
        Calendar: calendar,
        Secret: secrets.put(actor, "zebra-secret", "value"),
        Workflow: deployment.workflow,
        WorkflowVersion: deployment.version,
        Transition: Transition.objects.first(),
        Trigger: Trigger.objects.first(),
        Process: process,
        Action: action,
        Order: queues.stop(actor, queue_type),
        Event: Event.objects.last(),
        AuthToken: tokens.create(actor, owner)[0],
    }


def our_admins():
    return [each for each in django_admin.site._registry.values() if isinstance(each, ScopedAdmin)]


def addresses(rows):
    """Every URL, with the admin that serves it and the row that it is about."""
    for model_admin in our_admins():
        row = rows[model_admin.opts.concrete_model]
        for pattern in model_admin.urls:
            arguments = {name: row.pk if name == "object_id" else 1 for name in pattern.pattern.converters}
            yield reverse(f"admin:{pattern.name}", kwargs=arguments), model_admin, row


def everything_stored():
    models = [
        model for model in apps.get_models(include_auto_created=True) if model._meta.app_label != "sessions"
    ]
    return {model: list(model._base_manager.order_by("pk").values_list()) for model in models}


def signed_in(user):
    browser = Browser()
    browser.force_login(user)
    return browser


def walk(browser, rows):
    """GET and POST everything, naming the rows in every way that a page takes. Yields each answer."""
    names = {"workflow": rows[Workflow].pk, "queue_type": rows[QueueType].pk, "process": rows[Process].pk}
    for address, model_admin, row in addresses(rows):
        yield address, browser.get(address)
        form = {"post": "yes", "client": 2, "_selected_action": row.pk, "workers": 3, **names}
        if address == url(model_admin.model):
            yield address, browser.get(address, headers={"HX-Request": "true"})
            for name, pk in {**names, "q": rows[Process].pk}.items():
                if name == "q" or model_admin.lookup_allowed(name, "1", None):
                    yield address, browser.get(address, {name: pk})
            for verb in getattr(model_admin, "verbs", []):
                yield (
                    f"{address} {verb.name}",
                    browser.post(address, {**form, "action": verb.name, "index": 0}),
                )
        elif address != f"{url(model_admin.model)}export/":  # One's own export is a line in the report.
            yield address, browser.post(address, form)


def test_every_model_of_ours_in_the_admin_is_scoped():
    ours = [model for model in django_admin.site._registry if model._meta.app_label.startswith("sluiceway")]

    assert {*ours, AuthToken} == {each.model for each in our_admins()}


def test_every_page_opens_for_the_owner_and_no_get_changes_anything(foreign, admin):
    browser = signed_in(admin.user)
    browser.post(url(Client, "switch"), {"client": 2})
    before = everything_stored()

    answers = {
        address: browser.get(
            f"{address}?workflow={foreign[Workflow].pk}" if address.endswith("/add/") else address
        )
        for address, _admin, _row in addresses(foreign)
    }

    assert answers.pop(url(Client, "switch")).status_code == 405
    assert {address: each.status_code for address, each in answers.items() if each.status_code >= 400} == {}
    assert (
        sum(MARK in each.content.decode().partition('id="content-main"')[2] for each in answers.values()) > 25
    )
    assert everything_stored() == before


@pytest.mark.both_databases
def test_a_user_of_another_client_sees_nothing_and_changes_nothing(foreign, staff):
    # Engine-wide verbs reach every client by design, which is why they have permissions of their own.
    engine_wide = {"kill_all_workers", "cleanup", "change_engine", "drain_host"}
    outsider = staff(*rights().keys() - engine_wide, groups=["Approvers"], clients=[1])
    browser, before = signed_in(outsider.user), everything_stored()

    for address, answer in walk(browser, foreign):
        assert MARK not in answer.getvalue().decode(), address
        assert answer.status_code < 500, address
    assert everything_stored() == before
    for model in (QueueType, Process, Action):
        assert MARK not in browser.post(url(model, "export")).getvalue().decode()
    assert MARK not in browser.get(reverse("admin:index"), {"all": ""}).content.decode()


def test_staff_with_no_permission_see_nothing_and_change_nothing(foreign, staff):
    nobody = staff(clients=[2])
    browser, before = signed_in(nobody.user), everything_stored()

    for address, answer in walk(browser, foreign):
        if address != url(Client, "switch"):
            assert answer.status_code == 403, address
            assert MARK not in answer.content.decode().replace("zebra-client", ""), address
    assert everything_stored() == before
    assert "sluiceway_" not in browser.get(reverse("admin:index"), {"all": ""}).content.decode()


def test_a_viewer_changes_nothing(foreign, staff):
    viewer = staff(*(codename for codename in rights() if codename.startswith("view_")), clients=[2])
    browser, before = signed_in(viewer.user), everything_stored()

    assert all(answer.status_code < 500 for _address, answer in walk(browser, foreign))
    assert everything_stored() == before


def test_without_a_login_every_url_leads_to_the_login_page(foreign):
    for address, _admin, _row in addresses(foreign):
        for answer in (Browser().get(address), Browser().post(address)):
            assert answer["Location"].startswith(reverse("admin:login")), address


def test_a_user_of_no_client_is_told_so_and_keeps_the_hosts_pages(foreign, staff):
    stranger = staff("view_queuetype", "view_group")

    assert "not a member of any client" in stranger.open(QueueType).text
    assert stranger.open(reverse("admin:auth_group_changelist")).status == 200


def test_autocomplete_offers_only_the_clients_own_rows(foreign, staff):
    query = {"app_label": "sluiceway_workflows", "model_name": "transition", "field_name": "queue_type"}

    answer = signed_in(staff("view_queuetype", clients=[1]).user).get(reverse("admin:autocomplete"), query)

    assert [each["text"] for each in answer.json()["results"]] == ["Default"]


@pytest.mark.parametrize(
    ("model", "lookup"), [(Secret, "ciphertext__startswith"), (AuthToken, "digest__gt"), (Process, "input")]
)
def test_a_list_cannot_be_filtered_by_columns_that_it_does_not_offer(admin, model, lookup):
    assert admin.open(model, **{lookup: "a"}).status == 400


@pytest.mark.both_databases
@pytest.mark.parametrize("value", ["x", "9" * 30, "\0"])
def test_nonsense_in_an_address_is_no_server_error(foreign, admin, value):
    browser = signed_in(admin.user)
    for model_admin in our_admins():
        address = url(model_admin.model)
        names = [
            "p",
            "o",
            "q",
            *getattr(model_admin, "lookups", []),
            *(each.parameter_name for each in model_admin.list_filter),
        ]
        answers = [browser.get(address, {name: value}) for name in names]
        answers.append(browser.get(f"{address}{value}/change/"))
        for verb in getattr(model_admin, "verbs", [])[:1]:
            answers.append(
                browser.post(address, {"action": verb.name, "index": 0, "_selected_action": value})
            )
        assert max(answer.status_code for answer in answers) < 500
