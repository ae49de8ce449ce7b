"""Every verb, through REST and Python, against a real dispatcher and real workers."""

import pytest
from django.db import transaction

import sluiceway
from sluiceway.operations import orders
from sluiceway.processes.models import Action, Order
from sluiceway.queues.models import Worker
from tests.api.conftest import Caller, default_queue_type, deploy
from tests.harness import wait_until


@pytest.fixture
def api(cluster):
    cluster.start()
    deploy("{name: quick, transitions: [{name: say, command: [echo, '7'], output: json}]}")
    deploy("{name: slow, transitions: [{name: nap, command: [sleep, '600']}]}")
    return Caller("root", is_superuser=True)


@pytest.fixture
def default(api):
    return f"queue-types/{default_queue_type().pk}/"


def action_of(process, state, transition=None):
    """The process's action, once it is in this state."""
    rows = Action.objects.filter(process=process, state=state, superseded=0)
    rows = rows.filter(transition=transition) if transition else rows
    return wait_until(rows.first, what=f"an action of {process} to be {state}")


def ended(process):
    return sluiceway.wait(process, timeout=20).state


@pytest.mark.both_databases
def test_stop_modify_and_ignore_queue_decide_what_starts(api, default):
    assert api.get("/healthz") == {"database": True, "redis": True, "dispatcher": True}
    assert api.post(f"{default}stop/")["state"] == "done"
    first, second = sluiceway.start_many("quick", [{}, {}])
    waiting = action_of(second, "waiting")
    assert (api.get(default)["status"], api.get(default)["waiting"]) == ("stop", 2)

    api.post(f"actions/{waiting.pk}/ignore-queue/")
    assert ended(second) == "succeeded"
    assert (
        "is succeeded" in api.post(f"actions/{waiting.pk}/ignore-queue/", status=409)["non_field_errors"][0]
    )

    api.post(f"{default}modify/", {"max_slots": 0})
    assert sluiceway.start_queue("default").state == "done"
    assert (api.get(default)["status"], api.get(default)["waiting"]) == ("no_slots", 1)
    api.post(f"{default}modify/", {})
    assert ended(first) == "succeeded"
    assert api.get(f"processes/{first.pk}/")["outputs"] == sluiceway.outputs(first) == {"say": 7}
    report = api.all("report/?queue_type=Default&ordering=id", "what")
    assert report == ["stop_queue", "ignore_queue", "modify_queue", "start_queue", "modify_queue"]


@pytest.mark.both_databases
def test_a_kill_interrupts_and_a_person_then_retries_skips_or_cancels(api, default, cluster):
    retried, skipped = sluiceway.start_many("slow", [{}, {}])
    for process in (retried, skipped):
        action_of(process, "running")
    assert api.get(default)["used_slots"] == 2

    api.post(f"{default}kill-workers/", {"stop": True})
    assert [ended(retried), ended(skipped), api.get(default)["status"]] == ["interrupted"] * 2 + ["stop"]
    assert api.all("processes/?needs_attention=true") == [skipped.pk, retried.pk]

    api.post(f"{default}start/")
    api.post(f"actions/{action_of(skipped, 'interrupted').pk}/skip/")
    api.post(f"actions/{action_of(retried, 'interrupted').pk}/retry/")
    assert ended(skipped) == "succeeded"
    again = api.get(f"actions/{action_of(retried, 'running').pk}/")
    assert (again["attempt"], [each["state"] for each in again["earlier_attempts"]]) == (2, ["interrupted"])

    api.post("engine/kill-workers/")
    assert ended(retried) == "interrupted"
    order = api.post("processes/cancel/", {"ids": [retried.pk, skipped.pk]})
    assert (order["done"], order["refused"], ended(retried)) == (1, 1, "cancelled")
    with pytest.raises(sluiceway.Conflict, match="has ended"):
        sluiceway.cancel(retried)


def test_processes_workflows_and_clients_are_held_by_a_stop(api, default):
    workflow = deploy("""
        name: gated
        transitions: [{name: gate, signal: go}, {name: say, after: [gate], command: ["true"]}]
    """)
    for path in ("processes/{}/", f"workflows/{workflow.pk}/", "clients/1/"):
        process = sluiceway.start("gated")
        action_of(process, "sleeping")
        api.post(f"{path.format(process.pk)}stop/")
        api.post("signals/", {"process": process.pk, "name": "go", "data": path}, 202)
        action_of(process, "held")
        assert (api.get(default)["hold"], api.get(default)["waiting"]) == (1, 0)

        api.post(f"{path.format(process.pk)}resume/")
        assert (ended(process), sluiceway.outputs(process)["gate"]) == ("succeeded", path)


def test_a_retry_reruns_what_its_preview_lists_on_either_version(api):
    text = """
        name: billing
        transitions:
          - {name: load, command: ["true"]}
          - {name: bill, after: [load], for_each: [a, "", ""], command: [test, -n, "{{ item }}"]}
          - {name: post, after: [bill], command: ["true"]}
          - {name: alarm, after: [bill], outcome: failure, command: ["true"]}
    """
    deploy(text)
    process = sluiceway.start("billing")
    assert ended(process) == "failed"
    expected = {"reruns": {"bill": 2}, "follows": ["post", "alarm"], "handlers": ["alarm"]}
    assert api.get(f"processes/{process.pk}/retry/preview/") == expected

    sluiceway.retry(process)
    assert ended(process) == "failed"
    assert api.all(f"actions/?process={process.pk}&transition=bill", "attempt") == [1, 2, 2]

    deploy(text.replace("test, -n,", "echo,") + '      - {name: extra, command: ["true"]}')
    preview = api.get(f"processes/{process.pk}/retry/preview/?current_version=true")
    assert preview == expected | {"follows": ["post", "alarm", "extra"]}
    api.post(f"processes/{process.pk}/retry/", {"current_version": True})
    assert (ended(process), api.get(f"processes/{process.pk}/")["version"]) == ("succeeded", 2)
    assert (
        action_of(process, "succeeded", "load").attempt
        == action_of(process, "succeeded", "extra").attempt
        == 1
    )


def test_approvals_and_delays_wait_for_a_person(api):
    deploy("""
        name: purchase
        transitions:
          - {name: ask, approval: {message: Buy it, group: Buyers}}
          - {name: cool, after: [ask], delay: 1h}
    """)
    buyer, operator = Caller("buyer", groups=["Buyers"]), Caller("operator", groups=["Operator"])
    approved, rejected = sluiceway.start_many("purchase", [{}, {}])

    buyer.post(f"actions/{action_of(approved, 'sleeping').pk}/approve/")
    operator.post(f"actions/{action_of(approved, 'sleeping', 'cool').pk}/run-now/")
    assert (ended(approved), sluiceway.outputs(approved)["ask"]["by"]) == ("succeeded", "buyer")

    ask = f"actions/{action_of(rejected, 'sleeping').pk}/"
    buyer.post(f"{ask}reject/", {"comment": "Too dear."})
    assert (ended(rejected), api.get(ask)["error"]) == ("failed", "Rejected by buyer: Too dear.")
    operator.post(f"{ask}skip/", status=403)


def test_cleanup_removes_what_its_preview_showed_and_spares_the_rest(api):
    running = sluiceway.start("slow")
    action_of(running, "running")
    api.patch("engine/", {"workflows_disabled": True})
    doomed = sluiceway.start_many("quick", [{}] * 3)
    preview = api.get("engine/cleanup/")
    later = sluiceway.start("quick")
    api.post(f"processes/{later.pk}/prioritise/", {"priority": "High"})

    assert (preview["queued"], preview["ready"], preview["by_workflow"]) == (3, 0, {"quick": 3})
    assert api.post("engine/cleanup/", {"through": preview["through"]})["done"] == 3
    assert {process.state for process in sluiceway.wait(doomed)} == {"removed"}
    assert (api.get("engine/")["queued"], api.get("engine/")["running"]) == (1, 1)
    api.patch("engine/", {"workflows_disabled": False})
    assert (ended(later), api.get(f"processes/{later.pk}/")["priority"]) == ("succeeded", "high")


def test_a_web_service_answers_past_the_process_limit(api):
    deploy("""
        name: quote
        web_service: true
        transitions:
          - {name: nap, command: [sleep, "{{ input.seconds }}"]}
          - {name: price, after: [nap], command: [echo, "4.5"], output: json}
    """)
    api.patch("engine/", {"process_limit": 1})
    action_of(sluiceway.start("slow"), "running")

    assert api.post("services/quote/", {"seconds": 0}) == {"nap": None, "price": 4.5}
    assert api.post("services/quote/", {"seconds": "never"}, 422)["state"] == "failed"
    assert api.post("services/quote/?timeout=0", {"seconds": 600}, 202)["priority"] == "real_time"
    assert "web_service: true" in api.post("services/quick/", {}, 404)["detail"]


def test_resize_drain_and_reload_change_the_live_workers(api, default, cluster):
    def pids():
        return set(Worker.objects.values_list("pid", flat=True))

    (host,) = api.all("hosts/")
    api.post(f"{default}resize/", {"workers": 3})
    wait_until(lambda: api.get(default)["live_workers"] == 3)

    before = pids()
    api.post(f"hosts/{host}/reload/")
    wait_until(lambda: cluster.fully_staffed() and pids().isdisjoint(before))

    assert api.post(f"hosts/{host}/drain/")["draining"]
    wait_until(lambda: api.get(default)["live_workers"] == 0)
    api.post(f"hosts/{host}/resume/")
    assert ended(sluiceway.start("quick")) == "succeeded"


def test_an_order_says_why_it_is_pending_and_is_carried_out_later(cluster, redis_server, settings):
    settings.SLUICEWAY_ORDER_WAIT = 0
    api = Caller("root", is_superuser=True)
    with transaction.atomic():
        assert "transaction commits" in orders.describe(sluiceway.start_queue("Default"))
    order = api.post("queue-types/stop/", {"all": True}, 202)
    assert "no dispatcher is running" in order["outcome"]

    redis_server.stop()
    assert "Redis does not answer" in api.get(f"orders/{order['id']}/")["outcome"]
    assert api.get("/healthz", 503) == {"database": True, "redis": False, "dispatcher": False}
    redis_server.start()
    cluster.dispatcher()

    wait_until(lambda: not Order.objects.filter(state="pending").exists())
    assert api.all("queue-types/", "status") == ["stop"]
