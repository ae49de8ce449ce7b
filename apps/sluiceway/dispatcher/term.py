"""One dispatcher's time in the lead, from its recovery to the first error."""

import logging
import time
from collections.abc import Callable
from threading import Event

from django.db import transaction

from sluiceway.broker.dispatching import RedisBroker
from sluiceway.broker.messages import Snapshot
from sluiceway.conf import options
from sluiceway.dispatcher import flights, recovery
from sluiceway.dispatcher.hosts import HostWatch
from sluiceway.dispatcher.lease import Lease
from sluiceway.dispatcher.memory import Memory
from sluiceway.dispatcher.settings import load_settings
from sluiceway.dispatcher.tick import next_due, tick
from sluiceway.queues.models import Leadership, QueueType
from sluiceway.states import ActionState

logger = logging.getLogger(__name__)

POLL = 1.0  # The safety net under the bell.
# A take rings no bell, nor does a result while offers are plenty. So the dispatcher looks in between.
GLANCE, SLOWEST_GLANCE = 0.02, 0.25


class Term:
    def __init__(self, lease: Lease, hosts: HostWatch, stopping: Event, careful_until: float) -> None:
        self.lease, self.hosts, self.stopping, self.careful_until = lease, hosts, stopping, careful_until
        self.broker = RedisBroker(lease.epoch)
        self.memory: Memory | None = None
        self.lag = 0.0

    def serve(self, recovered: Callable[[], None]) -> None:
        try:
            if memory := self._recover():
                recovered()
                self._dispatch(memory)
                self._hand_over(memory)
        finally:
            self.broker.close()

    def _recover(self) -> Memory | None:
        queue_ids = list(QueueType.with_deleted.values_list("pk", flat=True))
        if not self.broker.lead(Leadership.objects.get().generation, queue_ids, anew=False):
            with transaction.atomic():
                self.lease.renew()
                Leadership.objects.update(generation=self.lease.epoch)
            self.broker.lead(self.lease.epoch, queue_ids, anew=True)

        while not (hosts := self.hosts.roll_call(self.broker)).complete:
            self.lease.renew()
            self.broker.pulse(self.lease.name, time.time(), 0)
            if self.stopping.wait(0.05):
                return None

        snapshot = self.broker.wait(queue_ids, 0)
        with transaction.atomic():
            self.lease.renew()
            if hosts.lost:
                self.hosts.forget(hosts.lost)
            self.memory = memory = Memory(self.broker, load_settings(), snapshot.now, options().look_ahead)
            memory.careful = time.monotonic() < self.careful_until
            recovery.recover(memory, snapshot, hosts.in_doubt)
            gates = tick(memory, snapshot, check_inbox=True)
        self.broker.publish(gates)
        logger.info("Dispatcher %s leads.", self.lease.name)
        return memory

    def _dispatch(self, memory: Memory) -> None:
        next_poll, last_news = 0.0, time.monotonic()
        clock_read_at, clock = last_news, memory.now
        while not self.stopping.is_set():
            began = time.monotonic()
            polling, lost = began >= next_poll, set()
            if polling:
                next_poll = began + POLL
                lost = self.hosts.roll_call(self.broker).lost
                self.broker.pulse(self.lease.name, memory.now, self.lag)
                self.lag = 0.0

            busy = [pk for pk, line in memory.lines.items() if line.offered or line.running]
            seconds = (
                0 if polling else min(next_poll - began, next_due(memory) - clock - (began - clock_read_at))
            )
            if any(memory.lines[pk].offered for pk in busy):
                seconds = min(seconds, max(GLANCE, min((began - last_news) / 2, SLOWEST_GLANCE)))
            snapshot = self.broker.wait(busy, seconds)
            clock_read_at, clock = time.monotonic(), snapshot.now

            if _has_news(memory, snapshot):
                last_news = clock_read_at
            elif not polling and next_due(memory) > snapshot.now:
                continue
            if polling:
                memory.dirty_lines.update(busy)
                memory.careful = began < self.careful_until
            with transaction.atomic():
                self.lease.renew()
                if lost:
                    self.hosts.forget(lost)
                gates = tick(memory, snapshot, check_inbox=polling or "inbox" in snapshot.bell)
            self.broker.publish(gates)
            self.lag = max(self.lag, time.monotonic() - clock_read_at)

    def _hand_over(self, memory: Memory) -> None:
        """Leave nothing on offer, so that nothing is in doubt whatever happens before the next leader."""
        with transaction.atomic():
            self.lease.renew()
            flights.withdraw(memory, list(memory.flights.values()))
            tick(memory, self.broker.wait(list(memory.lines), 0), check_inbox=False, offer=False)
        self.broker.publish([])
        self.broker.resign()


def _has_news(memory: Memory, snapshot: Snapshot) -> bool:
    return bool(snapshot.ended or snapshot.bell - {"timer"}) or any(
        (act := memory.flights.get(report.action_id)) and act.state is ActionState.READY
        for report in snapshot.running
    )
