"""Runs workflows inside a test: the real dispatcher and policy, no Redis, and a clock that the test moves."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from math import inf
from typing import TYPE_CHECKING, Any, Self
from unittest.mock import patch

from django.db import transaction
from django.utils import timezone

from sluiceway.broker.connection import namespace
from sluiceway.broker.messages import Gate, Job, Offer, Report, Result, Snapshot
from sluiceway.dispatcher import files, health, recovery
from sluiceway.dispatcher.memory import Memory
from sluiceway.dispatcher.settings import load_settings
from sluiceway.dispatcher.tick import next_due, tick
from sluiceway.operations import actions, model_saves, orders
from sluiceway.processes.models import Action, Order, Process
from sluiceway.staging import Stage, given
from sluiceway.states import LIVE_PROCESS, ActionState
from sluiceway.workers import execution
from sluiceway.workflows.plan import plan_of

if TYPE_CHECKING:
    from sluiceway.broker.dispatching import Broker

MOST_TICKS = 100_000


@dataclass(eq=False)
class Attempt:
    """An action in the hands of one of the rehearsal's workers."""

    job: Job
    queue_id: int
    worker: str
    started_at: float
    guard: str

    @property
    def transition(self) -> str:
        return str(self.job.static["transition"])

    def report(self, seconds: float = 0, result: Result | None = None) -> Report:
        return Report(self.job.action_id, self.job.ticket, self.worker, self.started_at, seconds, result)


def _full_health() -> health.Health:
    """A rehearsal is its own dispatcher, and all of the workers."""
    return health.Health(None, Counter({pk: rules.workers for pk, rules in load_settings().queues.items()}))


def _forget_the_database() -> None:
    """After a test's rollback the same ids come back, with other rows behind them."""
    for cached in (plan_of, namespace, model_saves.watched):
        cached.cache_clear()


class Rehearsal(Stage):
    """Use it as a context manager, in a test that may use the database.

    Inside it, an operator's verbs are answered at once, and `timezone.now()` follows its clock.
    Timeouts of running actions and Kill worker need real workers, and have no effect here.
    """

    look_ahead = 0

    def __init__(self, at: datetime | None = None) -> None:
        super().__init__()
        at = at or timezone.now()
        self._now = (at if timezone.is_aware(at) else timezone.make_aware(at)).timestamp()
        self.running: list[Attempt] = []
        self.started: list[Attempt] = []  # Every attempt so far, in the order of their starts.
        self._ended: list[Report] = []
        self._offers: dict[int, dict[str, Offer]] = {}
        self._limits: dict[int, int] = {}
        self._memory: Memory | None = None
        self._patches = ExitStack()

    def __enter__(self) -> Self:
        await_outcome = orders.await_outcome

        def carry_out(order: Order, seconds: float | None = None, **options: Any) -> Order:
            self.tick()
            order.refresh_from_db()
            return await_outcome(order, 0, **options)

        self._patches.enter_context(patch.object(orders, "await_outcome", carry_out))
        self._patches.enter_context(patch("django.utils.timezone.now", lambda: self.now))
        self._patches.enter_context(patch("sluiceway.broker.bell.ring", lambda: None))
        self._patches.enter_context(patch.object(health, "read", _full_health))
        _forget_the_database()
        self._patches.callback(_forget_the_database)
        execution.warm_up()
        return self

    def __exit__(self, *_: object) -> None:
        self._patches.close()

    @property
    def now(self) -> datetime:
        return datetime.fromtimestamp(self._now, UTC)

    def run(self) -> None:
        """Run actions, one after the other, until nothing is left that could run without the clock moving."""
        while self.start() or self.running:
            self.finish(self.running[0])

    def advance(self, by: float | timedelta, run: bool = True) -> None:
        """Move the clock, stopping at every timer, schedule and window on the way."""
        target = self._now + (by.total_seconds() if isinstance(by, timedelta) else by)
        while True:
            self.run() if run else self.tick()
            if self._now >= target:
                return
            self._now = min(target, self._next_due())

    def run_to_end(self, process: Process, within: timedelta = timedelta(days=366)) -> Process:
        """Run, moving the clock past delays and retries, until the process ends or needs outside help."""
        limit = self._now + within.total_seconds()
        while True:
            self.run()
            process.refresh_from_db()
            if process.state not in LIVE_PROCESS or self._next_due() > limit:
                return process
            self._now = self._next_due()

    def calls(self, transition: str) -> list[Any]:
        """What each attempt of this transition was given, in the order of their starts."""
        return [given(attempt.job) for attempt in self.started if attempt.transition == transition]

    def errors(self, process: Process) -> dict[str, list[str]]:
        """The messages of the process's failed actions, by transition."""
        found: dict[str, list[str]] = {}
        failed = Action.objects.filter(process=process.pk, state=ActionState.FAILED, superseded=0)
        for action in failed.order_by("pk"):
            found.setdefault(action.transition, []).append(action.error)
        return found

    def approve(self, process: Process, comment: str = "") -> None:
        """Approve whatever the process waits to have approved."""
        actions.approve(self._actor, self._approvals(process), comment)

    def reject(self, process: Process, comment: str = "") -> None:
        actions.reject(self._actor, self._approvals(process), comment)

    def _approvals(self, process: Process) -> list[Action]:
        self.run()
        if waiting := list(actions.approvals(self._actor).filter(process=process.pk)):
            return waiting
        raise AssertionError(f"Process {process.pk} waits for no approval.")

    def start(self) -> list[Attempt]:
        """Let workers take all that they may, without running it. End each with `finish`."""
        before = len(self.started)
        while True:
            self.tick()
            taken = [attempt for queue_id in self._queue_ids() for attempt in self._take_all(queue_id)]
            if not taken:
                return self.started[before:]

    def finish(self, attempt: Attempt, result: Result | None = None) -> None:
        """Run a started action for real, unless its result is given."""
        result = result or self._perform(attempt.job)
        self.running.remove(attempt)
        self._report(attempt, attempt.report(self._now - attempt.started_at, result))

    def tick(self) -> None:
        """Let the dispatcher do all that is due."""
        for _ in range(MOST_TICKS):
            self._now += 1e-5  # What happens later must be later, as it is on a real clock.
            snapshot = self._snapshot()
            with transaction.atomic():
                if self._memory is None:
                    self._memory = Memory(self._broker(), load_settings(), self._now, self.look_ahead)
                    recovery.recover(self._memory, snapshot, in_doubt=False)
                gates = tick(self._memory, snapshot, check_inbox=True)
            self._broker().publish(gates)
            if self._next_due() > self._now:
                return
        raise AssertionError(f"The dispatcher still had work after {MOST_TICKS:,} ticks.")

    def restart(self) -> None:
        """Replace the dispatcher, as after a crash. Running actions go on."""
        self._memory = None
        self._offers.clear()

    def scan_files(self) -> None:
        """Look once for the files that triggers wait for. A file fires when it has stopped changing."""
        files.scan()

    # The workers' side, which Redis plays in a real installation.

    def withdraw(self, offers: Sequence[tuple[int, str]]) -> list[Report]:
        for queue_id, position in offers:
            self._offers.get(queue_id, {}).pop(position, None)
        return self._ended + [attempt.report() for attempt in self.running]

    def publish(self, gates: Sequence[Gate]) -> None:
        for gate in gates:
            self._limits[gate.queue_id] = gate.limit
            self._offers.setdefault(gate.queue_id, {}).update(
                {offer.position: offer for offer in gate.offers}
            )

    def _broker(self) -> "Broker":
        return self

    def _snapshot(self) -> Snapshot:
        ended, self._ended = self._ended, []
        return Snapshot(self._now, ended, [attempt.report() for attempt in self.running])

    def _report(self, attempt: Attempt, report: Report) -> None:
        self._ended.append(report)

    def _take_all(self, queue_id: int) -> Iterator[Attempt]:
        offers = self._offers.get(queue_id, {})
        for position in sorted(offers):
            busy = sum(attempt.queue_id == queue_id for attempt in self.running)
            if position.startswith("!") or busy < self._limits[queue_id]:
                yield self._begin(queue_id, offers.pop(position), "rehearsal")

    def _begin(self, queue_id: int, offer: Offer, worker: str) -> Attempt:
        attempt = Attempt(Job.unpack(offer.job), queue_id, worker, self._now, offer.guard)
        self.running.append(attempt)
        self.started.append(attempt)
        return attempt

    def _queue_ids(self) -> list[int]:
        return list(self._memory.lines) if self._memory else []

    def _next_due(self) -> float:
        return next_due(self._memory) if self._memory else inf
