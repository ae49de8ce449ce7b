"""Order, locks and transactions with real workers, judged by the actions' own records."""

import pytest
from django.db import transaction

import sluiceway
from tests.engine.vocabulary import deploy, queue, start, start_each
from tests.faults.scene import Scene, all_succeed

pytestmark = pytest.mark.both_databases


@pytest.mark.parametrize("look_ahead", [0, 32])
def test_new_queue_types_get_workers_that_keep_their_exact_order_and_their_lock(
    cluster, tmp_path, look_ahead
):
    scene = Scene(tmp_path)
    queue(workers=0)
    cluster.start(look_ahead=look_ahead)
    for name in ("oldest_action", "oldest_process"):
        queue(name, execution_priority=name)
        steps = [
            scene.step(own, "{{ process.key }}" + own, after=list(before), estimate="1ms")
            for before, own in (("", "1"), ("1", "2"), ("2", "3"))
        ]
        deploy(name, *steps, queue=name)
    queue("lock", workers=3, max_slots=1)
    for name in ("one", "two"):
        locked = scene.step(called="lock", seconds=0.002, for_each=list(range(30)), estimate="2ms")
        deploy(name, locked, queue="lock")

    with transaction.atomic():
        start_each("oldest_action", "A B")
        start_each("oldest_process", "X Y")
        start("one")
        start("two", priority="real_time")
    assert all_succeed()
    assert " ".join(name for name in scene.book.started if name[0] in "AB") == "A1 B1 A2 B2 A3 B3"
    assert " ".join(name for name in scene.book.started if name[0] in "XY") == "X1 X2 X3 Y1 Y2 Y3"
    assert (scene.book.ended.count("lock"), scene.book.most_at_once("lock")) == (60, 1)


@pytest.mark.postgres_only
def test_nothing_runs_before_its_start_is_committed_or_ever_after_a_rollback(cluster, tmp_path):
    scene = Scene(tmp_path)
    deploy("w", scene.step(called="{{ process.key }}"))
    cluster.start()

    def let_a_later_one_run(key):
        cluster.run("tests.engine.test_real_workers.start_elsewhere", key).wait()
        scene.book.await_start(key)

    with transaction.atomic():
        start("w", "rolled back")
        let_a_later_one_run("first")
        transaction.set_rollback(True)
    with transaction.atomic():
        start("w", "late")
        let_a_later_one_run("second")
    assert all_succeed()
    assert scene.book.started == ["first", "second", "late"]


def start_elsewhere(key):
    sluiceway.start("w", key=key)
