"""What passes between the dispatcher and the workers."""

import json
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple


@dataclass(slots=True)
class Job:
    """One attempt of one action, with all that a worker needs to run it."""

    action_id: int
    ticket: int
    attempt: int
    process_id: int
    client_id: int
    index: int | None
    static: dict[str, Any]  # `Step.static`: the part of the transition that no expression touches.
    arguments: dict[str, Any]  # `Step.render()`: the part that expressions gave.

    @staticmethod
    def pack(numbers: tuple[int, int, int, int, int], index: int | None, static: str, arguments: str) -> str:
        """The text that `unpack` reads, from parts that are JSON already."""
        position = "null" if index is None else index
        return "[%d,%d,%d,%d,%d,%s,%s,%s]" % (*numbers, position, static, arguments)  # noqa: UP031

    @classmethod
    def unpack(cls, text: str) -> "Job":
        return cls(*json.loads(text))


class Verdict(StrEnum):
    # From the worker:
    SUCCEEDED = "succeeded"
    ERRORED = "errored"  # It failed, and `retries` applies.
    FAILED = "failed"  # It failed for good.
    DEFERRED = "deferred"  # The other side asked for a pause. No retry is spent.
    # From its supervisor, or from the dispatcher when the supervisor is gone too:
    TIMED_OUT = "timed_out"
    KILLED = "killed"  # By a person.
    LOST = "lost"
    RETURNED = "returned"  # Taken, but certainly never begun.


class Result(NamedTuple):
    """How an attempt ended. Every text in it has passed `data.encode` or `data.storable`."""

    verdict: Verdict
    output: str | None = None  # JSON text; None stands for null.
    error: str = ""
    traceback: str = ""
    log: str = ""  # The end of the log, where the worker has not stored it itself.
    log_position: int = 0
    retry_after: float = 0


class Report(NamedTuple):
    """Word that an attempt has started or, with a result, that it has ended."""

    action_id: int
    ticket: int
    worker: str
    started_at: float
    seconds: float = 0
    result: Result | None = None
