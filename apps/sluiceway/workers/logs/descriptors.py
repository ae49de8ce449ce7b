"""The output of programs that a task starts, which goes to descriptors 1 and 2 and not through Python."""

import os
import select
from collections.abc import Callable
from threading import RLock, Thread

STANDARD = (1, 2)
READ_SIZE = 64 * 1024


class Diversion:
    """Leads both descriptors into a pipe until `end()`, and what comes out of the pipe to `deliver`."""

    def __init__(self, deliver: Callable[[bytes], object]) -> None:
        self._deliver: Callable[[bytes], object] | None = deliver
        self._lock = RLock()
        self._originals = [os.dup(descriptor) for descriptor in STANDARD]
        self._pipe, inlet = os.pipe()
        os.set_blocking(self._pipe, False)
        for descriptor in STANDARD:
            os.dup2(inlet, descriptor)
        os.close(inlet)
        Thread(target=self._pump, name="sluiceway-output", daemon=True).start()

    def catch_up(self) -> None:
        """Deliver what has been written so far, so that whatever is logged next comes after it."""
        with self._lock:
            if self._deliver:
                self._read()

    def end(self) -> None:
        with self._lock:
            self.catch_up()
            self._deliver = None
        for original, descriptor in zip(self._originals, STANDARD, strict=True):
            os.dup2(original, descriptor)
            os.close(original)

    def _pump(self) -> None:
        """It outlasts `end()` for as long as a program does, which would block if nobody read."""
        poll = select.poll()
        poll.register(self._pipe, select.POLLIN)
        while poll.poll() and self._read():
            pass
        with self._lock:
            self._deliver = None
            os.close(self._pipe)

    def _read(self) -> bool:
        """Whether a writer is left. One read empties a pipe."""
        with self._lock:
            try:
                piece = os.read(self._pipe, READ_SIZE)
            except BlockingIOError:
                return True
            if piece and self._deliver:
                self._deliver(piece)
            return bool(piece)
