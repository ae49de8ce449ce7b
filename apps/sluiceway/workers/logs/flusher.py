"""The thread that stores records, so that an action never waits for the database or fails with it."""

import logging
import os
import time
from threading import Condition, Thread

from django.db import connections

from sluiceway.workers.logs.record import Record

INTERVAL = 0.5
# Seconds for which the end of an attempt waits for its log, so that the log is whole when the result shows.
PATIENCE = 3
# Seconds without a record after which the thread ends, and gives its connection back.
LINGER = 10
# Records kept through an outage. Each may hold 10 MB.
BACKLOG = 8

logger = logging.getLogger(__name__)


class Flusher:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._changed = Condition()
        self._records: dict[Record, bool] = {}  # Whether its attempt has ended.
        self._running = False
        self._failing = False
        self._awaited = False

    def watch(self, record: Record) -> None:
        with self._changed:
            self._records[record] = False
            if len(self._records) > BACKLOG:
                del self._records[next(iter(self._records))]
            if not self._running:
                Thread(target=self._run, name="sluiceway-log", daemon=True).start()
                self._running = True

    def release(self, record: Record) -> None:
        """See the rest of an ended attempt's record stored. If that takes long, it goes on behind."""
        with self._changed:
            if not record.pending:
                self._records.pop(record, None)
                return
            self._records[record] = True
            if not self._failing:
                self._awaited = True
                self._changed.notify_all()
                if not self._changed.wait_for(lambda: self._failing or not record.pending, PATIENCE):
                    self._failing = True

    def _run(self) -> None:
        last_busy = time.monotonic()
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._awaited, INTERVAL)
                self._awaited = False
                now = time.monotonic()
                if self._records:
                    last_busy = now
                elif now - last_busy > LINGER:
                    self._running = False
                    break
                due = [
                    record
                    for record, ended in self._records.items()
                    if record.pending and (ended or now - record.opened_at > INTERVAL / 2)
                ]
            stored = self._store(due)
            with self._changed:
                self._failing = not stored
                self._records = {
                    record: ended for record, ended in self._records.items() if record.pending or not ended
                }
                self._changed.notify_all()
        connections.close_all()

    def _store(self, records: list[Record]) -> bool:
        try:
            for record in records:
                record.store()
        except Exception as error:
            if not self._failing:
                logger.warning("A log could not be stored, and is kept for later: %s", error)
            connections.close_all()
            return False
        return True


flusher = Flusher()
os.register_at_fork(after_in_child=flusher.reset)
