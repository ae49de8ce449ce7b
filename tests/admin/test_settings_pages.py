"""The engine's settings, calendars, clients, hosts, secrets and tokens."""

from datetime import date, timedelta

from django.test import Client as Browser
from django.urls import reverse
from knox.models import AuthToken

from sluiceway.operations import clients
from sluiceway.processes.models import Order
from sluiceway.queues.models import Calendar, Client, Engine, Host, QueueType, Worker
from sluiceway.workflows.models import Secret


def test_periods_are_written_as_in_a_workflow_file_and_survive_a_second_save(admin):
    saved = admin.open(Engine).press("Save", process_limit=5, promote_after="90s", keep_finished="30d")
    saved.press("Save")

    engine = Engine.get()
    assert (engine.process_limit, engine.promote_after) == (5, timedelta(seconds=90))
    assert engine.keep_finished == timedelta(days=30)
    assert '"soon" is not a duration' in saved.press("Save", promote_after="soon").errors


def test_a_calendar_is_made_with_check_boxes(admin):
    form = admin.open(Calendar).press("Add calendar")

    assert "Use a code such as DE" in form.press("Save", name="Work", country="XX").errors
    listed = form.press("Save", name="Work", weekdays=["5", "6"], country="DE")

    assert listed.column("Weekdays") == ["Fri, Sat"]
    assert date(2027, 1, 2) in Calendar.objects.get()
    assert date(2027, 1, 1) not in Calendar.objects.get()
    assert 'There is a calendar "Work" already' in form.press("Save", name="Work").errors
    assert "Deleted 1 calendar" in listed.act("Delete", Calendar.objects.get()).press("Delete").messages


def test_clients_show_only_once_there_is_a_second(admin, staff):
    member = staff("view_queuetype")
    assert "client" not in admin.open(QueueType).source.lower().replace("sw-client", "")
    form = admin.open(Engine).press("Add a second client")

    assert 'There is no user "ghost"' in form.press("Save", name="Second", people="ghost").errors
    form.press("Save", name="Second", people=f"{member.user.username}\r\n")

    assert admin.open(Client).column("Name") == ["All clients", "Main", "Second"]
    assert member.open(QueueType).options("client") == ["1 Main", "2 Second"]
    switched = member.open(QueueType).press("Switch", client=2)
    assert switched.column("ID") == [str(Client.objects.get(pk=2).default_queue_type.pk)]


def test_a_new_row_goes_to_the_client_in_which_one_works(admin, system):
    clients.create(system, "Second")

    admin.open(QueueType).press("Switch", client=2).press("Add queue type").press("Save", name="new")

    assert QueueType.objects.get(name="new").client_id == 2


def test_a_confirmation_is_void_after_a_switch_of_client(admin, system):
    clients.create(system, "Second")
    form = admin.open(Secret).press("Add secret")
    admin.open(Secret).press("Switch", client=2)

    assert "switched clients" in form.press("Add secret", name="token", value="hunter2").errors
    assert not Secret.objects.exists()


def test_a_host_is_drained_resumed_and_reloaded(admin):
    host = Host.objects.create(name="alpha", pid=1)
    Worker.objects.create(host=host, queue_type=QueueType.objects.get(), pid=2)
    assert admin.open(Host).column("Workers") == ["Default: 1"]

    question = admin.open(host).press("Drain")
    assert "No other host is serving" in question.text
    assert "■ Draining" in question.press("Drain").text
    assert admin.open(Host).press("Resume").column("Status") == ["✓ Serving"]
    assert "○ Retiring" in admin.open(host).press("Reload workers").text


def test_a_secret_is_written_and_never_shown(admin):
    form = admin.open(Secret).press("Add secret")

    pages = [
        form.press("Add secret", name="not a name", value="hunter2"),
        form.press("Add secret", name="token", value="hunter2"),
        form.press("Add secret", name="token", value="hunter2 again"),
        admin.open(Secret).press("Replace value").press("Replace value", value="hunter2\r\nsecond line"),
        admin.open(Secret).press("Replace value"),
    ]

    assert "cannot name a secret" in pages[0].errors
    assert "Replace its value instead" in pages[2].errors
    assert not any(
        "hunter2" in page.source or Secret.objects.get().ciphertext in page.source for page in pages
    )
    assert Secret.reveal(1, ["token"]) == {"token": "hunter2\nsecond line"}
    assert "Deleted 1 secret" in admin.open(Secret).press("Delete").press("Delete").messages


def test_a_token_is_shown_once_works_and_is_revoked(admin, staff):
    viewer = staff(groups=["Viewer"])

    shown = viewer.open(AuthToken).press("Create token").press("Create token", user="admin", lifetime="2h")

    (token,) = shown.find(".//*[@id='token']")
    api = Browser(headers={"Authorization": f"Token {token}"})
    row = AuthToken.objects.get()
    assert row.user == viewer.user
    assert abs(row.expiry - row.created - timedelta(hours=2)) < timedelta(minutes=1)
    assert api.get("/api/queue-types/").status_code == 200
    assert token not in viewer.open(AuthToken).source
    assert staff(groups=["Viewer"]).open(AuthToken).rows == []

    assert "Revoked 1 token" in admin.open(AuthToken).press("Revoke").press("Revoke").messages
    assert api.get("/api/queue-types/").status_code == 401


def test_the_hosts_own_pages_get_nothing_of_ours(admin):
    for address in (reverse("admin:index") + "?all", reverse("admin:auth_user_changelist")):
        assert "sluiceway/admin." not in admin.open(address).source


def test_a_verb_returns_only_to_this_site(admin):
    form = admin.open(QueueType, "resize", QueueType.objects.get().pk, next="//elsewhere.invalid/")

    assert "elsewhere" not in form.main.xpath(".//a[.='Go back']/@href")[0]


def test_an_order_for_the_whole_engine_names_no_clients_queue_types_or_workers(admin):
    facts = {"verb": Order.Verb.KILL_WORKERS, "targets": [4711], "arguments": {"workers": [4712]}}

    own = admin.open(Order.objects.create(client_id=1, **facts)).text
    everybodys = admin.open(Order.objects.create(client=None, **facts)).text

    assert ("4711" in own, "4712" in own) == (True, True)
    assert ("4711" in everybodys, "4712" in everybodys) == (False, False)
