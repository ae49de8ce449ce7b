"""Each control, in the middle of a flood of short actions on real workers, judged by their own records."""

from itertools import pairwise

import pytest

import sluiceway
from sluiceway.operations import actions, queues, stops
from sluiceway.operations import engine as engine_operations
from sluiceway.processes.models import Action, Order
from sluiceway.queues.models import Client, Worker
from tests.engine.vocabulary import OPERATOR, action, configure, deploy, fresh, queue, standing, start, states
from tests.faults.scene import Scene, await_action, worker_pids
from tests.harness import wait_until

pytestmark = pytest.mark.both_databases


class Flood(Scene):
    """One loop, far too long to end within a test, with the look-ahead full at every moment."""

    def __init__(self, folder):
        super().__init__(folder)
        self.queue_type = queue(workers=2)
        short = {"seconds": 0.005, "estimate": "5ms"}
        loop = self.step(called="item-{{ index }}", for_each="{{ input.items }}", max_parallel=150, **short)
        deploy("flood", loop)
        deploy("single", self.step("a", "{{ process.key }}", **short), priority="low")
        self.process = start("flood", input={"items": [0] * 30_000})

    def hold(self, name):
        """Real Time, so that it need not wait behind the flood."""
        deploy(name, self.step(called=name, held=True))
        process = start(name, priority="real_time")
        return process, self.book.await_start(name)["pid"]

    def flows(self, count=20):
        """Wait for this many more actions, and return the lines that were written meanwhile."""
        before = len(self.book.lines())
        self.book.await_ends(len(self.book.ended) + count)
        return self.book.lines()[before:]

    def stands_still_after(self, order):
        """Nothing starts but what had been taken when the order was answered."""
        assert order.state == Order.State.DONE
        taken = Action.objects.filter(kind="call", attempt__gt=0).count()
        wait_until(lambda: not standing(self.queue_type).used_slots, 60, "the running actions to end")
        self.let_time_pass()
        assert len(self.book.started) <= taken
        return True

    def let_time_pass(self):
        """Long enough for several ticks, which the answers to orders prove."""
        for _ in range(5):
            queues.modify(OPERATOR, self.queue_type)

    def ran_each_item_once_and_left_none_out(self):
        return self.book.has_each_once(f"item-{index}" for index in range(len(self.book.started)))

    def repeated_nothing(self):
        started = self.book.started
        return len(set(started)) == len(started)


@pytest.fixture
def flood(cluster, tmp_path, settings):
    settings.SLUICEWAY_ORDER_WAIT = 60
    flood = Flood(tmp_path)
    cluster.start()
    flood.flows()
    return flood


def test_after_each_stop_nothing_more_starts_and_after_its_end_the_flood_goes_on(flood):
    for stop, resume, target in [
        (queues.stop, queues.start, flood.queue_type),
        (stops.stop_workflows, stops.resume_workflows, flood.process.workflow_id),
        (stops.stop_clients, stops.resume_clients, Client.FIRST),
    ]:
        assert flood.stands_still_after(stop(OPERATOR, target))
        resume(OPERATOR, target)
        flood.flows()
    assert flood.stands_still_after(sluiceway.stop(flood.process))
    assert flood.ran_each_item_once_and_left_none_out()
    sluiceway.resume(flood.process)
    flood.flows()
    assert flood.stands_still_after(sluiceway.cancel(flood.process))
    assert flood.repeated_nothing()


def test_resize_and_modify_change_the_limit_and_disturb_nothing(flood, cluster):
    def overlaps(lines):
        return any(a["what"] == b["what"] == "start" for a, b in pairwise(lines))

    first = worker_pids()
    queue(workers=3)
    wait_until(lambda: len({line["pid"] for line in flood.flows()}) == 3, 60, "a third worker")
    assert first < worker_pids()
    queues.modify(OPERATOR, flood.queue_type, max_slots=1)
    flood.flows()
    assert not overlaps(flood.flows())
    queues.modify(OPERATOR, flood.queue_type)
    wait_until(lambda: overlaps(flood.flows()), 60, "two actions at once")
    queue(workers=1)
    wait_until(lambda: Worker.objects.count() == 1, 60, "two workers to retire")
    assert len({line["pid"] for line in flood.flows()}) == 1
    assert flood.stands_still_after(sluiceway.stop(flood.process))
    assert flood.ran_each_item_once_and_left_none_out()
    assert flood.book.most_at_once() <= 3


def test_killed_workers_come_back_unless_workflows_are_disabled(flood, cluster):
    for disabled in (False, True):
        held, pid = flood.hold(f"held-{disabled}")
        configure(workflows_disabled=disabled)
        killed = worker_pids()
        assert queues.kill(OPERATOR, flood.queue_type).state == Order.State.DONE
        assert pid in killed
        assert killed.isdisjoint(process.pid for process in cluster.processes())
        await_action(held, "interrupted")
        if disabled:
            flood.let_time_pass()
            assert standing(flood.queue_type).live_workers == 0
            configure(workflows_disabled=False)
        wait_until(cluster.fully_staffed, 60, "the workers to come back")
        # The kill may have met the flood's worker between two actions.
        if cut_off := list(Action.objects.filter(process=flood.process.pk, state="interrupted")):
            assert states(flood.process) == "interrupted"
            actions.skip(OPERATOR, cut_off)
        assert killed.isdisjoint(line["pid"] for line in flood.flows())
        assert states(held) == "interrupted"
    assert flood.repeated_nothing()


def test_ignore_queue_uses_an_idle_worker_or_else_a_one_off_and_cleanup_removes_the_rest(flood):
    configure(process_limit=20)
    singles = sluiceway.start_many("single", [{}] * 60, keys=[f"single-{n}" for n in range(60)])
    wait_until(lambda: states(singles[1]) == "ready", 60)
    regular = worker_pids()

    queues.stop(OPERATOR, flood.queue_type)
    wait_until(lambda: not standing(flood.queue_type).used_slots, 60)
    actions.ignore_queue(OPERATOR, action(singles[0]))
    assert flood.book.await_start("single-0")["pid"] in regular
    queues.start(OPERATOR, flood.queue_type)
    flood.flows()

    configure(process_limit=None)
    for name in ("held-1", "held-2"):
        flood.hold(name)
    actions.ignore_queue(OPERATOR, action(singles[1]))
    assert flood.book.await_start("single-1")["pid"] not in regular
    wait_until(lambda: worker_pids() == regular, 60, "the one-off worker to go")
    flood.release()
    flood.flows()

    order = engine_operations.cleanup(OPERATOR)
    flood.flows()
    removed = {process.key for process in singles if fresh(process).state == "removed"}
    assert order.done == len(removed) > 0
    assert removed.isdisjoint(flood.book.started)
    assert (states(flood.process), flood.repeated_nothing()) == ("running", True)
