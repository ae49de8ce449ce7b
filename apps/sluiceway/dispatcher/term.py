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
from sluiceway.dispatcher.pace import Pace
from sluiceway.dispatcher.settings import load_settings
from sluiceway.dispatcher.tick import next_due, tick
from sluiceway.queues.models import Leadership, QueueType
from sluiceway.states import ActionState

logger = logging.getLogger(__name__)


class Term:
    def __init__(self, lease: Lease, hosts: HostWatch, stopping: Event, careful_until: float) -> None:
        self.lease, self.hosts, self.stopping, self.careful_until = lease, hosts, stopping, careful_until
        self.broker = RedisBroker(lease.epoch)
        self.memory: Memory | None = None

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
        pace, lag = Pace(memory.now), 0.0
        while not self.stopping.is_set():
            busy = [pk for pk, line in memory.lines.items() if line.offered or line.running]
            seconds, lost = pace.prepare(memory, any(memory.lines[pk].offered for pk in busy)), set()
            if pace.polling:
                lost = self.hosts.roll_call(self.broker).lost
                self.broker.pulse(self.lease.name, memory.now, lag)
                memory.dirty_lines.update(busy)
                memory.careful, lag = time.monotonic() < self.careful_until, 0.0
            snapshot = self.broker.wait(busy, seconds)
            pace.note(snapshot, news := _has_news(memory, snapshot))
            if not (news or pace.polling or next_due(memory) <= snapshot.now):
                continue
            with transaction.atomic():
                self.lease.renew()
                if lost:
                    self.hosts.forget(lost)
                gates = tick(memory, snapshot, check_inbox=pace.polling or "inbox" in snapshot.bell)
            self.broker.publish(gates)
            lag = max(lag, pace.lag)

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
