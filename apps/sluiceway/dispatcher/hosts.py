"""Finds the hosts that are lost, and frees their seats."""

import time
from functools import partial
from typing import NamedTuple

from django.db import transaction
from django.db.models.functions import Now

from sluiceway import locks, sql
from sluiceway.broker.dispatching import RedisBroker
from sluiceway.conf import options
from sluiceway.processes.kills import finish_kill_orders
from sluiceway.processes.models import Event
from sluiceway.queues.models import Engine, Host

USUAL_GAP = 1.0  # Seconds between two roll calls.


class RollCall(NamedTuple):
    lost: set[int]
    complete: bool  # Every living host has declared what it runs.
    in_doubt: bool  # A lost host never did, so it may have started what was on offer.


class HostWatch:
    """A dispatcher that was itself cut off cannot know who else was, so it gives them a lease's time."""

    def __init__(self) -> None:
        self.connected_at = self.heard_at = time.monotonic()

    def note_contact(self) -> None:
        """The database has answered. A freeze, on either side, shows only as a gap between two answers."""
        now = time.monotonic()
        if now - self.heard_at > options().host_lease / 2 + USUAL_GAP:
            self.connected_at = now
        self.heard_at = now

    def roll_call(self, broker: RedisBroker) -> RollCall:
        """End the lost hosts' actions in Redis. `forget` the hosts in the transaction that records that."""
        # Redis first: a host that has declared there and has no row here is then certainly gone.
        declared = broker.hosts()
        if not sql.is_sqlite():
            self._end_expired_leases()
        alive: set[int] = set()
        lost: set[int] = set()
        for pk, token, expires_at in Host.objects.values_list("pk", "token", "expires_at"):
            held = locks.is_held(token)
            gone = not held if sql.is_sqlite() else held is False or expires_at is None
            (lost if gone else alive).add(pk)
        if lost or declared - alive:
            broker.hosts(lost=lost, forgotten=declared - alive - lost)
        return RollCall(lost, complete=alive <= declared, in_doubt=not lost <= declared)

    def _end_expired_leases(self) -> None:
        expired = Host.objects.filter(expires_at__lt=Now())
        silent = list(expired.values_list("pk", flat=True))
        self.note_contact()
        if silent and self.heard_at - self.connected_at >= options().host_lease:
            expired.filter(pk__in=silent).update(expires_at=None)  # It cannot be renewed now.

    @staticmethod
    def forget(lost: set[int]) -> None:
        Engine.announce_change()
        for host in Host.objects.filter(pk__in=lost):
            Event.objects.create(what="host_lost", message=f"Host {host.name} was lost, with its workers.")
            host.delete()
            transaction.on_commit(partial(locks.remove, host.token))
        finish_kill_orders()
