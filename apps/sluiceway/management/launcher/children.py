"""Parts run in forks of the launcher, which has Django loaded already."""

import logging
import os
import signal
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn, Protocol

from django.db import connections

from sluiceway.workers import tree

logger = logging.getLogger("sluiceway.up")

WATCHED_SIGNALS = (signal.SIGCHLD, signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


class Closable(Protocol):
    def close(self) -> None: ...


@dataclass
class Child:
    name: str
    run: Callable[[], object]
    grace: float = 10  # Seconds between SIGTERM and SIGKILL.
    restarts: bool = True
    pid: int | None = None
    started_at: float = 0
    quick_deaths: int = 0
    restart_at: float | None = None

    def start(self, not_inherited: Iterable[Closable]) -> None:
        self.pid, self.started_at, self.restart_at = fork(self.run, not_inherited), time.monotonic(), None

    def send(self, number: signal.Signals) -> None:
        if self.pid:
            os.kill(self.pid, number)

    def plan_restart(self) -> float:
        """At once, unless it keeps dying as it starts. Returns the delay."""
        now = time.monotonic()
        self.quick_deaths = self.quick_deaths + 1 if now - self.started_at < 5 else 0
        delay = min(2.0 ** min(self.quick_deaths - 3, 4), 10) if self.quick_deaths > 1 else 0
        self.restart_at = now + delay
        return delay


def fork(run: Callable[[], object], not_inherited: Iterable[Closable] = ()) -> int:
    connections.close_all()
    with suppress(OSError):
        sys.stdout.flush()
    parent = os.getpid()
    # Until the child has dropped the launcher's handlers, they would swallow a signal meant for it.
    signal.pthread_sigmask(signal.SIG_BLOCK, WATCHED_SIGNALS)
    try:
        return os.fork() or _live(run, parent, not_inherited)
    finally:
        if os.getpid() == parent:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, WATCHED_SIGNALS)


def _live(run: Callable[[], object], parent: int, not_inherited: Iterable[Closable]) -> NoReturn:
    status = 1
    try:
        # Killed, not drained: the next `up` finds the place empty, and recovers as after a power cut.
        tree.die_with(parent)
        os.setsid()  # Ctrl-C then reaches the launcher alone, which stops the parts in order.
        for number in WATCHED_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, WATCHED_SIGNALS)
        for resource in not_inherited:
            resource.close()
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        run()
        status = 0
    except SystemExit as end:
        if isinstance(end.code, str):
            print(end.code, file=sys.stderr)
        else:
            status = end.code or 0
    except BaseException:
        logger.exception("Process %d failed.", os.getpid())
    finally:
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(status)


def describe_end(status: int) -> str:
    return tree.describe_end(os.waitstatus_to_exitcode(status))
