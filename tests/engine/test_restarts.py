"""A new dispatcher at every step changes nothing."""

import pytest

import sluiceway
from tests.engine.audit import audit
from tests.engine.vocabulary import MONDAY_NOON, configure, deploy, failing, queue, start_each, step
from tests.engine.walk import Walk
from tests.harness.rehearsals import Restarting

pytestmark = pytest.mark.both_databases


@pytest.fixture
def engine(db):
    with Restarting(MONDAY_NOON) as rehearsal:
        yield rehearsal
        audit(rehearsal)


def test_every_kind_of_wait_goes_on_and_nothing_runs_twice(engine):
    queue(workers=1)
    configure(process_limit=1)
    deploy("child", step("inner", value=7))
    deploy(
        "w",
        step("loop", for_each=[1, 2], max_parallel=1, value="{{ item }}"),
        failing("flaky", "loop", until_attempt=2, retries=1, retry_delay=["1m"]),
        step("call", "flaky", workflow="child"),
        step("wait", "call", signal="go"),
        step("last", "wait", value="{{ [outputs.loop, outputs.call.inner, outputs.wait] }}"),
    )
    processes = start_each("w", "A B")
    engine.advance(120)
    for process in processes:
        sluiceway.signal(process, "go", process.key)
    engine.run()
    assert engine.order == (
        "A.loop[0] A.loop[1] A.flaky B.loop[0] B.loop[1] B.flaky A.flaky inner B.flaky inner A.last B.last"
    )
    assert [sluiceway.outputs(process)["last"] for process in processes] == [[[1, 2], 7, key] for key in "AB"]


def test_a_random_walk_balances_its_books(engine):
    walk = Walk(engine, "restarts")
    walk.go(60)
    walk.bring_to_an_end()
