from datetime import time, timedelta
from pathlib import Path

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from sluiceway import sql
from sluiceway.broker import bell
from sluiceway.broker.messages import Result, Verdict
from sluiceway.dispatcher import health
from sluiceway.operations import engine as settings
from sluiceway.operations import events, processes, queue_types, queues, stops, why
from sluiceway.operations.access import Actor
from sluiceway.operations.why import places
from sluiceway.operations.why.wait import CODES, Verb
from sluiceway.processes.models import Action, Process
from sluiceway.queues.models import Client, Host, TimeWindow, Worker
from tests.waiting.conftest import SYSTEM, WORK, deploy, start

pytestmark = pytest.mark.both_databases
REAL_HEALTH = health.read


def reason(process, actor=SYSTEM):
    return why.of_processes(actor, [Process.objects.get(pk=process.pk)]).get(process.pk)


def action_reasons(**filters):
    actions = list(Action.objects.filter(**filters).order_by("pk"))
    waits = why.of_actions(SYSTEM, actions)
    return [waits.get(action.pk) for action in actions]


def erp(**values):
    deploy_on = queue_types.create(SYSTEM, **{"name": "erp", "workers": 1, **values})
    deploy(f"name: book, {WORK}, queue: erp, estimate: 2h, key: '{{{{ process.key or \"\" }}}}'")
    return deploy_on


def test_the_places_in_line_are_the_order_in_which_actions_then_start(engine):
    erp()
    first = start()
    engine.start()
    others = [start(priority=priority) for priority in ("low", "medium", "high", "medium")]
    engine.start()

    waits = {process.pk: reason(process) for process in others}
    assert reason(first) is None
    assert {(wait.code, wait.holders[0].name) for wait in waits.values()} == {
        ("slots_full", f"book of job {first.pk}")
    }
    assert waits[others[1].pk].message == (
        'book: The one slot of queue type "erp" is in use. 1 is ahead of it.'
    )
    engine.run()
    assert [a.job.process_id for a in engine.started[1:]] == sorted(waits, key=lambda pk: waits[pk].place)


def test_a_long_line_is_counted_only_so_far(engine, monkeypatch):
    monkeypatch.setattr(places, "MOST_AHEAD", 10)
    deploy(f"name: each, {WORK}, for_each: '{{{{ input.items }}}}'")
    start(input={"items": list(range(20))})
    engine.start()
    waits = action_reasons(state="waiting")
    assert [tuple(wait.place) for wait in waits] == [(n, True) for n in range(11)] + [(10, False)] * 7
    assert waits[-1].message.endswith("More than 10 are ahead of it.")


@pytest.mark.parametrize(
    ("stop", "code", "verb"),
    [
        (lambda process: processes.stop(SYSTEM, process), "process_stopped", "resume_process"),
        (
            lambda process: stops.stop_workflows(SYSTEM, process.workflow_id),
            "workflow_stopped",
            "resume_workflow",
        ),
        (lambda process: stops.stop_clients(SYSTEM, 1), "client_stopped", "resume_client"),
        (lambda process: queues.stop(SYSTEM, process.queue_type_id), "queue_stopped", "start_queue"),
    ],
)
def test_a_stop_is_named_for_queued_processes_and_held_actions_alike(engine, stop, code, verb):
    queue_types.create(SYSTEM, name="own", workers=1)
    deploy(f"name: a, {WORK}", f"name: b, {WORK}, after: [a], queue: Default", queue="own", max_processes=1)
    admitted, queued = start(), start()
    engine.start()
    stop(admitted)
    if code == "process_stopped":
        stop(queued)
    engine.run()
    (held,) = action_reasons(state="held")
    assert {(w.code, w.release.verb) for w in (held, reason(admitted), reason(queued))} == {(code, verb)}


def test_what_a_kill_holds_waits_for_a_retry(engine):
    erp()
    deploy(f"name: a, {WORK}", f"name: b, {WORK}", queue="erp")
    process = start()
    engine.finish(engine.start()[0], Result(Verdict.KILLED))
    engine.tick()
    (held,) = action_reasons(state="held")
    assert (held.code, held.release.verb, held.release.target) == ("process_interrupted", "retry", process.pk)


def test_each_limit_on_admission_is_told_from_the_others(engine):
    deploy(f"name: a, {WORK}", name="single", max_processes=1)
    deploy(f"name: a, {WORK}", name="ordered", triggers="[{event: ping, in_sequence: true}]")
    deploy(f"name: a, {WORK}")
    settings.edit(SYSTEM, process_limit=2)
    singles, plain = [start("single") for _ in range(3)], [start() for _ in range(3)]
    ordered = [Process(pk=events.publish(SYSTEM, "ping").process_ids[0]) for _ in range(2)]
    engine.start()

    def told(process):
        wait = reason(process)
        return wait.code, wait.place.ahead, [holder.process for holder in wait.holders]

    assert told(singles[2]) == ("max_processes", 1, [singles[0].pk])
    assert told(plain[2]) == ("process_limit", 1, [singles[0].pk, plain[0].pk])
    assert told(ordered[1]) == ("in_sequence", 0, [ordered[0].pk])
    settings.disable(SYSTEM)
    assert (reason(plain[2]).code, reason(plain[2]).release.verb) == (
        "workflows_disabled",
        "enable_workflows",
    )


def test_the_shared_process_limit_shows_nothing_of_another_client(engine):
    other = Actor.system(Client.objects.create(number=2, name="Other"))
    if not other.visible(queue_types.QueueType).exists():
        queue_types.QueueType.objects.create(client_id=2, name="Default", workers=1, is_default=True)
    deploy(f"name: a, {WORK}", name="theirs", actor=other)
    deploy(f"name: a, {WORK}")
    settings.edit(SYSTEM, process_limit=1)
    theirs = [start("theirs", other) for _ in range(3)]
    ours = start()
    engine.start()
    assert (reason(ours).code, reason(ours).holders, reason(ours).place) == ("process_limit", (), (0, True))
    assert reason(theirs[2]) is None
    assert reason(theirs[2], other).place.ahead == 1


def test_a_rate_limit_says_when_the_next_action_starts(engine):
    erp(rate_limit="2/1m")
    last = [start() for _ in range(3)][-1]
    engine.run()
    wait = reason(last)
    assert wait.code == "rate_limit"
    engine.advance(wait.until - engine.now - timedelta(seconds=0.01))
    assert len(engine.started) == 2
    engine.advance(0.02)
    assert len(engine.started) == 3


def test_a_key_at_its_limit_names_only_its_own_holder_and_line(engine):
    queue_types.create(SYSTEM, name="erp", workers=3, max_per_key=1)
    deploy(f"name: book, {WORK}, queue: erp, key: '{{{{ input.shop }}}}'")
    started = [start(input={"shop": shop}) for shop in "ababa"]
    engine.start()
    wait = reason(started[4])
    assert (wait.code, wait.place.ahead) == ("key_limit", 1)
    assert [holder.process for holder in wait.holders] == [started[0].pk]


@pytest.mark.parametrize(
    ("opens", "closes", "code", "words"),
    [
        (time(11), time(15), "no_slots", "has 0 slots until 15:00:00"),
        (time(13), time(15), "would_overrun", "At an estimated 2:00:00"),
        (time(13), time(11, 30), "fits_no_window", "fits none"),
    ],
)
def test_time_windows(engine, opens, closes, code, words):
    TimeWindow.objects.create(queue_type=erp(consider_ert=True), opens=opens, closes=closes, max_slots=0)
    process = start()
    assert not engine.start()
    assert reason(process).code == code
    assert words in reason(process).message


def test_every_way_of_sleeping(engine):
    deploy("name: nap, delay: 1h", name="inner")
    deploy(
        "name: delay, delay: 1h",
        "name: retry, call: tests.tasks.fail, retries: 1, retry_delay: 1h",
        f"name: until, {WORK}, until: '{{{{ false }}}}', every: 1h",
        "name: child, workflow: inner",
        "name: approval, approval: {message: Sure, group: Finance}",
        "name: signal, signal: scanned",
    )
    process = start()
    engine.run()
    waits = dict(zip(process.actions.order_by("pk"), action_reasons(process=process), strict=True))
    assert all(wait.code == action.transition for action, wait in waits.items())
    by_code = {wait.code: wait for wait in waits.values()}
    assert by_code["child"].holders[0].process == process.children.get().pk
    assert by_code["delay"].message == "It is delayed until 13:00:00 UTC."
    assert reason(process).message == 'approval: It waits for approval by a member of "Finance".'


def test_a_process_that_has_slept_waits_for_a_place(engine):
    deploy("name: nap, delay: 1m", f"name: a, {WORK}, after: [nap]")
    deploy(f"name: a, {WORK}", name="long")
    settings.edit(SYSTEM, process_limit=1)
    sleeper, holder = start(), start("long")
    engine.start()
    engine.advance(61, run=False)
    assert (reason(sleeper).code, reason(sleeper).holders[0].process) == ("place", holder.pk)


def test_items_kept_back_by_max_parallel_first_time_and_on_a_retry(engine):
    deploy("name: each, call: tests.tasks.fail, for_each: '{{ [1, 2, 3] }}', max_parallel: 1")
    process = start()
    engine.start()
    assert (reason(process).code, reason(process).holders[0].name) == (
        "max_parallel",
        f"each[0] of job {process.pk}",
    )
    engine.run()
    processes.retry(SYSTEM, process)
    engine.start()
    assert [wait and wait.code for wait in action_reasons(superseded=0)] == [None, *["max_parallel"] * 2]


def test_a_straggler_far_back_in_a_loop_speaks_for_its_process(engine):
    deploy(
        "name: each, call: tests.tasks.fail, for_each: '{{ [1, 2, 3, 4] }}',"
        " with: {unless: '{{ item > 1 }}'}, retries: 1, retry_delay: 1h"
    )
    process = start()
    engine.run()
    assert (reason(process).code, reason(process).label) == ("retry", "each[0]")


def test_an_outage_comes_before_all_that_the_engine_would_release_by_itself(
    engine, monkeypatch, redis_server
):
    queue_type = erp()
    offered, stopped = start(), start()
    processes.stop(SYSTEM, stopped)
    assert reason(offered).code == "offered"
    assert reason(start()).code == "next"

    monkeypatch.setattr(health, "read", REAL_HEALTH)
    assert (reason(offered).code, reason(stopped).code) == ("no_dispatcher", "process_stopped")
    redis_server.stop()
    try:
        assert reason(offered).code == "no_redis"
    finally:
        redis_server.start()
    monkeypatch.setattr(bell, "dispatcher_pulse", lambda: {"name": "here"})
    assert (reason(offered).code, reason(offered).release) == ("no_worker", None)
    Worker.objects.create(queue_type=queue_type, host=Host.objects.create(pid=1), status="down")
    assert reason(offered).release.verb == "enable_workflows"
    monkeypatch.undo()


def test_a_page_costs_the_same_queries_however_many_rows_and_queue_types_it_has(engine, monkeypatch):
    def add(name):
        queue_types.create(SYSTEM, name=name, workers=1, max_per_key=1, rate_limit="9/1h", consider_ert=True)
        deploy(f"name: a, {WORK}, key: k", f"name: b, {WORK}", name=name, queue=name, max_processes=2)
        for _ in range(4):
            start(name)
        engine.start()

    def queries():
        rows, plain, fetch = list(Process.objects.all()), [], sql.fetch
        why.of_processes(SYSTEM, rows)  # Each version is compiled once.
        with monkeypatch.context() as patch, CaptureQueriesContext(connection) as captured:
            patch.setattr(sql, "fetch", lambda *arguments: plain.append(1) or fetch(*arguments))
            assert len(why.of_processes(SYSTEM, rows)) == len(rows)
        return len(captured) + len(plain)

    add("first")
    few = queries()
    for name in ("second", "third", "fourth"):
        add(name)
    assert queries() == few


def test_the_manual_lists_every_code_and_verb():
    manual = (Path(__file__).parents[2] / "docs/waiting.md").read_text()
    assert [word for word in (*CODES, *Verb) if f"`{word}`" not in manual] == []
