"""How a kind says that its attempt did not succeed, besides `Fail`, which is for good."""

import traceback
from contextlib import suppress
from types import TracebackType

from sluiceway.errors import Fail

# The frames above a task's own belong to these packages.
_PLUMBING = ("sluiceway.workers.", "asgiref.", "asyncio.", "concurrent.futures.")


class Errored(Exception):
    """A failure that `retries` covers, and that its message explains without a traceback."""


class Deferred(Exception):
    """Nothing was done, and the attempt should be made again after a pause. It spends no retry."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


def summary(error: BaseException) -> str:
    """A message that was written for people, else the exception as the end of a traceback gives it."""
    if isinstance(error, Fail | Errored | Deferred):
        with suppress(Exception):
            return str(error) or type(error).__name__
    return "".join(traceback.format_exception_only(error)).strip()


def trace(error: BaseException) -> str:
    """The traceback from the task's first frame on; nothing if the error never was in a task."""
    frames: TracebackType | None = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith(_PLUMBING):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)) if frames else ""
