"""What the dispatcher remembers between ticks, and what one tick has left to do.

All of it is bounded, and all of it can be read again from SQL: after any error it is thrown away.
"""

from collections import Counter, OrderedDict
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from math import inf
from time import perf_counter
from typing import Any

from django.db.models import Count, Max

from sluiceway import sql
from sluiceway.broker.dispatching import Broker
from sluiceway.dispatcher import reads
from sluiceway.dispatcher.estimates import Estimates
from sluiceway.dispatcher.line import Line
from sluiceway.dispatcher.records import Act, Run
from sluiceway.dispatcher.traffic import Counters
from sluiceway.dispatcher.values import Values
from sluiceway.dispatcher.writes import Writes
from sluiceway.lanes import Lane
from sluiceway.policy.settings import Settings
from sluiceway.processes.models import Action, Order, Process
from sluiceway.queues.models import Leadership
from sluiceway.states import ADMITTED, Place
from sluiceway.workflows.models import WorkflowVersion

MAX_REMEMBERED_STEPS = 80_000
PHASE_SECONDS = 0.05

# A process's or an order's model and id.
Subject = tuple[type[Process] | type[Order], int]


class Memory:
    def __init__(self, broker: Broker, settings: Settings, now: float, look_ahead: int) -> None:
        self.broker, self.settings, self.look_ahead = broker, settings, look_ahead
        self.set_clock(now)
        self.writes, self.estimates, self.values = Writes(), Estimates(), Values()
        self.traffic = Counters()
        self.relieved: set[int] = set()  # Processes that have ceased to need attention since the last chores.
        self.lines = {pk: Line(rules, now) for pk, rules in settings.queues.items()}
        self.flights: dict[int, Act] = {}  # Offered or running.
        self.versions: dict[tuple[int, str], WorkflowVersion] = {}  # Current ones, by client and name.
        self.orders: dict[int, Iterator[None]] = {}  # Those that take more than one tick.
        self._runs: OrderedDict[int, Run] = OrderedDict()
        self._remembered_steps = 0

        last = Action.objects.aggregate(last=Max("id", default=0))["last"]
        self.last_action_id: int = max(last, Leadership.objects.get().last_action_id)
        self.admitted: Counter[Lane] = Counter()
        self.placed = 0
        for lane, place, count in (
            Process.objects.filter(state__in=ADMITTED).values_list("lane", "place").annotate(Count("id"))
        ):
            self.admitted[Lane.parse(lane)] += count
            self.placed += count * (place == Place.TAKEN)

        # Work that is due.
        self.admit = True
        self.admission_blocked = True  # Something is queued that a freed place might let in.
        self.admission_paused: set[int] = set()  # By these orders.
        self.returning = True  # A process may want its place back.
        self.expanding = dict.fromkeys(Process.objects.filter(expanding=True).values_list("pk", flat=True))
        self.dirty_lines = set(self.lines)
        self.next_wake = 0.0
        self.next_schedule = 0.0
        self.next_line = inf
        self.next_chores = 0.0
        self.next_ageing = 0.0
        self.again = False  # Another tick is wanted at once.

        # Work that the present tick must finish.
        self.touched: dict[int, Run] = {}
        self.to_begin: list[Act] = []
        self.to_hold: set[int] = set()
        self.ended_children: list[Run] = []
        self.checking_seconds = 0.0  # Spent on the inputs of children that begin together.

        # When a tick has failed, the next ones write as they go, so that the offender can be named.
        self.careful = False
        self.subject: Subject | None = None
        self._phase_ends = 0.0

    def set_clock(self, now: float) -> None:
        self.now, self.stamp = now, sql.stamp(now)

    @property
    def moment(self) -> datetime:
        return datetime.fromtimestamp(self.now, UTC)

    def focus(self, subject: Subject | None) -> None:
        if self.careful:
            self.flush()
            self.subject = subject

    def begin_phase(self) -> None:
        self._phase_ends = perf_counter() + PHASE_SECONDS

    def out_of_time(self) -> bool:
        """Whether this phase should leave the rest of its work to the next tick."""
        return perf_counter() > self._phase_ends

    def flush(self) -> None:
        """Bring the database up to date, before reading or changing rows in bulk."""
        if self.writes.new_actions:
            for pk in self.dirty_lines:
                if (line := self.lines.get(pk)) and line.fresh:
                    line.fresh, line.stored = [], True
        self.writes.flush()

    def disturb_lines(self) -> None:
        """Actions were changed in bulk, behind the lines' backs."""
        for line in self.lines.values():
            line.disturbed = True
        self.dirty_lines.update(self.lines)

    def load_runs(self, ids: Collection[int]) -> None:
        if missing := [pk for pk in ids if pk not in self._runs]:
            for run in reads.runs(missing):
                self._runs[run.id] = run
                self._remembered_steps += _weight(run)

    def find_run(self, pk: int) -> Run | None:
        if pk not in self._runs:
            self.load_runs([pk])
        return self._runs.get(pk)

    def run(self, pk: int) -> Run:
        """The process that the tick turns to next."""
        if self.careful and not (self.subject and self.subject[0] is Order):
            self.focus((Process, pk))
        if pk not in self._runs:
            self.load_runs([pk])
        return self._runs[pk]

    def known_run(self, pk: int) -> Run | None:
        return self._runs.get(pk)

    def change(self, run: Run, **values: Any) -> None:
        for name, value in values.items():
            setattr(run, name, value)
        self.writes.process(run.id, **values)

    def trim(self) -> None:
        while self._remembered_steps > MAX_REMEMBERED_STEPS and self._runs:
            self._remembered_steps -= _weight(self._runs.popitem(last=False)[1])
        if not self._runs:
            self._remembered_steps = 0


def _weight(run: Run) -> int:
    return 6 + len(run.plan.steps)
