"""One host's supervisor: it keeps its seats filled, enforces timeouts and kills, and speaks for the dead."""

import logging
import socket
import time
from contextlib import suppress
from functools import partial
from multiprocessing.connection import wait
from secrets import token_hex
from threading import Event
from typing import IO

from redis import RedisError

from sluiceway import locks
from sluiceway.broker import bell, shifts
from sluiceway.broker.messages import Report, Result, Verdict
from sluiceway.broker.supervising import HostLink
from sluiceway.conf import options
from sluiceway.outages import Outage
from sluiceway.queues.models import Host, Worker
from sluiceway.stopping import stop_on_signals
from sluiceway.workers import tree
from sluiceway.workers.crew import Crew
from sluiceway.workers.keeper import DATABASE_PAUSE, knows_installation
from sluiceway.workers.keepers import Keeper
from sluiceway.workers.roster import Roster, new_host
from sluiceway.workers.seat import Seat

logger = logging.getLogger(__name__)

BUSY_POLL, IDLE_POLL = 0.05, 0.25
WEIGH_EVERY = 1.0
COMMIT_WAIT = 5.0  # For its last results, when it stops.
FOREVER = 1e9

KILLED = Result(Verdict.KILLED, error="Its worker was killed by an operator.")
CANCELLED = Result(Verdict.KILLED, error="Cancelled.")
CUT_OFF = Result(Verdict.LOST, error="Its host could not renew its lease, and killed it to keep its lock.")
NOT_DRAINED = Result(Verdict.LOST, error="Its supervisor was stopped, and it did not finish in time.")


def run(queue_names: list[str], max_workers: int | None) -> None:
    outage = Outage(logger, "The supervisor")
    while not knows_installation(outage):
        time.sleep(DATABASE_PAUSE)
    outage.ended()
    host = new_host(token_hex(12), queue_names, max_workers)
    lock = locks.acquire(host.token)
    assert lock
    tree.adopt_orphans()
    with lock:
        supervisor = Supervisor(host, lock)
        signed_off = supervisor.serve()
    if signed_off:
        locks.remove(host.token)
    if supervisor.failure:
        logger.error(supervisor.failure)
        raise SystemExit(1)


class Supervisor:
    def __init__(self, host: Host, lock: IO[str]) -> None:
        self.crew = Crew(host.name, lock)  # First: it forks.
        self.woken, self.waker = socket.socketpair()
        self.waker.setblocking(False)
        self.roster = Roster(host, self._wake)
        self.stopping: Event = stop_on_signals(then=self._wake)
        self.link = HostLink(timeout=min(2, options().host_lease / 12))
        self.outage = Outage(logger, "The supervisor")
        self.generation = self.reloads = 0
        self.buried: set[int] = set()  # Seats whose rows may still be there.
        self.next_weighing = 0.0
        self.failure = ""

    def serve(self) -> bool:
        """Returns whether the host has left no row behind."""
        try:
            # Seats are claimed only once they can be filled, or they would be kept from other hosts.
            while self._may_go_on() and not self.crew.keepers[-1].ready:
                self._listen(IDLE_POLL)
            if not self._may_go_on():
                return True
            self.roster.start()
            while self._may_go_on():
                self._turn()
            self._drain()
        finally:
            self.crew.dismiss_old_keepers(all_of_them=True)
        self.roster.leaving = not self.crew.seats
        self.roster.wake.set()
        self.roster.join(COMMIT_WAIT)
        return self.roster.signed_off

    def _may_go_on(self) -> bool:
        if not self.crew.keepers:
            self.failure = "The task code cannot be loaded. Correct it, and start the workers again."
        elif self.roster.ident and not self.roster.is_alive():
            self.failure = "The supervisor has lost touch with the database for good. Start it again."
        return not (self.failure or self.stopping.is_set())

    def _drain(self) -> None:
        self.roster.draining = True
        self.roster.wake.set()
        deadline = time.monotonic() + options().drain_timeout
        if busy := sum(bool(seat.slate.glimpse()) for seat in self.crew.living):
            logger.info(
                "Waiting up to %g s for running actions to finish: %d.", options().drain_timeout, busy
            )
        while self.crew.living:
            for seat in self.crew.living:
                seat.slate.ask_to_retire()
                if time.monotonic() > deadline:
                    seat.kill(NOT_DRAINED)
            self._turn()
        deadline = time.monotonic() + COMMIT_WAIT
        while self.crew.seats and time.monotonic() < deadline and bell.dispatcher_pulse():
            self._turn()

    def _wake(self) -> None:
        with suppress(BlockingIOError):
            self.waker.send(b"!")

    def _turn(self) -> None:
        self._follow_assignment()
        for seat in self.crew.living:
            self._enforce(seat)
        try:
            self._speak_to_redis()
            self.roster.redis_heard_at = time.monotonic()
            self.outage.ended()
        except RedisError as error:
            self.outage.began(error)
        for seat in self.crew.living:
            seat.closed = seat.slate.retire
        self._tell_roster()
        self.crew.dismiss_old_keepers()

        calm = self.generation and not any(
            s.dead or s.slate.retire or s.slate.glimpse() for s in self.crew.seats.values()
        )
        self._listen(IDLE_POLL if calm else BUSY_POLL)

    def _listen(self, seconds: float) -> None:
        for source in wait([self.woken, *self.crew.keepers], seconds):  # type: ignore[list-item]
            if not isinstance(source, Keeper):
                self.woken.recv(4096)
            elif (born := self.crew.listen(source)) and born.process:
                self.roster.pids[born.id] = born.process.pid
                self.roster.wake.set()

    def _follow_assignment(self) -> None:
        assignment, crew = self.roster.assignment, self.crew
        if assignment.reloads > self.reloads:
            self.reloads = assignment.reloads
            crew.reload()
        self.buried &= assignment.seats.keys() | crew.seats.keys()
        for pk, row in assignment.seats.items():
            if pk not in crew.seats and pk not in self.buried:
                if row.status == Worker.Status.SERVING and not self.stopping.is_set():
                    crew.spawn(row, self.generation)
                else:
                    self._give_up(pk)
        for seat in crew.living:
            if seat.id not in assignment.seats or assignment.seats[seat.id].status != Worker.Status.SERVING:
                seat.slate.ask_to_retire()
        if (most := options().worker_memory) and time.monotonic() >= self.next_weighing:
            self.next_weighing = time.monotonic() + WEIGH_EVERY
            for seat in crew.living:
                # Replacing one that has run nothing would gain nothing, and never end.
                if seat.slate.sequence and not seat.slate.retire and (size := seat.megabytes()) > most:
                    logger.info("Worker %s has grown to %d MB, and is replaced.", seat.slate.worker, size)
                    seat.slate.ask_to_retire()

    def _enforce(self, seat: Seat) -> None:
        assignment, slate = self.roster.assignment, seat.slate
        row, attempt = assignment.seats.get(seat.id), slate.glimpse()
        if row and row.status == Worker.Status.KILLED:
            seat.kill(KILLED)
        elif attempt is None:
            seat.dismiss_if_idle()
        elif attempt[:2] in self.roster.cancelled:
            seat.kill(CANCELLED, partial(_is, attempt))
        elif 0 < (timeout := slate.timeout) <= attempt.seconds:
            late = Result(Verdict.TIMED_OUT, error=f"Timed out after {timeout:g} s.")
            seat.kill(
                late, lambda now: _is(attempt, now) and now is not None and 0 < slate.timeout <= now.seconds
            )
        elif seat.queue_id in assignment.strict_queues and (
            not row or time.monotonic() > self.roster.valid_until
        ):
            seat.kill(CUT_OFF, bool)

    def _speak_to_redis(self) -> None:
        seconds = min(max(0.0, self.roster.valid_until - time.monotonic()), FOREVER)
        assignment, seats = self.roster.assignment, self.crew.seats
        if not assignment.host_id:
            return
        leases = [
            (
                seat.slate.worker,
                seat.queue_id,
                seconds if seat.id in assignment.seats and not seat.slate.retire else 0,
            )
            for seat in self.crew.living
        ]
        standing = self.link.renew(self.generation, assignment.host_id, leases)
        if standing.committed is None:
            self.generation = standing.generation
            if self.generation:
                self.link.declare(
                    self.generation, assignment.host_id, [s.declare(self.generation) for s in seats.values()]
                )
                self._wake()
            return
        for seat in [seat for seat in seats.values() if seat.dead]:
            if seat.released_at is None:
                last = next(reversed(seat.slate.results()), None)
                seat.released_at = self.link.release(self.generation, seat.slate.worker, seat.queue_id, last)
                shifts.forget_worker(seat.queue_id, seat.id, self.link)
            if standing.committed >= seat.released_at or not seat.slate.has_results:
                self._give_up(seat.id)
                del seats[seat.id]
                seat.slate.close()

    def _tell_roster(self) -> None:
        self.roster.busy = frozenset(seat.id for seat in self.crew.living if seat.slate.glimpse())
        for seat in self.crew.seats.values():
            if seat.dead:
                self._give_up(seat.id)

    def _give_up(self, seat_id: int) -> None:
        if seat_id not in self.buried:
            self.buried.add(seat_id)
            self.roster.gone.add(seat_id)
            self.roster.wake.set()


def _is(attempt: Report, running: Report | None) -> bool:
    return running is not None and running[:2] == attempt[:2]
