"""Parts run in forks of the launcher, which has Django loaded already."""

import ctypes
import logging
import os
import signal
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn, Protocol

import psutil
from django.db import connections

logger = logging.getLogger("sluiceway.up")

WATCHED_SIGNALS = (signal.SIGCHLD, signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
_SET_PARENT_DEATH_SIGNAL = 1
_SET_CHILD_SUBREAPER = 36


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
        die_with(parent)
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


def die_with(parent: int) -> None:
    """SIGKILL, not a drain: the next `up` finds the place empty, and recovers as after a power cut."""
    _prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)


def adopt_orphans() -> None:
    _prctl(_SET_CHILD_SUBREAPER, 1)


def kill_descendants() -> None:
    while left := psutil.Process().children(recursive=True):
        for process in left:
            with suppress(psutil.Error):
                process.kill()
        if psutil.wait_procs(left, timeout=5)[1]:
            logger.warning("Some processes that actions started could not be killed.")
            return


def describe_end(status: int) -> str:
    code = os.waitstatus_to_exitcode(status)
    return f"exited with status {code}" if code >= 0 else f"was ended by signal {-code}"


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, int(value))
