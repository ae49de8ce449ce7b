"""Makes sure that one dispatcher leads: by a lease on PostgreSQL, by a file lock on SQLite."""

import os
import socket
import time
from datetime import timedelta
from secrets import token_hex
from typing import IO

from django.db import transaction
from django.db.models import F, Q
from django.db.models.functions import Greatest, Now

from sluiceway import locks, sql
from sluiceway.broker.link import Stale
from sluiceway.conf import options
from sluiceway.queues.models import Leadership

CACHE_KILOBYTES = 16_000  # With SQLite's default, a large tick would spill its pages before the commit.


class Lease:
    def __init__(self) -> None:
        self.name = f"{socket.gethostname()}:{os.getpid()}"
        self.epoch = 0
        self._holder = f"{self.name}:{token_hex(4)}"
        self._seconds = options().dispatcher_lease
        self._lock: IO[str] | None = None

    def acquire(self) -> bool:
        """Begin a new epoch, unless another dispatcher leads."""
        free = Leadership.objects.all()
        if sql.is_sqlite():
            self._lock = self._lock or locks.acquire("dispatcher")
            if not self._lock:
                return False
            sql.fetch(f"PRAGMA cache_size = -{CACHE_KILOBYTES}")
        else:
            self._tune_session()
            free = free.filter(Q(holder=self._holder) | Q(expires_at=None) | Q(expires_at__lt=Now()))
        with transaction.atomic():
            # By the clock too, so that a database restored from a backup still outranks what Redis has seen.
            epoch = Greatest(F("epoch") + 1, int(time.time() * 1000))
            if not free.update(
                holder=self._holder, epoch=epoch, expires_at=Now() + timedelta(seconds=self._seconds)
            ):
                return False
            self.epoch = Leadership.objects.get().epoch
        return True

    def renew(self) -> None:
        """First in each tick: the row stays locked until the commit, so nobody takes over in between."""
        if not sql.is_sqlite() and not sql.fetch(
            f"UPDATE {Leadership._meta.db_table} SET expires_at = now() + make_interval(secs => ?) "
            "WHERE id = 1 AND epoch = ? RETURNING id",
            (self._seconds, self.epoch),
        ):
            raise Stale

    def release(self) -> None:
        if not sql.is_sqlite():
            Leadership.objects.filter(holder=self._holder).update(expires_at=None)

    def _tune_session(self) -> None:
        # A leader that hangs must lose its row lock before its lease ends. And the tick's tables grow
        # from nothing to millions between two ANALYZEs, so its statements are held to their indexes.
        timeout = int(self._seconds * 700)
        sql.fetch(
            f"SET lock_timeout = {timeout}; SET idle_in_transaction_session_timeout = {timeout}; "
            "SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off; SET jit = off; "
            "SET enable_hashjoin = off; SET enable_mergejoin = off"
        )
