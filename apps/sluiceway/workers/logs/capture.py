"""Python's own output, from `print` and from `logging`, led into the running attempt's log."""

import io
import logging
import sys
from typing import Any

from sluiceway.workers.context import Context


class _Sink(io.RawIOBase):
    """It looks the attempt up at every write, because libraries keep the `sys.stdout` that they first saw."""

    def __init__(self, name: str, descriptor: int) -> None:
        self.name = name
        self._descriptor = descriptor

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def close(self) -> None:
        """It serves the next task too."""

    def write(self, data: Any) -> int:
        if context := Context.running:
            context.record.stream(self.name).write(bytes(data))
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


def admit_info() -> None:
    """Tasks log at INFO and expect to see it, where Python's default lets only warnings through."""
    logging.root.setLevel(min(logging.root.level, logging.INFO))


class Capture:
    __slots__ = ("_before",)

    def __enter__(self) -> None:
        self._before = sys.stdout, sys.stderr, logging.root.handlers
        sys.stdout, sys.stderr = _STREAMS
        logging.root.handlers = [_HANDLER]

    def __exit__(self, *_: object) -> None:
        sys.stdout, sys.stderr, logging.root.handlers = self._before
