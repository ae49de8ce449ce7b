"""Look-ahead is only an optimisation: on one worker, it changes no order."""

import os
from random import Random

import pytest
from django.db import transaction

from tests.engine.vocabulary import MONDAY_NOON, deploy, failing, queue, start, step
from tests.harness.caches import clear_caches
from tests.harness.rehearsals import LookingAhead, Plain


def transition(random, name, earlier, children):
    after = " ".join(each for each in earlier if random.random() < 0.6)
    keys = {"outcome": random.choice(["success", "any"])} if after else {}
    if children and random.random() < 0.25:
        return step(name, after, workflow=random.choice(children), wait=random.random() < 0.7, **keys)
    if random.random() < 0.3:
        keys.update(for_each=[0, 1, 2], max_parallel=random.choice([None, 1, 2]))
    keys["key"] = random.choice([None, "k", "{{ process.key or 'c' }}"])
    return random.choice([step, step, step, failing])(name, after, **keys)


def order_of(rehearsal, execution_priority, seed):
    random = Random(seed)
    # A child's first action is executable only once the child is admitted, which takes a tick.
    callable_children = ["child"] if execution_priority == "oldest_process" else []
    with transaction.atomic(), rehearsal(MONDAY_NOON) as engine:
        queue(workers=1, execution_priority=execution_priority)
        for name, names, children in (("child", "xy", []), ("w", "abcd", callable_children)):
            deploy(name, *(transition(random, each, names[:n], children) for n, each in enumerate(names)))
        for key in "ABCDE":
            start(random.choice(["w", "w", "child"]), key, priority=random.choice([None, None, "high"]))
        engine.run()
        order = engine.order
        transaction.set_rollback(True)
    clear_caches()
    return order


@pytest.mark.parametrize("seed", range(int(os.environ.get("SLUICEWAY_TEST_WALKS", "2"))))
@pytest.mark.parametrize("execution_priority", ["oldest_action", "oldest_process", "fair"])
def test_random_workflows_run_in_the_same_order_with_and_without_it(db, execution_priority, seed):
    assert order_of(LookingAhead, execution_priority, seed) == order_of(Plain, execution_priority, seed)
