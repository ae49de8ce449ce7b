import pytest

import sluiceway
from sluiceway.processes.models import Order
from sluiceway.queues.models import Host, QueueType, Worker
from sluiceway.workflows.models import Transition
from tests.api.conftest import add_action, default_queue_type, deploy, put_in_state

ARITHMETIC = (
    "7 workers in all need 32 vCores (7 x 4 = 28, plus 4 reserved), but 28 booked vCores allow only 6"
)


def create(api, name, **fields):
    return f"queue-types/{api.post('queue-types/', {'name': name, **fields}, 201)['id']}/"


@pytest.mark.both_databases
def test_28_vcores_allow_six_workers_and_refuse_a_seventh_with_the_arithmetic(api):
    api.patch("engine/", {"booked_vcores": 28})
    four = create(api, "four", workers=4)

    assert ARITHMETIC in api.post("queue-types/", {"name": "seventh", "workers": 1}, 400)["workers"][0]
    assert ARITHMETIC in api.patch(four, {"workers": 5}, 400)["workers"][0]
    assert ARITHMETIC in api.post(f"{four}resize/", {"workers": 5}, 400)["workers"][0]
    assert "6 workers in all need 28" in api.patch("engine/", {"booked_vcores": 27}, 400)["booked_vcores"][0]
    assert api.all("queue-types/", "workers") == [2, 4]
    engine = api.get("engine/")
    assert (engine["booked_vcores"], engine["max_workers"], engine["assigned_workers"]) == (28, 6, 6)


def test_workers_are_edited_only_while_workflows_are_disabled_and_nothing_runs(api, pause):
    erp = create(api, "erp")
    assert "Disable workflows first, or use Resize" in api.patch(erp, {"workers": 2}, 409)["workers"][0]

    api.patch("engine/", {"workflows_disabled": True})
    running = add_action(sluiceway.start("pause"), "running")
    assert "1 action is running or ready" in api.patch(erp, {"workers": 2}, 409)["workers"][0]

    running.delete()
    assert api.patch(erp, {"workers": 2})["workers"] == 2


def test_the_other_settings_and_resize_change_live_and_are_reported(api):
    erp = create(api, "erp")
    api.patch(erp, api.get(erp) | {"name": "ERP", "max_slots": 0, "rate_limit": "10/5s"})
    resized = api.post(f"{erp}resize/", {"workers": 3})

    assert (resized["status"], resized["workers"], resized["rate_limit"]) == ("no_slots", 3, "10/5s")
    assert api.all("report/?queue_type=ERP&ordering=id", "message") == [
        'Created queue type "erp" with 1 worker.',
        'Changed queue type "erp": name from "erp" to "ERP"; max. slots from -1 to 0; '
        'rate limit from none to "10/5s".',
        'Changed queue type "ERP": workers from 1 to 3.',
    ]
    assert set(api.all("report/?queue_type=ERP", "who")) == {"root"}
    assert api.patch(erp, {"rate_limit": None})["rate_limit"] is None


@pytest.mark.both_databases
@pytest.mark.parametrize(
    ("fields", "field", "words"),
    [
        ({"name": "default"}, "name", 'a queue type "default" already'),
        ({"name": "a\0b"}, "name", "Null"),
        ({"max_slot": 1}, "max_slot", 'Did you mean "max_slots"?'),
        ({"max_slots": -2}, "max_slots", "-1"),
        ({"priority": 256}, "priority", "255"),
        ({"workers": 10**30}, "workers", "1000000"),
        ({"rate_limit": "fast"}, "rate_limit", "as in 10/5s"),
        ({"timezone": "Europe/Berln"}, "timezone", "Europe/Berlin"),
        ({"wait_alert_after": "0s"}, "wait_alert_after", "above zero"),
        ({"exclusive": True, "workers": 2}, "exclusive", "at most 1"),
    ],
)
def test_a_bad_setting_is_refused_by_field(api, fields, field, words):
    assert words in api.post("queue-types/", {"name": "erp", **fields}, 400)[field][0]
    assert QueueType.objects.count() == 1


def test_an_exclusive_queue_type_refuses_every_way_to_a_second_slot(api, pause):
    lock = create(api, "lock", exclusive=True, workers=2, max_slots=1)
    waiting = add_action(sluiceway.start("pause"), "waiting", QueueType.objects.get(name="lock"))

    api.patch(lock, {"max_slots": 2}, 400)
    api.post(f"{lock}modify/", {"max_slots": -1}, 400)
    api("PUT", f"{lock}windows/", [{"opens": "22:00", "closes": "06:00", "max_slots": 2}], 400)
    assert "exclusive" in api.post(f"actions/{waiting.pk}/ignore-queue/", status=409)["non_field_errors"][0]
    assert not Order.objects.exists()


def test_ignore_queue_says_when_it_breaks_a_lock(api, pause):
    process = sluiceway.start("pause")
    on_one = add_action(process, "waiting", QueueType.objects.create(name="one"))
    on_two = add_action(process, "waiting")

    assert "breaks a lock" in api.get(f"actions/{on_one.pk}/ignore-queue/preview/")["message"]
    assert not api.get(f"actions/{on_two.pk}/ignore-queue/preview/")["breaks_lock"]


@pytest.mark.both_databases
def test_deleting_lists_what_uses_a_queue_type_and_history_keeps_its_name(api):
    erp = create(api, "erp")
    deploy("{name: orders, transitions: [{name: book, delay: 1s, queue: erp}]}")
    process = sluiceway.start("orders")
    action = add_action(process, "succeeded", QueueType.objects.get(name="erp"))

    draft, version, unfinished, enabled = api("DELETE", erp, status=409)["non_field_errors"]
    assert '"orders" (transition "book")' in draft
    assert '"orders" v1' in version
    assert f"process uses it: {process.pk}." in unfinished
    assert "Disable workflows" in enabled

    api.patch("engine/", {"workflows_disabled": True})
    deploy("{name: orders, transitions: [{name: book, delay: 1s}]}")
    put_in_state(process, "failed")
    assert len(api("DELETE", erp, status=409)["non_field_errors"]) == 1
    put_in_state(process, "cancelled")
    api("DELETE", erp, status=204)

    api.get(erp, 404)
    assert api.get(f"actions/{action.pk}/")["queue_type_name"] == "erp"
    assert api.all("actions/?queue_type=erp") == [action.pk]
    create(api, "erp")


def test_an_override_keeps_its_queue_type_from_being_deleted(api, pause):
    spare = create(api, "spare")
    api.patch("engine/", {"workflows_disabled": True})
    sluiceway.start("pause", queues={"nap": "spare"})

    assert "unfinished process" in api("DELETE", spare, status=409)["non_field_errors"][0]


def test_a_bulk_delete_deletes_all_or_none_and_never_the_default(api, pause):
    api.patch("engine/", {"workflows_disabled": True})
    free, drafted = (QueueType.objects.create(name=name) for name in ("free", "drafted"))
    Transition.objects.update(queue_type=drafted)
    api.patch(f"queue-types/{default_queue_type().pk}/", {"name": "Renamed"})

    for obstacle in (drafted, default_queue_type()):
        api.post("queue-types/delete/", {"ids": [free.pk, obstacle.pk]}, 409)
    assert QueueType.objects.count() == 3
    api.post("queue-types/delete/", {"ids": [free.pk]}, 204)
    assert QueueType.objects.count() == 2


@pytest.mark.both_databases
def test_the_list_counts_slots_hold_and_waiting(api):
    erp = QueueType.objects.create(name="erp", workers=3, max_slots=2)
    deploy("{name: orders, queue: erp, transitions: [{name: book, delay: 1s}]}")
    admitted, _queued = sluiceway.start_many("orders", [{}, {}])
    put_in_state(admitted, "running")
    for state in ("running", "ready", "waiting", "waiting", "held", "sleeping", "succeeded"):
        add_action(admitted, state, erp)
    add_action(admitted, "cancelled", erp, dying=True)
    host = Host.objects.create(name="here", pid=1)
    for status, pid in (("serving", 2), ("retiring", 3), ("serving", None), ("killed", 4)):
        Worker.objects.create(queue_type=erp, host=host, status=status, pid=pid)

    def row():
        (found,) = api.get("queue-types/?name=ERP")["results"]
        return [found[name] for name in ("status", "limit", "live_workers", "used_slots", "hold", "waiting")]

    assert row() == ["start", 2, 2, 2, 1, 3]
    QueueType.objects.filter(pk=erp.pk).update(stopped=True)
    assert row() == ["stop", 2, 2, 2, 1, 4]
    assert api.all("processes/", "waits_for_slot") == [False, True]


def test_windows_are_replaced_in_order_and_set_the_limit(api):
    erp = create(api, "erp", workers=3)
    calendar = api.post("calendars/", {"name": "Every day", "weekdays": "1234567"}, 201)["id"]
    halves = [
        {"opens": "00:00:00", "closes": "12:00:00", "max_slots": 1, "calendar": calendar},
        {"opens": "12:00:00", "closes": "00:00:00", "max_slots": 1},
    ]
    api("PUT", f"{erp}windows/", halves)

    assert "calendar" in api("PUT", f"{erp}windows/", [halves[0] | {"calendar": 999}], 400)
    assert "1.opens" in api("PUT", f"{erp}windows/", [halves[0], {"closes": "10:00"}], 400)
    assert [window["opens"] for window in api.get(f"{erp}windows/")] == ["00:00:00", "12:00:00"]
    assert (api.get(erp)["limit"], api.get(erp)["max_slots"]) == (1, -1)
    assert 'queue type "erp"' in api("DELETE", f"calendars/{calendar}/", status=409)["non_field_errors"][0]

    api("PUT", f"{erp}windows/", [])
    api("DELETE", f"calendars/{calendar}/", status=204)
    assert api.get(erp)["limit"] == 3


@pytest.mark.parametrize("country", ["XX", "DE-XX", "MON"])
def test_a_calendar_of_an_unknown_country_is_refused(api, country):
    assert "such as DE" in api.post("calendars/", {"name": "days", "country": country}, 400)["country"][0]


def test_a_kill_marks_only_the_chosen_queue_types_seats_and_needs_no_dispatcher(api):
    erp, idle = QueueType.objects.create(name="erp"), QueueType.objects.create(name="idle")
    host = Host.objects.create(name="here", pid=1)
    doomed, spared = (
        Worker.objects.create(queue_type=each, host=host) for each in (erp, default_queue_type())
    )

    assert api.post(f"queue-types/{idle.pk}/kill-workers/")["outcome"] == "No worker was running."
    order = api.post(f"queue-types/{erp.pk}/kill-workers/", status=202)

    assert Order.objects.get(pk=order["id"]).arguments == {"workers": [doomed.pk]}
    assert dict(Worker.objects.values_list("pk", "status")) == {doomed.pk: "killed", spared.pk: "serving"}
    assert api.all("report/?queue_type=erp", "message") == ['Killed 1 worker of queue type "erp".']


def test_an_exclusive_queue_type_with_one_worker_refuses_more_slots_too(api):
    lock = QueueType.objects.create(name="lock", exclusive=True, workers=1)
    path = f"queue-types/{lock.pk}/"

    assert "max. slots 2" in api.patch(path, {"max_slots": 2}, 400)["exclusive"][0]
    assert "max. slots 3" in api.post(f"{path}modify/", {"max_slots": 3}, 400)["max_slots"][0]
    api("PUT", f"{path}windows/", [{"opens": "01:00", "closes": "02:00", "max_slots": 2}], 400)
    assert api.get(path)["in_force"]["max_slots"] == -1
