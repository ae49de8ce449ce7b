"""The supervisor's thread for SQL, so that a slow database delays no timeout, no kill and no fence."""

import logging
import os
import socket
import time
from collections.abc import Callable
from datetime import timedelta
from math import inf
from threading import Event, Thread
from typing import NamedTuple

from django import db
from django.db.models import Q
from django.db.models.functions import Now

from sluiceway import sql
from sluiceway.conf import options
from sluiceway.outages import DATABASE_OUTAGE, Outage
from sluiceway.processes.models import Action
from sluiceway.queues.models import Engine, Host, Leadership, QueueType, Worker
from sluiceway.workers import seating

logger = logging.getLogger(__name__)

POLL = 0.2
REVIEW_EVERY = 5.0
_NEWS = (
    f"SELECT revision, (SELECT min(id) FROM {Action._meta.db_table} WHERE {sql.flag('dying', True)}) "
    f"FROM {Engine._meta.db_table} WHERE id = 1"
)
_LOCKS = (
    Q(exclusive=True)
    | Q(workers=1)
    | Q(max_slots=1)
    | Q(modified_max_slots=1)
    | Q(windows__max_slots=1)
    | Q(max_per_key__isnull=False)
)


class Assignment(NamedTuple):
    """What SQL last said to this host. It is replaced whole, so the other thread needs no lock."""

    host_id: int = 0
    seats: dict[int, Worker] = {}
    reloads: int = 0  # How often an operator has asked for new task code.
    strict_queues: frozenset[int] = frozenset()  # Their actions must never overlap with a successor.


class Roster(Thread):
    def __init__(self, host: Host, changed: Callable[[], None]) -> None:
        super().__init__(name="roster", daemon=True)
        self.host, self.changed = host, changed
        self.assignment = Assignment()
        self.cancelled: frozenset[tuple[int, int]] = frozenset()  # (action, ticket)
        self.signed_off = False
        self.valid_until = 0.0  # On the monotonic clock. Then a third of the lease is left.

        # The supervisor's thread writes these, and then sets `wake`.
        self.wake = Event()
        self.pids: dict[int, int] = {}
        self.gone: set[int] = set()
        self.busy: frozenset[int] = frozenset()
        self.redis_heard_at = time.monotonic()
        self.draining = False
        self.leaving: bool | None = None  # Whether every result is known to be committed.

        self._revision, self._next_review, self._next_renewal = -1, 0.0, 0.0
        self._retired: set[int] = set()

    def run(self) -> None:
        outage = Outage(logger, "The supervisor")
        while self.leaving is None:
            try:
                self._attend()
                outage.ended()
            except db.Error as error:
                outage.began(error)
                db.connection.close()
            self.wake.wait(POLL)
            self.wake.clear()
        try:
            self._leave()
            self.signed_off = bool(self.leaving)
        except DATABASE_OUTAGE as error:
            logger.warning("The supervisor could not sign off; the dispatcher will notice: %s", error)

    def _attend(self) -> None:
        if db.connection.connection is None and not sql.is_sqlite():
            # The server cannot tell that this host is cut off, and would keep the engine's row locked for it.
            sql.fetch(f"SET idle_in_transaction_session_timeout = {int(options().host_lease * 1000 / 3)}")
        if time.monotonic() >= self._next_renewal:
            self._renew()
        ((revision, dying),) = sql.fetch(_NEWS)
        if dying or self.cancelled:
            self.cancelled = frozenset(Action.objects.filter(dying=True).values_list("pk", "ticket"))
            self.changed()
        if self.draining and not self.host.draining:
            Host.objects.filter(pk=self.host.pk).update(draining=True)
            self.host.draining = True
        for pk, pid in self.pids.copy().items():
            Worker.objects.filter(pk=pk).update(pid=pid)
            del self.pids[pk]
        if gone := self.gone.copy():
            seating.vacate(gone)
        if gone or revision != self._revision or time.monotonic() >= self._next_review:
            self._review()
            self.gone -= gone
            self._revision, self._next_review = revision, time.monotonic() + REVIEW_EVERY

    def _renew(self) -> None:
        lease, asked_at = options().host_lease, time.monotonic()
        host, expires_at = Host.objects.filter(pk=self.host.pk), Now() + timedelta(seconds=lease)
        if sql.is_sqlite():
            kept = host.exists()
        elif (
            asked_at - self.redis_heard_at > lease / 3
            and Leadership.objects.filter(expires_at__gt=Now()).exists()
        ):
            return  # The dispatcher reaches Redis and this host does not, so its work must move.
        else:
            kept = bool(host.filter(expires_at__isnull=False).update(expires_at=expires_at))
        if not kept:
            if self.host.pk:
                logger.warning("This host was given up for lost. Its workers are replaced as they finish.")
            self.host.pk, self.host.pid, self.host.expires_at = None, os.getpid(), expires_at
            with db.transaction.atomic():
                self.host.save(force_insert=True)
                Engine.announce_change()
        if self.assignment.host_id != self.host.pk:
            self._review()  # Before the lease counts again, so that no seat of the old one is renewed.
        self.valid_until = inf if sql.is_sqlite() else asked_at + lease * 2 / 3
        self._next_renewal = asked_at + lease / 6

    def _review(self) -> None:
        self._retired |= seating.rebalance(self.host.pk, self.busy)
        seats = Worker.objects.filter(host=self.host.pk).in_bulk()
        retiring = {pk for pk, seat in seats.items() if seat.status == Worker.Status.RETIRING}
        strict = frozenset(QueueType.objects.filter(_LOCKS).values_list("pk", flat=True))
        draining = Host.objects.filter(pk=self.host.pk).values_list("draining", flat=True).first()
        # A host is drained for a deploy, so it comes back with the code that is on disk then.
        resumed = self.host.draining and draining is False
        reloads = self.assignment.reloads + bool(resumed or retiring - self._retired)
        self._retired, self.host.draining = retiring, self.host.draining if draining is None else draining
        self.assignment = Assignment(self.host.pk, seats, reloads, strict)
        self.changed()

    def _leave(self) -> None:
        """If results may be uncommitted, the row stays, so that the dispatcher knows that it is in doubt."""
        with db.transaction.atomic():
            seating.vacate(list(Worker.objects.filter(host=self.host.pk).values_list("pk", flat=True)))
            host = Host.objects.filter(pk=self.host.pk)
            if self.leaving:
                host.delete()
            else:
                host.update(expires_at=None)
            Engine.announce_change()


def new_host(token: str, queue_names: list[str], max_workers: int | None) -> Host:
    return Host(name=socket.gethostname(), token=token, queue_names=queue_names, max_workers=max_workers)
