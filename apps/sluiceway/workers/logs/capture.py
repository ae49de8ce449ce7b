"""What a task prints and logs, led into the running attempt's log."""

import io
import logging
import os
import sys
from functools import cache
from threading import Lock
from typing import Any

from sluiceway.workers.context import Context
from sluiceway.workers.logs.descriptors import Diversion

_SPAWNING = frozenset({"subprocess.Popen", "os.system", "os.posix_spawn", "os.fork"})


class Capture:
    """Surrounds a task. Descriptors are diverted only if it starts a program, since that takes a thread."""

    active: "Capture | None" = None
    diversion: Diversion | None = None
    forked = False
    _diverting = Lock()

    def __init__(self, context: Context) -> None:
        self.context = context

    def __enter__(self) -> None:
        self._before = sys.stdout, sys.stderr, logging.root.handlers
        sys.stdout, sys.stderr = _STREAMS
        # The site's own handlers are left out, because they would not mask secrets.
        logging.root.handlers = [_HANDLER]
        Capture.active = self

    def __exit__(self, *_: object) -> None:
        Capture.active = None
        sys.stdout, sys.stderr, logging.root.handlers = self._before
        if self.diversion:
            self.diversion.end()

    def divert(self) -> None:
        if not (self.diversion or self.forked):
            with self._diverting:
                self.diversion = self.diversion or Diversion(self.context.record.stream("programs").write)


class _Sink(io.RawIOBase):
    """It looks the attempt up at every write, because libraries keep the `sys.stdout` that they first saw."""

    def __init__(self, name: str, descriptor: int) -> None:
        self.name = name
        self._descriptor = descriptor

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        if Capture.active:
            Capture.active.divert()
        return self._descriptor

    def close(self) -> None:
        """It serves the next task too."""

    def write(self, data: Any) -> int:
        capture = Capture.active
        if capture is None or capture.forked:
            return os.write(self._descriptor, data)
        if capture.diversion:
            capture.diversion.catch_up()
        capture.context.record.stream(self.name).write(bytes(data))
        return len(data)


class _Text(io.TextIOWrapper):
    def __init__(self, name: str, descriptor: int) -> None:
        sink: Any = _Sink(name, descriptor)
        super().__init__(sink, encoding="utf-8", errors="backslashreplace", write_through=True)

    def detach(self) -> Any:
        """Hand the sink out, and stay usable for the next task."""
        return self.buffer


_STREAMS = _Text("stdout", 1), _Text("stderr", 2)
_HANDLER = logging.StreamHandler(_Text("logging", 2))
_HANDLER.setFormatter(logging.Formatter("%(levelname)s %(name)s: %(message)s"))
_HANDLER.addFilter(lambda record: not record.name.startswith("sluiceway.workers."))


@cache
def prepare() -> None:
    """Set up what lasts as long as the process."""
    # Tasks log at INFO and expect to see it. httpx would tell the site's log every URL, secrets and all.
    logging.root.setLevel(min(logging.root.level, logging.INFO))
    logging.getLogger("httpx").setLevel(logging.WARNING)
    sys.addaudithook(_notice_spawning)
    os.register_at_fork(after_in_child=_notice_fork)


def _notice_spawning(event: str, _: object) -> None:
    if event in _SPAWNING and Capture.active:
        Capture.active.divert()


def _notice_fork() -> None:
    """A forked child has only a copy of the log. It writes to the pipe, as any program does."""
    if Capture.active:
        Capture.active.forked = True
