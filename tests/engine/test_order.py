"""The order in which a queue type's actions start."""

import pytest

import sluiceway
from tests.engine.vocabulary import chain, deploy, queue, start, start_each, step

KEYED = step("a", key="{{ process.key[0] }}")


@pytest.mark.parametrize(
    ("execution_priority", "expected"),
    [("oldest_action", "A.1 B.1 A.2 B.2 A.3 B.3"), ("oldest_process", "A.1 A.2 A.3 B.1 B.2 B.3")],
)
def test_each_execution_priority_gives_its_exact_order(engine, execution_priority, expected):
    queue(workers=1, execution_priority=execution_priority)
    deploy("w", *chain("1 2 3"))
    start_each("w", "A B")
    engine.run()
    assert engine.order == expected


@pytest.mark.parametrize("execution_priority", ["oldest_action", "oldest_process", "fair"])
def test_process_priority_comes_before_the_execution_priority(engine, execution_priority):
    queue(workers=1, execution_priority=execution_priority)
    deploy("w", *chain("1 2"))
    for key, priority in {"L": "low", "M": None, "H": "high", "R": "real_time"}.items():
        start("w", key, priority=priority)
    engine.run()
    assert engine.order == "R.1 R.2 H.1 H.2 M.1 M.2 L.1 L.2"


def test_a_better_arrival_passes_all_that_wait(engine):
    queue(workers=1)
    deploy("w")
    start_each("w", "A B C")
    assert engine.busy() == "A.a"
    start("w", "H", priority="high")
    engine.run()
    assert engine.order == "A.a H.a B.a C.a"


def test_the_oldest_process_keeps_its_turn_through_a_loop_a_zero_delay_and_a_skipped_step(engine):
    queue(workers=1, execution_priority="oldest_process")
    loop = step("loop", "first", for_each=[1, 2, 3], max_parallel=1)
    deploy("w", step("first"), loop, step("no", "loop", when=False), step("last", "no", outcome="any"))
    start_each("w", "A B")
    engine.run()
    assert engine.order.startswith("A.first A.loop[0] A.loop[1] A.loop[2] A.last B.first")


def test_the_oldest_process_goes_on_as_soon_as_its_child_has_ended(engine):
    queue(workers=1, execution_priority="oldest_process")
    deploy("child", step("inner"))
    deploy("parent", step("call", workflow="child"), step("after", "call"))
    deploy("w")
    start("parent", "A")
    engine.start()
    start("w", "B")
    engine.run()
    assert engine.order == "inner A.after B.a"


def test_a_change_of_execution_priority_reorders_what_waits(engine):
    queue(workers=1)
    deploy("w", *chain("1 2"))
    start_each("w", "A B C D")
    assert engine.end("A.1") == "B.1"
    queue(execution_priority="oldest_process")
    assert engine.end("B.1") == "A.2"
    queue(execution_priority="oldest_action")
    engine.run()
    assert engine.order == "A.1 B.1 A.2 C.1 D.1 B.2 C.2 D.2"


def test_a_change_of_a_process_s_priority_moves_its_waiting_actions(engine):
    queue(workers=1)
    deploy("w")
    _, b, _, d = start_each("w", "A B C D")
    engine.start()
    sluiceway.prioritise(d, "Immediate")
    sluiceway.prioritise(b, "normal")
    engine.run()
    assert engine.order == "A.a D.a C.a B.a"


def test_fair_order_takes_keys_in_turn(engine):
    queue(workers=1, execution_priority="fair")
    deploy("w", KEYED)
    start_each("w", "x1 x2 x3 y1 y2 z1")
    engine.run()
    assert engine.order == "x1.a y1.a z1.a x2.a y2.a x3.a"


def test_under_fair_order_a_new_key_waits_for_one_round_at_most(engine):
    queue(workers=1, execution_priority="fair")
    deploy("w", step("a", for_each="{{ input.items }}", key="{{ process.key }}"))
    start("w", "big", {"items": list(range(50))})
    for index in range(3):
        engine.end(f"big.a[{index}]")
    engine.restart()
    start("w", "small", {"items": [0]})
    engine.run()
    assert engine.order.split()[3:7] == ["big.a[3]", "big.a[4]", "small.a[0]", "big.a[5]"]


@pytest.mark.parametrize("transition", [KEYED, step("a")], ids=["one key", "no key"])
def test_under_fair_order_the_actions_of_one_key_keep_their_order(engine, transition):
    queue(workers=1, execution_priority="fair")
    deploy("w", transition)
    processes = start_each("w", "x1 x2 x3 x4 x5")
    engine.start()
    sluiceway.cancel(processes[1])
    start("w", "x6")
    engine.run()
    assert engine.order == "x1.a x3.a x4.a x5.a x6.a"


def test_a_backlog_in_one_queue_type_does_not_delay_another(engine):
    queue("crowded")
    deploy("flood", step("a", for_each="{{ input.items }}", queue="crowded"), priority="high")
    deploy("w", priority="low")
    start("flood", "F", {"items": list(range(300))})
    start("w", "L")
    assert engine.busy() == "F.a[0] L.a"
