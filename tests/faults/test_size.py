"""Large backlogs, loops, histories and logs. `scripts/soak` runs these at full size."""

import time
from datetime import timedelta
from itertools import count
from pathlib import Path

import pytest
from django.core.management.color import no_style
from django.db import connection
from django.db.models import Max
from django.utils import timezone

import sluiceway
from sluiceway.operations import engine
from sluiceway.processes.logs import read_log
from sluiceway.processes.models import Action, Order, Process
from tests.faults import gauge
from tests.faults.scene import all_succeed, outcome, worker_pids
from tests.harness import wait_until

pytestmark = pytest.mark.soak

PATIENCE = gauge.size(600, 90)
NOTHING = {"call": "tests.tasks.nothing"}


class Bystander:
    """Low work in a queue type of its own, which the large work must not keep waiting."""

    def __init__(self, scene):
        self.scene, self.numbers, self.waits = scene, count(), []
        scene.queue("other", workers=1)
        scene.deploy("bystander", scene.step(queue="other"))

    def pass_by(self):
        name, began = f"bystander-{next(self.numbers)}", time.time()
        sluiceway.start("bystander", {"name": name}, priority="low")
        self.waits.append(self.scene.book.await_start(name)["at"] - began)

    def keep_passing_until(self, condition):
        def passed():
            self.pass_by()
            time.sleep(gauge.size(0.25, 0))
            return condition()

        wait_until(passed, PATIENCE)

    def note(self, meanwhile):
        gauge.note(f"Longest wait of other work {meanwhile}", max(self.waits), "s", 1)


def megabytes(pid, peak=False):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:" if peak else "VmRSS:")[2].split()[0]) / 1024


def start_in_batches(workflow, total, **options):
    for done in range(0, total, 10_000):
        sluiceway.start_many(workflow, [{}] * min(10_000, total - done), **options)


@pytest.mark.both_databases
def test_a_backlog_of_high_actions_keeps_no_low_one_waiting_elsewhere(scene, cluster):
    backlog, bystander = gauge.size(50_000, 1_000), Bystander(scene)
    scene.resize(1)
    cluster.start()
    scene.hold("blocker")
    scene.deploy("urgent", {"name": "step", **NOTHING})
    start_in_batches("urgent", backlog, priority="high")
    waiting = Action.objects.filter(state="waiting")
    wait_until(lambda: waiting.count() == backlog, PATIENCE)

    for _ in range(3):
        bystander.pass_by()
    assert waiting.count() == backlog
    scene.release()
    bystander.keep_passing_until(lambda: not waiting.exists())
    bystander.note(f"beside {backlog:,} High actions")
    assert all_succeed()


def test_memory_stays_level_over_many_versions(scene, cluster):
    versions, each, steps = gauge.size(1_000, 20), gauge.size(50, 10), 4
    dispatcher, _ = cluster.start()
    parts = {"the dispatcher": dispatcher.pid, "a worker": min(worker_pids())}

    def run_versions(numbers):
        for number in numbers:
            chain = [
                {"name": f"s{number}_{n}", "after": [f"s{number}_{n - 1}"] * (n > 0), **NOTHING}
                for n in range(steps)
            ]
            scene.deploy("changing", *chain)
            sluiceway.start_many("changing", [{}] * each)
            if number % 20 == 0:  # So that the backlog is the same throughout.
                assert all_succeed(PATIENCE)
        assert all_succeed(PATIENCE)

    run_versions(range(versions // 5))
    warm = {name: megabytes(pid) for name, pid in parts.items()}
    run_versions(range(versions // 5, versions))

    assert Action.objects.filter(attempt=1).count() == versions * each * steps
    for name, pid in parts.items():
        growth = 100 * (megabytes(pid) / warm[name] - 1)
        gauge.note(f"Growth of {name} from {warm[name]:.0f} MB over {versions:,} versions", growth, "%", 20)
        assert growth < 20


def test_a_large_loop_costs_no_more_an_item_and_joins_once(scene, book, cluster):
    bystander = Bystander(scene)
    cluster.start()
    loop = {"name": "each", "for_each": "{{ input.items }}", **NOTHING}
    scene.deploy("loop", loop, scene.step("join", "join of {{ outputs.each | length }}", after=["each"]))

    def run(items, meanwhile):
        began = time.time()
        process = sluiceway.start("loop", {"items": list(range(items))})
        meanwhile(lambda: f"join of {items}" in book.ended)
        assert outcome(process) == "succeeded"
        assert process.actions.filter(attempt=1).count() == items + 1
        (join,) = book.lines("start", f"join of {items}")
        return (join["at"] - began) / items * 1e6

    small, large = gauge.size(1_000, 100), gauge.size(100_000, 3_000)
    run(small + 1, wait_until)
    costs = run(small, wait_until), run(large, bystander.keep_passing_until)
    gauge.note(f"An item of a loop of {small:,}", costs[0], "µs")
    gauge.note(f"An item of a loop of {large:,}", costs[1], "µs", round(1.5 * costs[0]))
    bystander.note(f"beside a loop of {large:,}")


def copy_rows(model, first, shifts):
    """Copy every row from id `first` on, with this much added to these columns."""
    columns = [field.column for field in model._meta.concrete_fields]
    values = (f'"{column}" + {shifts[column]}' if column in shifts else f'"{column}"' for column in columns)
    names, table = ", ".join(f'"{column}"' for column in columns), model._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} ({names}) SELECT {', '.join(values)} FROM {table} WHERE id >= {first}"
        )


@pytest.mark.both_databases
def test_a_long_history_is_pruned_while_dispatch_goes_on(scene, cluster):
    bystander = Bystander(scene)
    cluster.run("tests.faults.mishaps.dispatcher_that_prunes_at_once")
    cluster.supervisor()
    scene.deploy("old", *({"name": f"s{n}", **NOTHING} for n in range(7)))
    scene.deploy("parent", {"name": "child", "workflow": "old"}, {"name": "wait", "signal": "never"})
    parent = sluiceway.start("parent")
    wait_until(parent.children.filter(state="succeeded").exists, 60)
    seeds = sluiceway.start_many("old", [{}] * 123)
    sluiceway.wait(seeds, 60)
    cluster.parts[0].terminate()
    cluster.parts[0].wait()

    Process.objects.exclude(finished_at=None).update(finished_at=timezone.now() - timedelta(days=40))
    first = {Process: seeds[0].pk, Action: Action.objects.filter(process=seeds[0]).earliest("pk").pk}
    for _ in range(gauge.size(10, 3)):
        span = {model: model.objects.aggregate(n=Max("pk"))["n"] - pk + 1 for model, pk in first.items()}
        copy_rows(Process, first[Process], {"id": span[Process]})
        copy_rows(Action, first[Action], {"id": span[Action], "process_id": span[Process]})
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), [Process]):
            cursor.execute(statement)
    old = Process.objects.filter(workflow__name="old", parent=None)
    rows = 8 * old.count()
    cluster.run("tests.faults.mishaps.dispatcher_that_prunes_at_once")
    bystander.pass_by()
    bystander.waits.clear()

    began = time.time()
    engine.edit(scene.actor, keep_finished=timedelta(days=30))
    bystander.keep_passing_until(lambda: not old.exists())
    gauge.note_since(began, f"Pruning {rows:,} rows")
    bystander.note("meanwhile")
    assert parent.children.get().actions.count() == 7
    assert Action.objects.exclude(queue_type__name="other").count() == 7 + 2


@pytest.mark.both_databases
def test_a_mass_retry_goes_in_batches_with_progress(scene, cluster, settings):
    failures, settings.SLUICEWAY_ORDER_WAIT = gauge.size(90_000, 300), 0
    dispatcher, _ = cluster.start()
    flaky = {"name": "step", "call": "tests.tasks.fail", "with": {"until_attempt": 2}}
    scene.deploy("flaky", flaky | {"estimate": "1ms"})  # Known to be short, so that it fails in less time.
    start_in_batches("flaky", failures)
    failed = Process.objects.filter(state="failed")
    wait_until(lambda: failed.count() == failures, PATIENCE)
    before, began = megabytes(dispatcher.pid), time.time()

    order = Order.objects.filter(pk=sluiceway.retry(failed).pk).values_list("done", flat=True)
    progress = set()
    wait_until(lambda: progress.add(order.get()) or failures in progress, PATIENCE)
    gauge.note_since(began, f"Retrying {failures:,} failed processes")

    assert all_succeed(PATIENCE)
    assert Action.objects.filter(attempt=2).count() == failures
    assert not gauge.SOAK or progress - {0, failures}  # A small one may be over between two looks.
    growth = 100 * (megabytes(dispatcher.pid, peak=True) / before - 1)
    gauge.note(f"Growth of the dispatcher from {before:.0f} MB meanwhile", growth, "%", 20)


def test_a_flood_of_output_keeps_both_ends_in_flat_memory(scene, cluster):
    scene.resize(1)
    cluster.start()
    (worker,) = worker_pids()
    half = gauge.size(500, 20)
    flood = f"yes a-line-of-output | head -c {half}M"
    scene.deploy("loud", {"name": "step", "script": f"echo first; {flood} & {flood} >&2; wait; echo last"})
    before, began = megabytes(worker), time.time()
    process = sluiceway.start("loud")

    assert sluiceway.wait(process, PATIENCE).state == "succeeded"
    gauge.note_since(began, f"A script that prints {2 * half:,} MB")
    growth = megabytes(worker, peak=True) - before
    gauge.note("Growth of its worker", growth, "MB", 100)
    assert growth < 100
    log = read_log(process.actions.get().pk, 1).text
    assert log.startswith("first\n")
    assert log.endswith("last\n")
    assert len(log) < 11 * 2**20
