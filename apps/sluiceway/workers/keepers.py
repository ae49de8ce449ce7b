"""The supervisor's hold on a keeper."""

import os
import signal
import subprocess
import sys
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import IO

from django.db import connections

from sluiceway.workers.handing import send_descriptor
from sluiceway.workers.keeper import READY, News, Spawn, keep

_FRESH_KEEPER = """
import sys, django
django.setup()
from multiprocessing.connection import Connection
from sluiceway.workers.keeper import keep
keep(Connection(int(sys.argv[1])))
"""


class Keeper:
    """Each inherits the host's lock, so that the host counts as alive until its last action is dead."""

    def __init__(self, pid: int, pipe: Connection) -> None:
        self.pid, self.pipe = pid, pipe
        self.ready = False

    @classmethod
    def fork(cls) -> "Keeper":
        """At once, with the code that is loaded. Only while the supervisor has one thread."""
        ours, theirs = Pipe()
        connections.close_all()
        sys.stdout.flush()
        pid = os.fork()
        if not pid:
            ours.close()
            keep(theirs)
        theirs.close()
        return cls(pid, ours)

    @classmethod
    def launch(cls, lock: IO[str]) -> "Keeper":
        """In a new interpreter, with the task code that is on disk now."""
        ours, theirs = Pipe()
        process = subprocess.Popen(
            [sys.executable, "-c", _FRESH_KEEPER, str(theirs.fileno())],
            pass_fds=[theirs.fileno(), lock.fileno()],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.DEVNULL,
        )
        process.returncode = 0  # The supervisor reaps its keepers itself.
        theirs.close()
        return cls(process.pid, ours)

    def fileno(self) -> int:
        return self.pipe.fileno()

    def spawn(self, order: Spawn, slate: int) -> None:
        self.pipe.send(order)
        send_descriptor(self.pipe, slate)

    def dismiss(self) -> None:
        if not self.ready:
            os.kill(self.pid, signal.SIGKILL)  # It does not read its pipe yet, and an import may hang.
        self.wait()

    def wait(self) -> int:
        """Close its pipe, which ends it, and return its exit code."""
        self.pipe.close()
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])

    def news(self) -> News | None:
        """Raises EOFError or ConnectionError if the keeper has died."""
        message: News | str = self.pipe.recv()
        if isinstance(message, News):
            return message
        self.ready = message == READY
        return None
