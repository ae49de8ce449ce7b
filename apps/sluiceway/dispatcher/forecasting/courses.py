"""Turns what is left of a process into jobs: its actions that exist, and those that it will make."""

from collections import Counter
from collections.abc import Iterator
from math import ceil
from typing import Any

from sluiceway import sql
from sluiceway.dispatcher.actions import usual_queue
from sluiceway.dispatcher.children import MAX_DEPTH
from sluiceway.dispatcher.estimates import Estimates
from sluiceway.dispatcher.forecasting.foresight import UNKNOWN, Foresight
from sluiceway.dispatcher.forecasting.history import History
from sluiceway.dispatcher.forecasting.live import Row
from sluiceway.dispatcher.records import Run
from sluiceway.lanes import Lane
from sluiceway.policy import graph
from sluiceway.policy.forecast.backlog import Course, Job, Leg
from sluiceway.policy.forecast.results import Doubt
from sluiceway.policy.settings import Settings
from sluiceway.processes.tally import Tally
from sluiceway.states import (
    SLEEPING_KINDS,
    TIMED_SLEEP,
    ActionState,
    Entry,
    Kind,
    Place,
    ProcessState,
    Sleep,
    StepState,
)
from sluiceway.workflows.plan import Step

NEWEST = 2**62


class Spent(Exception):
    """The backlog has as many jobs as may be simulated."""


class Courses:
    def __init__(self, settings: Settings, now: float, oldest_live: dict[int, int]) -> None:
        """`oldest_live` gives the id of a workflow's oldest live process."""
        self.settings, self.now, self.oldest_live = settings, now, oldest_live
        self.estimates, self.foresight = Estimates(), Foresight()
        self.pieces = 1  # The jobs that a long loop is cut into.
        self.room = 0  # For further jobs.
        self.cut = False  # Whether any loop was.
        self.queue_ids: set[int] = set()  # Those that any job needs.
        self.rows: dict[tuple[int, str], list[Row]] = {}
        self.children: dict[int, Run] = {}  # By the action that waits for each.
        self._histories: dict[int, History] = {}
        self._owed: Counter[tuple[int, str]] = Counter()
        self._names = {(rules.client_id, rules.name): pk for pk, rules in settings.queues.items()}

    def sizes(self, run: Run, depth: int = 0) -> Iterator[tuple[int, int]]:
        """For each transition that is left: about how many actions it has, and how many each brings about."""
        for step in run.plan.steps.values():
            tally = run.tallies.get(step.name)
            if tally is None or tally.state is StepState.ACTIVE:
                size = tally.total - tally.made + tally.live if tally else self._items(run, step)[0]
                child = self._child(run, step, {}) if step.kind is Kind.WORKFLOW and depth < 2 else None
                yield size, 1 + (sum(n * each for n, each in self.sizes(child, depth + 1)) if child else 0)

    def course(self, run: Run, weight: float) -> Course:
        legs = {name: self._leg(run, step, weight) for name, step in run.plan.steps.items()}
        return Course(run.id, run.lane, run.priority, legs, run.state, run.place, bool(run.stopped))

    def _leg(self, run: Run, step: Step, weight: float) -> Leg:
        known = run.tallies.get(step.name)
        tally, jobs = known or Tally(loop=step.for_each is not None, total=0), []
        if tally.state is StepState.ACTIVE:
            jobs = [*self._existing(run, step, tally, weight), *self._coming(run, step, known, weight)]
        ends_as = graph.step_end(
            loop=tally.loop,
            tolerate=step.tolerate,
            skipped=int(not (known or jobs)),
            failed=tally.failed,
            interrupted=tally.interrupted,
        )
        state = known.state if known and known.state is not StepState.KEPT else None
        return Leg(
            step.name, step.after, step.successors, step.outcome, step.max_parallel, state, ends_as, jobs
        )

    def _existing(self, run: Run, step: Step, tally: Tally, weight: float) -> Iterator[Job]:
        rows = self.rows.get((run.id, step.name), [])
        running = sum(row.state == ActionState.RUNNING for row in rows)
        for row in rows:
            # The tally was read a moment before the rows, and is trusted only where they are a sample.
            sampled = tally.live > self.pieces and row.state != ActionState.RUNNING
            self.cut |= sampled
            share = max(1, (tally.live - running) / (len(rows) - running)) if sampled else 1
            yield self._of_row(run, step, row, weight * share)

    def _of_row(self, run: Run, step: Step, row: Row, weight: float) -> Job:
        if row.sleep == Sleep.CHILD:
            self._take_room()
            child = self.children.get(row.id)
            return Job(
                child=self.course(child, weight) if child else None,
                awaits="" if child else Sleep.CHILD,
                begun=True,
            )
        job = self._job(run, step, weight, {}, row)
        job.begun = step.kind in SLEEPING_KINDS and row.sleep == step.kind
        if row.state == ActionState.RUNNING:
            job.started_at, job.pause = sql.seconds(row.started_at), 0
        elif row.state != ActionState.SLEEPING:
            job.rank, job.pause = (row.rank, 0) if job.queue_id else (None, job.pause)
        elif row.sleep in TIMED_SLEEP:
            left = max(0, sql.seconds(row.wake_at) - self.now)
            job.pause, job.guess = (left, False) if job.begun else (left + job.pause, job.guess)
        return job

    def _coming(self, run: Run, step: Step, tally: Tally | None, weight: float) -> Iterator[Job]:
        if tally and tally.made >= tally.total:
            return
        size, items = self._items(run, step, tally)
        first = tally.made if tally else 0
        pieces = self._pieces(run, step, size - first)
        for piece in range(pieces):
            start, end = (first + (size - first) * edge // pieces for edge in (piece, piece + 1))
            loop = {"item": items[start], "index": start} if items and start < len(items) else {}
            if step.when is None or self._runs(run, step, loop):
                job = self._job(run, step, weight * (end - start), loop)
                job.guess |= items is None and self._history(run).items(step.name) is None and not tally
                if not job.queue_id and (step.max_parallel or self._is_limited(run)):
                    job.pause *= job.weight  # Those that it stands for cannot sleep side by side.
                yield job

    def _pieces(self, run: Run, step: Step, size: int) -> int:
        if size <= self.pieces:
            return size
        # In whole rounds of the slots, or the last round would be a long one with idle slots.
        self.cut, rules = True, self.settings.queues.get(usual_queue(self.settings, run, step))
        width = min(step.max_parallel or size, (rules and (rules.at(self.now).limit or rules.workers)) or 1)
        return min(size, ceil(self.pieces / width) * width)

    def _items(self, run: Run, step: Step, tally: Tally | None = None) -> tuple[int, list[Any] | None]:
        """How many actions a transition has, and its items, or None if they are not known."""
        if step.for_each is None:
            return 1, []
        items = self.foresight.value(run, step, "for_each", step.for_each.evaluate)
        items = items if isinstance(items, list) else None
        if tally or items is not None:
            return tally.total if tally else len(items or ()), items
        usual = self._history(run).items(step.name)
        return 1 if usual is None else usual, None

    def _runs(self, run: Run, step: Step, loop: dict[str, Any]) -> bool:
        assert step.when
        if (holds := self.foresight.value(run, step, "when", step.when.evaluate, **loop)) is not UNKNOWN:
            return bool(holds)
        # As large a share runs as has lately, spread evenly over the backlog.
        name = run.plan.workflow_id, step.name
        owed = self._owed[name] + round(1000 * self._history(run).share_that_runs(step.name))
        self._owed[name] = owed - 1000 * (owed >= 500)
        return owed >= 500

    def _job(self, run: Run, step: Step, weight: float, loop: dict[str, Any], row: Row | None = None) -> Job:
        self._take_room()
        if step.kind is Kind.WORKFLOW:
            child = self._child(run, step, loop)
            return Job(child=self.course(child, weight)) if child else Job(awaits=Doubt.NO_HISTORY)
        if step.kind is Kind.DELAY:
            arguments = self.foresight.value(run, step, "arguments", step.render, **loop)
            if arguments is not UNKNOWN:
                return Job(weight, pause=arguments["seconds"])
            past = self._history(run).past(step.name)
            return Job(weight, pause=past.seconds if past else 0, guess=past is None)
        if step.kind in SLEEPING_KINDS:
            return Job(weight, awaits=step.kind.value)

        queue_id = row.queue_id if row else self._queue(run, step, loop)
        if queue_id not in self.settings.queues:
            return Job(weight)  # It has been deleted, so the action fails at once.
        self.queue_ids.add(queue_id)
        key = (
            row.key if row else step.key and self.foresight.value(run, step, "key", step.key.evaluate, **loop)
        )
        job = Job(
            weight, queue_id, "" if key in (None, UNKNOWN) else str(key), self.estimates.of(run.plan, step)
        )
        job.guess = self.estimates.is_guess(run.plan, step)
        if step.until:
            past = self._history(run).past(step.name)
            job.guess |= past is None
            if past and not row:
                job.weight, job.pause = weight * past.attempts, (past.attempts - 1) * (step.every or 0)
        return job

    def _queue(self, run: Run, step: Step, loop: dict[str, Any]) -> int:
        if step.queue_expression and step.name not in run.queues:
            name = self.foresight.value(run, step, "queue", step.queue_expression.evaluate, **loop)
            if name is not UNKNOWN:
                return self._names.get((run.plan.client_id, str(name)), 0)
            if past := self._history(run).past(step.name):
                return past.queue_id
        return usual_queue(self.settings, run, step)

    def _child(self, run: Run, step: Step, loop: dict[str, Any]) -> Run | None:
        plan, given = self.foresight.callee(run, step, **loop)
        if plan is None or plan.workflow_id not in self.settings.workflows or run.depth >= MAX_DEPTH:
            return None
        entry = Entry.CHILD if step.static["wait"] else Entry.NORMAL
        return Run(
            *(
                0,
                plan,
                Lane(plan.workflow_id, plan.queue_type_id or 0, entry),
                ProcessState.QUEUED,
                Place.NONE,
            ),
            tallies={},
            queues={},
            priority=run.priority,
            stopped=False,
            needs_attention=False,
            expanding=False,
            started=False,
            inherited_queue_id=self._queue(run, step, loop),
            parent_action_id=None,
            depth=run.depth + 1,
            key=None,
            created_at="",
            scheduled_for=None,
            short_input=given,
        )

    def _is_limited(self, run: Run) -> bool:
        return bool(run.lane.sequence or self.settings.workflows[run.plan.workflow_id].max_processes)

    def _history(self, run: Run) -> History:
        pk = run.plan.workflow_id
        if pk not in self._histories:
            self._histories[pk] = History(pk, self.oldest_live.get(pk, NEWEST))
        return self._histories[pk]

    def _take_room(self) -> None:
        self.room -= 1
        if self.room < 0:
            raise Spent
