"""Finds the hosts that are lost, and frees their seats."""

import time
from typing import NamedTuple

from django.db.models.functions import Now

from sluiceway import locks, sql
from sluiceway.broker.dispatching import RedisBroker
from sluiceway.conf import options
from sluiceway.processes.kills import finish_kill_orders
from sluiceway.processes.models import Event
from sluiceway.queues.models import Engine, Host


class RollCall(NamedTuple):
    lost: set[int]
    complete: bool  # Every living host has declared what it runs.
    in_doubt: bool  # A lost host never did, so it may have started what was on offer.


class HostWatch:
    def __init__(self) -> None:
        self.connected_at = time.monotonic()

    def roll_call(self, broker: RedisBroker) -> RollCall:
        """End the lost hosts' actions in Redis. `forget` the hosts in the transaction that records that."""
        # Redis first: a host that has declared there and has no row here is then certainly gone.
        declared = broker.hosts()
        # A dispatcher that was itself cut off cannot know who else was, so it gives them a lease's time.
        if not sql.is_sqlite() and time.monotonic() - self.connected_at >= options().host_lease:
            Host.objects.filter(expires_at__lt=Now()).update(expires_at=None)  # It cannot be renewed now.
        alive: set[int] = set()
        lost: set[int] = set()
        for pk, token, expires_at in Host.objects.values_list("pk", "token", "expires_at"):
            held = locks.is_held(token)
            gone = not held if sql.is_sqlite() else held is False or expires_at is None
            (lost if gone else alive).add(pk)
        if lost or declared - alive:
            broker.hosts(lost=lost, forgotten=declared - alive - lost)
        return RollCall(lost, complete=alive <= declared, in_doubt=not lost <= declared)

    @staticmethod
    def forget(lost: set[int]) -> None:
        Engine.announce_change()
        for host in Host.objects.filter(pk__in=lost):
            Event.objects.create(what="host_lost", message=f"Host {host.name} was lost, with its workers.")
            host.delete()
            locks.remove(host.token)
        finish_kill_orders()
