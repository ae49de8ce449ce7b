"""The dispatcher as a process: it stands by, leads, and starts over after any error."""

import gc
import logging
import time
from contextlib import suppress
from threading import Event

from django import db
from redis import RedisError

from sluiceway.broker import bell
from sluiceway.broker.connection import connect, namespace
from sluiceway.broker.link import Stale
from sluiceway.dispatcher.hosts import HostWatch
from sluiceway.dispatcher.housekeeping import Housekeeper
from sluiceway.dispatcher.lease import Lease
from sluiceway.dispatcher.memory import Subject
from sluiceway.dispatcher.quarantine import quarantine
from sluiceway.dispatcher.reads import Unreadable
from sluiceway.dispatcher.term import Term
from sluiceway.outages import DATABASE_OUTAGE, Outage
from sluiceway.processes.models import Order, Process
from sluiceway.stopping import stop_on_signals

logger = logging.getLogger(__name__)

PAUSE = 0.25
CAREFUL_SECONDS = 10


def run() -> None:
    stopping = stop_on_signals(then=bell.ring)
    gc.freeze()
    Dispatcher(stopping).serve()


class Dispatcher:
    def __init__(self, stopping: Event) -> None:
        self.stopping = stopping
        self.lease, self.hosts = Lease(), HostWatch()
        self.outage = Outage(logger, "The dispatcher")
        self.careful_until = 0.0
        self.offender: tuple[Subject, BaseException] | None = None
        self.term: Term | None = None

    def serve(self) -> None:
        Housekeeper(self.stopping, lambda: bool(self.term and self.term.memory)).start()
        while not self.stopping.is_set():
            try:
                self._lead_if_free()
            except (*DATABASE_OUTAGE, RedisError) as error:
                self.outage.began(error)
                if not isinstance(error, Stale):
                    self.hosts = HostWatch()
            except Exception as error:
                self._suspect(error)
            self.term = None
            self.stopping.wait(PAUSE)
            if db.connection.errors_occurred:
                db.connection.close()
        with suppress(*DATABASE_OUTAGE):
            self.lease.release()

    def _lead_if_free(self) -> None:
        with connect() as redis:
            # One that cannot use Redis must not hold the lead. A write, since a full one answers a ping.
            redis.set(f"{namespace()}probe", "", ex=1)
        leads = self.lease.acquire()
        self.hosts.note_contact()
        if not leads:
            self.outage.ended()
            return
        if self.offender:
            offender, self.offender = self.offender, None
            quarantine(*offender)
        self.term = Term(self.lease, self.hosts, self.stopping, self.careful_until)
        self.term.serve(recovered=self.outage.ended)

    def _suspect(self, error: Exception) -> None:
        """A tick failed on its data. It is redone item by item; a second failure names the offender."""
        memory = self.term and self.term.memory
        self.careful_until = time.monotonic() + CAREFUL_SECONDS
        if memory and memory.careful:
            subject = memory.subject
            if isinstance(error, Unreadable) and not (subject and subject[0] is Order):
                subject = Process, error.process_id
            if subject:
                self.offender = subject, error.__cause__ or error
                logger.exception("%s %s made a tick fail, and is set aside.", subject[0].__name__, subject[1])
                return
        logger.exception("A tick failed. It will be redone item by item.")
