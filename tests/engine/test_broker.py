"""The protocol's invariants, on a real Redis."""

import pytest

from sluiceway.broker.dispatching import RedisBroker
from sluiceway.broker.link import Stale
from sluiceway.broker.messages import Gate, Job, Offer, Report, Result, Verdict
from sluiceway.broker.supervising import Declaration, HostLink
from sluiceway.broker.taking import Claim, Taken, Taker

QUEUE, HOST, GENERATION, EPOCH = 1, 1, 5, 10
NO_GUARD = Offer.guard_of(9, 0)


def offer(action_id, urgent=False):
    job = Job.pack((action_id, 1, 1, 1, 1), None, "{}", "{}")
    return Offer(Offer.position_of(2, action_id, action_id, urgent), NO_GUARD, job)


def success(action_id, worker):
    return Report(action_id, 1, worker, 1000, 0, Result(Verdict.SUCCEEDED)).pack()


class Sides:
    """A leading dispatcher and one host, whose workers a, b and c are seated until the clock shows 1030."""

    def __init__(self, redis):
        self.redis, self.broker, self.host = redis, RedisBroker(EPOCH), HostLink()
        self.broker.lead(GENERATION, [QUEUE], anew=True)
        self.set_clock(1000)
        self.host.declare(GENERATION, HOST, [])
        self.seat(GENERATION)

    def seat(self, generation):
        self.host.renew(generation, HOST, [(worker, QUEUE, 30) for worker in "abc"])

    def set_clock(self, now):
        self.redis.hset(f"{self.host.prefix}state", "clock", now)

    def publish(self, *offers, limit=2, until=2000):
        self.broker.publish([Gate(QUEUE, limit, until, 0, list(offers))])

    def take(self, worker, sequence=1, ended=None, guard=NO_GUARD, generation=GENERATION):
        """The id of the action that the worker gets, or why it gets none."""
        report = success(ended, worker) if ended else b""
        answer = Taker(QUEUE, worker).take(generation, sequence, Claim.ANY, report, guard)
        return Job.unpack(answer.offer.job).action_id if isinstance(answer, Taken) else answer.status

    def ended(self, broker=None):
        return [
            (each.action_id, each.result.verdict) for each in (broker or self.broker).wait([QUEUE], 0).ended
        ]


@pytest.fixture
def sides(db, redis_server):
    sides = Sides(redis_server.client)
    sides.publish(offer(3), offer(1), offer(2))
    return sides


def test_takes_go_in_order_as_far_as_the_limit_and_a_result_frees_a_slot(sides):
    assert [sides.take(worker) for worker in "abc"] == [1, 2, "empty"]
    assert sides.take("a", 2, ended=1) == 3


def test_a_lowered_limit_binds_the_worker_that_reports(sides):
    assert [sides.take(worker) for worker in "ab"] == [1, 2]
    sides.publish(limit=1)
    assert [sides.take("a", 2, ended=1), sides.take("b", 2, ended=2)] == ["empty", 3]


def test_an_urgent_offer_passes_the_line_and_the_limit(sides):
    sides.publish(offer(9, urgent=True), limit=0)
    assert [sides.take(worker) for worker in "ab"] == [9, "empty"]


def test_a_repeated_take_gives_the_same_action_and_reports_once(sides):
    assert [sides.take("a"), sides.take("a")] == [1, 1]
    assert [sides.take("a", 2, ended=1), sides.take("a", 2, ended=1)] == [2, 2]
    assert sides.ended() == [(1, "succeeded")]


def test_nothing_is_taken_past_the_offer_s_end(sides):
    sides.publish(until=1010)
    sides.set_clock(1009.999)
    assert sides.take("a") == 1
    sides.set_clock(1010)
    assert sides.take("b") == "empty"


def test_a_worker_whose_seat_has_expired_reports_and_takes_nothing_until_it_is_renewed(sides):
    sides.take("a")
    sides.set_clock(1030)
    assert (sides.take("a", 2, ended=1), sides.ended()) == ("unseated", [(1, "succeeded")])
    sides.seat(GENERATION)
    assert sides.take("a", 2) == 2


def test_a_take_needs_a_seat_and_the_open_generation(sides):
    assert [sides.take("stranger"), sides.take("a", generation=GENERATION - 1)] == ["closed", "closed"]


def test_an_emptied_redis_is_closed_to_workers_and_stale_to_the_dispatcher(sides, redis_server):
    redis_server.flush()
    assert sides.take("a") == "closed"
    with pytest.raises(Stale):
        sides.publish(offer(1))
    assert not RedisBroker(EPOCH + 1).lead(GENERATION, [QUEUE], anew=False)


def test_a_later_epoch_fences_off_the_earlier_and_finds_what_it_left_unacknowledged(sides):
    sides.take("a")
    sides.take("a", 2, ended=1)
    sides.ended()
    successor = RedisBroker(EPOCH + 1)
    assert successor.lead(GENERATION, [QUEUE], anew=False)
    for call in (sides.publish, sides.ended, lambda: sides.broker.lead(GENERATION, [QUEUE], anew=True)):
        with pytest.raises(Stale):
            call()
    assert (sides.take("b"), sides.ended(successor)) == ("empty", [(1, "succeeded")])


def test_withdrawing_returns_what_was_taken_and_removes_the_rest(sides):
    sides.take("a")
    taken = sides.broker.withdraw([(QUEUE, offer(number).position) for number in (1, 2)])
    assert ([report.action_id for report in taken], sides.take("b")) == ([1], 3)


def test_no_worker_passes_a_possible_successor_before_the_result_is_committed(sides):
    sides.take("a")
    assert [sides.take("a", 2, ended=1, guard=Offer.guard_of(2, 1)), sides.take("b")] == ["empty", "empty"]
    sides.ended()
    sides.publish()
    assert sides.take("b") == 2


def test_a_dead_worker_s_slot_stays_taken_until_it_is_released(sides):
    sides.publish(limit=1)
    assert [sides.take(worker) for worker in "ab"] == [1, "empty"]
    sides.host.release(GENERATION, "a", QUEUE, None)
    assert sides.ended() == [(1, "returned")]
    sides.publish(limit=1)
    assert [sides.take(worker) for worker in "ab"] == ["closed", 2]


def test_a_new_generation_counts_what_a_host_declares(sides):
    anew = GENERATION + 1
    sides.broker.lead(anew, [QUEUE], anew=True)
    assert sides.broker.hosts() == set()
    running = Declaration("a", QUEUE, Report(2, 1, "a", 1000), 2, [success(1, "a")])
    for _ in range(2):
        sides.host.declare(anew, HOST, [running])
    sides.seat(anew)
    assert (sides.broker.hosts(), sides.ended()) == ({HOST}, [(1, "succeeded")])
    sides.publish(offer(3), limit=1)
    assert sides.take("b", generation=anew) == "empty"
    assert sides.take("a", 3, ended=2, generation=anew) == 3
