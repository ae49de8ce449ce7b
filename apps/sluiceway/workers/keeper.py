"""The single-threaded process that workers are forked from, and that no descendant outlives.

It has Django and the tasks loaded, and no connection open. It adopts what a dead worker leaves, kills
it, and only then reports the death. When the supervisor's pipe closes, it kills everything.
"""

import gc
import logging
import os
import signal
import socket
import sys
import time
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import NamedTuple, NoReturn

from django.db import connections
from redis import RedisError

from sluiceway.broker import shifts
from sluiceway.broker.connection import namespace
from sluiceway.outages import DATABASE_OUTAGE, Outage
from sluiceway.workers import execution, tree
from sluiceway.workers.handing import receive_descriptor
from sluiceway.workers.shift import Shift
from sluiceway.workers.slate import Slate

logger = logging.getLogger(__name__)


class Spawn(NamedTuple):
    """From the supervisor, followed by the slate's descriptor."""

    seat_id: int
    queue_id: int
    worker: str
    one_off: bool


class News(NamedTuple):
    """To the supervisor: a worker's pid when it is born, its exit code when its whole tree is dead."""

    seat_id: int
    pid: int
    exit_code: int | None = None


READY = "ready"
DATABASE_PAUSE = 0.5


def knows_installation(outage: Outage | None = None) -> bool:
    """Read, once, the one thing that workers need from the database. False while that is away."""
    try:
        namespace()
    except DATABASE_OUTAGE as error:
        if outage:
            outage.began(error)
        connections.close_all()
        return False
    return True


def keep(supervisor: Connection) -> NoReturn:
    try:
        os.setsid()  # Ctrl-C then reaches only the supervisor, which drains.
        tree.adopt_orphans()
        execution.warm_up()
        while not knows_installation():
            if supervisor.poll(DATABASE_PAUSE):
                raise EOFError
        connections.close_all()
        gc.freeze()  # Or each worker's first collection would copy every page that it shares.
        _Keeper(supervisor).serve()
    except BaseException:
        if not supervisor.poll():  # Otherwise its supervisor has left, which is how it normally ends.
            logger.exception("The workers' keeper failed.")
    finally:
        signal.set_wakeup_fd(-1)  # Its socket is closed by now.
        while not tree.kill_descendants():
            logger.warning("Waiting for a process that an action started, and that cannot be killed.")
        os._exit(0)


class _Keeper:
    def __init__(self, supervisor: Connection) -> None:
        self.supervisor = supervisor
        self.seats: dict[int, int] = {}  # By pid.
        self.dead: list[News] = []
        self.signalled, self.signals = socket.socketpair()
        self.signals.setblocking(False)

    def serve(self) -> None:
        signal.set_wakeup_fd(self.signals.fileno(), warn_on_full_buffer=False)
        for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: None)
        self.supervisor.send(READY)
        while True:
            for source in wait([self.supervisor, self.signalled], 0.1 if self.dead else None):
                if source is self.signalled:
                    self.signalled.recv(4096)
                else:
                    self._spawn(self.supervisor.recv(), receive_descriptor(self.supervisor))
            self._reap()

    def _spawn(self, order: Spawn, descriptor: int) -> None:
        keeper = os.getpid()
        pid = os.fork()
        if not pid:
            signal.set_wakeup_fd(-1)
            for resource in (self.supervisor, self.signalled, self.signals):
                resource.close()
            _work(order, descriptor, keeper)
        os.close(descriptor)
        self.seats[pid] = order.seat_id
        self.supervisor.send(News(order.seat_id, pid))

    def _reap(self) -> None:
        for pid in list(self.seats):
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                self.dead.append(News(self.seats.pop(pid), pid, os.waitstatus_to_exitcode(status)))
        if self.dead and tree.kill_descendants(spare=self.seats, seconds=0.5):
            for news in self.dead:
                self.supervisor.send(news)
            self.dead = []


def _work(order: Spawn, descriptor: int, keeper: int) -> NoReturn:
    status = 1
    try:
        tree.die_with(keeper)
        tree.adopt_orphans()
        os.setsid()  # A task that signals its process group then reaches nobody else.
        os.set_inheritable(descriptor, False)
        for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT):
            signal.signal(number, signal.SIG_DFL)
        slate = Slate(descriptor, order.worker)
        shift = Shift.of_this_worker = Shift(order.queue_id, slate, order.one_off)
        if order.one_off:
            shift.work()
        while not (order.one_off or slate.retire):
            # RQ gives up on some Redis errors, and the supervisor reports outages, so RQ stays quiet.
            with suppress(RedisError):
                shifts.rq_worker(order.queue_id, order.seat_id).work(logging_level="CRITICAL")
            time.sleep(0 if slate.retire else 0.2)
        status = 0
    except Exception:
        logger.exception("Worker %s failed.", order.worker)
    finally:
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(status)
