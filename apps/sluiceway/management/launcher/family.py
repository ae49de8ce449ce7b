"""Keeps children running until told to stop, and then stops them in order."""

import logging
import os
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue

import psutil

from sluiceway.management.launcher.children import WATCHED_SIGNALS, Child, Closable, describe_end
from sluiceway.workers import tree

logger = logging.getLogger("sluiceway.up")


class Family:
    def __init__(self, not_inherited: Sequence[Closable]) -> None:
        self.children: list[Child] = []
        self.stopping = False
        self._hurried = False
        self._not_inherited = not_inherited
        self._signals: SimpleQueue[int] = SimpleQueue()
        # A shell that has exec'd us may have left us children, such as the `tee` that writes our log.
        self._strangers = {child.pid for child in psutil.Process().children()}
        tree.adopt_orphans()
        for number in WATCHED_SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                signal.signal(number, lambda received, _frame: self._signals.put(received))

    def start(self, *children: Child) -> None:
        for child in children:
            self.children.append(child)
            child.start(self._not_inherited)

    def watch(self, until: Callable[[], bool] | None = None) -> bool:
        """Restart whatever dies. Returns true once `until` holds, or false once told to stop."""
        while not self.stopping:
            if until and until():
                return True
            due = [child.restart_at - time.monotonic() for child in self.children if child.restart_at]
            self._sleep(min([*due, 0.05 if until else 60]))
            for child, status in self._reap():
                if child.restarts and not self.stopping:
                    delay = child.plan_restart()
                    when = f" in {delay:g} s" if delay else ""
                    logger.warning("The %s %s. Starting it again%s.", child.name, describe_end(status), when)
                elif status:
                    logger.warning("The %s %s.", child.name, describe_end(status))
            for child in self.children:
                if child.restart_at and child.restart_at <= time.monotonic() and not self.stopping:
                    child.start(self._not_inherited)
        return False

    def stop(self, *stages: Sequence[Child]) -> None:
        """Stop each stage once the one before it is gone."""
        self.stopping = True
        for stage in stages:
            began = time.monotonic()
            for child in stage:
                child.send(signal.SIGTERM)
            while living := [child for child in stage if child.pid]:
                for child in living:
                    if self._hurried or time.monotonic() > began + child.grace:
                        child.send(signal.SIGKILL)
                self._sleep(0.2)
                list(self._reap())
        if not tree.kill_descendants(spare=self._strangers):
            logger.warning("Some processes that actions started could not be killed.")

    def _sleep(self, seconds: float) -> None:
        with suppress(Empty):
            received = self._signals.get(timeout=max(seconds, 0))
            # Only a second Ctrl-C hurries: service managers often send SIGTERM twice.
            self._hurried |= self.stopping and received == signal.SIGINT
            self.stopping |= received != signal.SIGCHLD

    def _reap(self) -> Iterator[tuple[Child, int]]:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                for child in self.children:
                    if child.pid == ended[0]:
                        child.pid = None
                        yield child, ended[1]
