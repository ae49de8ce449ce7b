"""Moves the processes of a backlog through their graphs, from one event to the next."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import Any

from sluiceway.policy import graph
from sluiceway.policy.forecast.backlog import Backlog, Course, Job, Leg
from sluiceway.policy.forecast.door import Door, Run, Stage
from sluiceway.policy.forecast.line import Line, Turn
from sluiceway.policy.forecast.results import Doubt, Outlook, Result
from sluiceway.policy.graph import Decision
from sluiceway.policy.holds import hold
from sluiceway.policy.reasons import Reason
from sluiceway.states import Entry, Place, ProcessState, Sleep, StepState

FIRST_FUTURE_ID = 2**62  # Children to come are younger than every process that exists.
HORIZON = 3650 * 86400  # Seconds. What lies beyond it is `too_long`.
_LEFT_OUT = {Decision.SKIP: StepState.SKIPPED, Decision.BLOCK: StepState.BLOCKED}


def simulate(backlog: Backlog, effort: float = inf) -> Result:
    """`effort` bounds the work, in events. What has not ended when it is spent is `too_long`."""
    return _Simulation(backlog).play(effort)


class _Simulation:
    def __init__(self, backlog: Backlog) -> None:
        self.backlog, self.settings, self.now = backlog, backlog.settings, backlog.now
        self.door, self.runs = Door(backlog.settings), list[Run]()
        self.lines: dict[int, Line[Stage]] = {
            pk: Line(
                rules, backlog.starts.get(pk, ()), backlog.overhead.get(pk, 0), pk not in backlog.unstaffed
            )
            for pk, rules in backlog.settings.queues.items()
        }
        self.stirred: dict[int, None] = {}  # The lines to look at before time moves on.
        self.alarms: dict[int, float] = {}
        self.events: list[tuple[float, int, Callable[..., None], tuple[Any, ...]]] = []
        self.serials, self.future_ids = count(), count(FIRST_FUTURE_ID)

    def play(self, effort: float) -> Result:
        for course, job in _jobs_of(self.backlog.courses):
            if job.rank is not None:
                self.lines[job.queue_id].remember(job, course.priority)
        for course in self.backlog.courses:
            self._arrive(course)
        while effort > 0:
            if self.events and self.events[0][0] <= self.now:
                _, _, happen, arguments = heappop(self.events)
                happen(*arguments)
                effort -= 1
            elif self.door.changed:
                self._admit()
                effort -= self.door.lanes / 4
            elif self.stirred:
                effort -= self._fill(self.stirred.popitem()[0]) / 4
            elif self.events and self.events[0][0] < self.backlog.now + HORIZON:
                self.now = self.events[0][0]
            else:
                return self._result(whole=True)
        return self._result(whole=False)

    def _at(self, moment: float, happen: Callable[..., None], *arguments: Any) -> None:
        heappush(self.events, (moment, next(self.serials), happen, arguments))

    def _arrive(self, course: Course, caller: Stage | None = None) -> None:
        run = Run(course.id or next(self.future_ids), course, caller)
        run.states = {leg.name: leg.state for leg in course.legs.values() if leg.state}
        self.runs.append(run)
        if course.state is not ProcessState.QUEUED:
            self.door.enter(run, course.place is Place.TAKEN)
            self._begin(run)
        elif course.stopped:
            run.unknown = Reason.PROCESS_STOPPED
        else:
            self.door.queue(run)

    def _admit(self) -> None:
        returned, admitted = self.door.pass_on(self.now)
        for run in returned:
            unplaced, run.unplaced = run.unplaced, []
            for stage, job in unplaced:
                self._work(stage, job)
        for run in admitted:
            self._begin(run)

    def _begin(self, run: Run) -> None:
        for leg in run.course.legs.values():
            if leg.state is StepState.ACTIVE:
                self._open(run, leg)
        self._proceed(run, run.course.legs)

    def _proceed(self, run: Run, names: Iterable[str]) -> None:
        todo, states = deque(names), run.states
        while todo:
            leg = run.course.legs[todo.popleft()]
            if leg.name in states:
                continue
            decision = graph.decide(leg.outcome, [states.get(name) for name in leg.after])
            if decision is Decision.RUN:
                self._open(run, leg)
            elif decision:
                states[leg.name] = _LEFT_OUT[decision]
                todo.extend(leg.successors)
        if not run.active and graph.process_end(states.values()):
            run.finished_at = self.now
            self.door.leave(run)
            if run.caller:
                self._at(self.now, self._end, run.caller, True)
        elif not run.busy:
            self.door.release(run)

    def _open(self, run: Run, leg: Leg) -> None:
        run.states[leg.name] = StepState.ACTIVE
        run.active += 1
        stage = Stage(run, leg)
        if leg.jobs:
            self._feed(stage)
        else:
            run.busy += 1
            self._at(self.now, self._end, stage, True)

    def _feed(self, stage: Stage) -> None:
        jobs, most = stage.leg.jobs, stage.leg.max_parallel or inf
        while stage.entered < len(jobs) and stage.entered - stage.ended < most:
            stage.entered += 1
            self._enter(stage, jobs[stage.entered - 1])

    def _enter(self, stage: Stage, job: Job) -> None:
        run = stage.run
        if job.guess:
            run.unknown = run.unknown or Doubt.NO_HISTORY
        if job.queue_id and job.pause:
            self._at(self.now + job.pause, self._work, stage, job)
        elif job.queue_id or job.child:
            self._work(stage, job)
        elif job.begun or not self._is_held(run, job):
            run.started_at = run.started_at or self.now
            if job.awaits:
                run.unknown = job.awaits
            else:
                self._at(self.now + job.pause, self._end, stage, False)

    def _work(self, stage: Stage, job: Job) -> None:
        """For a job that keeps its process busy, and so needs it to have a place."""
        run = stage.run
        if job.started_at is not None:
            run.busy += 1
            self._started(self.lines[job.queue_id].resume(stage, job, self.now))
        elif not self.door.claim(run):
            run.unplaced.append((stage, job))
        elif job.child and (job.begun or not self._is_held(run, job)):
            run.busy += 1
            run.started_at = run.started_at or self.now
            waits = job.child.lane.entry is Entry.CHILD
            self._arrive(job.child, stage if waits else None)
            if not waits:
                self._at(self.now, self._end, stage, True)
        elif job.queue_id and not self._is_held(run, job):
            run.busy += 1
            self.lines[job.queue_id].join(stage, job, self.now, run.id, run.course.priority)
            self.stirred[job.queue_id] = None

    def _is_held(self, run: Run, job: Job) -> bool:
        course = run.course
        if reason := hold(self.settings, course.lane, course.state, course.stopped, job.queue_id):
            run.unknown = reason
            run.busy += 1
        return reason is not None

    def _fill(self, queue_id: int) -> int:
        """Returns how many actions it passed over."""
        line = self.lines[queue_id]
        line.passed = 0
        for turn in line.start(self.now):
            self._started(turn)
        if line.due < self.alarms.get(queue_id, inf):
            self.alarms[queue_id] = line.due
            self._at(line.due, self._ring, queue_id)
        return line.passed

    def _ring(self, queue_id: int) -> None:
        self.alarms.pop(queue_id, None)
        self.stirred[queue_id] = None

    def _started(self, turn: Turn[Stage]) -> None:
        run = turn.owner.run
        run.started_at = run.started_at or turn.started_at
        self._at(turn.frees_at, self._free, turn)

    def _free(self, turn: Turn[Stage]) -> None:
        self.lines[turn.job.queue_id].free(turn)
        self.stirred[turn.job.queue_id] = None
        if turn.ends_at > self.now:
            self._at(turn.ends_at, self._end, turn.owner, True)
        else:
            self._end(turn.owner, True)

    def _end(self, stage: Stage, was_busy: bool) -> None:
        run, leg = stage.run, stage.leg
        run.busy -= was_busy
        stage.ended += 1
        if stage.ended < len(leg.jobs):
            self._feed(stage)
            self._proceed(run, ())
        else:
            run.states[leg.name] = leg.ends_as
            run.active -= 1
            self._proceed(run, leg.successors)

    def _result(self, whole: bool) -> Result:
        causes = self.door.refusals(self.now) if whole else {}
        for line in self.lines.values():
            for stage, cause in line.left_over() if whole else ():
                causes[stage.run] = line.load.unknown = cause
            if not whole or (line.load.clears_at or 0) > self.backlog.now + HORIZON:
                line.load.unknown = Doubt.TOO_LONG
            if line.load.unknown:
                line.load.clears_at = None
        processes = {}
        for run in reversed(self.runs):  # A child comes after its parent, and hands its doubt up to it.
            if run.finished_at is None:
                run.unknown = (
                    run.unknown
                    or causes.get(run)
                    or (Sleep.PLACE if whole and run.unplaced else Doubt.TOO_LONG)
                )
            if run.unknown and run.caller:
                run.caller.run.unknown = run.caller.run.unknown or run.unknown
            processes[run.id] = Outlook(run.started_at, None if run.unknown else run.finished_at, run.unknown)
        return Result(
            processes, {pk: line.load for pk, line in self.lines.items() if line.load.actions}, whole
        )


def _jobs_of(courses: Iterable[Course]) -> Iterator[tuple[Course, Job]]:
    """Those of the transitions that are under way, in these courses and in their children."""
    for course in courses:
        for leg in course.legs.values():
            for job in leg.jobs if leg.state is StepState.ACTIVE else ():
                yield course, job
                if job.child and job.child.id:
                    yield from _jobs_of([job.child])
