"""The policy under random starts, finishes, stops, changes of limit and moves of the clock.

The model judges by its own, plain reading of the rules, and shares no code with the policy.
"""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import time

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from sluiceway.lanes import Lane
from sluiceway.policy.admission import Admission
from sluiceway.policy.order import Ranks
from sluiceway.policy.settings import QueueRules, Settings, WorkflowRules
from sluiceway.policy.slots import Slots
from sluiceway.policy.windows import Window
from sluiceway.states import Entry, ExecutionPriority, Priority

HOUR, PERIOD = 3600, 60
LANES = [Lane(1, 0, Entry.NORMAL), Lane(2, 0, Entry.NORMAL), Lane(2, 0, Entry.CHILD)]


@dataclass(eq=False)
class Work:
    """A process, and the one action of it that is executable."""

    id: int
    lane: Lane
    priority: int
    key: str
    steps: int
    estimate: float
    order: tuple = ()
    since: float = 0
    started_at: float = 0

    @property
    def counts(self):
        return self.lane.entry is Entry.NORMAL and self.priority != Priority.REAL_TIME


class History(RuleBasedStateMachine):
    @initialize(
        by=st.sampled_from([ExecutionPriority.OLDEST_ACTION, ExecutionPriority.OLDEST_PROCESS]),
        look_ahead=st.sampled_from([0, 32]),
        night_slots=st.integers(-1, 2),
    )
    def begin(self, by, look_ahead, night_slots):
        self.now, self.look_ahead, self.made = 1_800_000_000.0, look_ahead, 0
        self.night = Window(time(22), time(6), night_slots)
        queue = QueueRules(1, workers=2, execution_priority=by, windows=(self.night,))
        self.settings = Settings({1: queue}, {1: WorkflowRules(1), 2: WorkflowRules(2)}, {1: 1})
        self.ranks = Ranks({}, lambda key, priority: 0)
        self.queued, self.waiting, self.running, self.starts = [], [], [], []

    @property
    def queue(self):
        return self.settings.queues[1]

    @rule(
        lane=st.sampled_from(LANES),
        priority=st.sampled_from(Priority),
        keys=st.lists(st.sampled_from(["", "x", "y"]), min_size=1, max_size=4),
        steps=st.integers(1, 3),
        estimate=st.sampled_from([0.001, 5]),
    )
    def start(self, lane, priority, keys, steps, estimate):
        for key in keys:
            self.made += 1
            self.queued.append(Work(self.made, lane, priority, key, steps, estimate))

    @precondition(lambda self: self.running)
    @rule(which=st.integers(0, 3))
    def finish(self, which):
        work = self.running.pop(which % len(self.running))
        work.steps -= 1
        if work.steps:
            self.line_up(work)

    @rule(
        change=st.one_of(
            st.tuples(st.just("stopped"), st.booleans()),
            st.tuples(st.just("workers"), st.integers(0, 4)),
            st.tuples(st.just("max_slots"), st.integers(-1, 3)),
            st.tuples(st.just("max_per_key"), st.sampled_from([None, 1, 2])),
            st.tuples(st.just("rate"), st.sampled_from([None, (3, PERIOD)])),
        )
    )
    def change_the_queue(self, change):
        self.settings.queues[1] = replace(self.queue, **dict([change]))

    @rule(limit=st.sampled_from([None, 1, 3]), most=st.sampled_from([None, 2]), stop=st.integers(0, 5))
    def change_admission(self, limit, most, stop):
        self.settings.process_limit, self.settings.workflows_disabled = limit, stop == 4
        self.settings.workflows[2] = WorkflowRules(2, stopped=stop == 5, max_processes=most)

    @rule(seconds=st.sampled_from([1, PERIOD, HOUR, 7 * HOUR]))
    def move_the_clock(self, seconds):
        self.now += seconds

    @invariant()
    def exactly_the_first_that_may_go_are_let_go(self):
        self.now += 0.001
        self.admit()
        self.give_slots()

    def admit(self):
        admitted = self.waiting + self.running
        self.queued.sort(key=lambda work: (work.priority, work.id))
        lanes = {lane: iter([(w.priority, w.id) for w in self.queued if w.lane == lane]) for lane in LANES}
        placed, by_lane = sum(work.counts for work in admitted), Counter(work.lane for work in admitted)
        chosen = Admission(self.settings, self.now, placed, by_lane).choose(lanes, budget=1000)

        expected = []
        for work in self.queued:
            if self.may_be_admitted(work, admitted + expected):
                expected.append(work)
        assert chosen == [work.id for work in expected]
        for work in expected:
            self.queued.remove(work)
            self.line_up(work)

    def may_be_admitted(self, work, admitted):
        workflow = self.settings.workflows[work.lane.workflow_id]
        if workflow.stopped or work.lane.entry is Entry.CHILD:
            return not workflow.stopped
        alike = sum(other.lane.workflow_id == workflow.id for other in admitted)
        counted = sum(other.counts for other in admitted)
        return not (
            self.settings.workflows_disabled
            or alike >= (workflow.max_processes or 1000)
            or (work.counts and counted >= (self.settings.process_limit or 1000))
        )

    def line_up(self, work):
        rank = self.ranks.give(self.queue.execution_priority, self.now, work.id, work.priority, work.key)
        work.order, work.since = (work.priority, rank, work.id), self.now
        self.waiting.append(work)

    def give_slots(self):
        queue, hour = self.queue, self.now // HOUR % 24
        self.starts = [start for start in self.starts if start + PERIOD > self.now]
        slots = Slots(queue, self.now, self.running, self.starts, self.look_ahead)
        offers = slots.choose(sorted(self.waiting, key=lambda work: work.order)).offers

        max_slots = self.night.max_slots if hour >= 22 or hour < 6 else queue.max_slots
        limit = 0 if queue.stopped else queue.workers if max_slots < 0 else min(queue.workers, max_slots)
        by_action = queue.execution_priority is ExecutionPriority.OLDEST_ACTION
        eligible = []
        for work in sorted(self.waiting, key=lambda w: (w.priority, w.since if by_action else 0, w.id)):
            same_key = sum(other.key == work.key for other in self.running + eligible)
            if not (work.key and same_key >= (queue.max_per_key or 1000)):
                eligible.append(work)
        if queue.rate:
            del eligible[max(0, queue.rate[0] - len(self.starts)) :]

        free = max(0, limit - len(self.running))
        assert offers[:free] == eligible[:free], "A slot idles, or is given out of turn."
        assert offers == eligible[: len(offers)], "The look-ahead is out of turn, or past a limit."
        assert len(offers) <= free + limit * self.look_ahead
        assert all(work.estimate < 1 for work in offers[free:])
        for work in offers[:free]:
            work.started_at = self.now
            self.waiting.remove(work)
            self.running.append(work)
            self.starts.append(self.now)


TestHistory = History.TestCase
TestHistory.settings = settings(
    max_examples=60,
    stateful_step_count=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
