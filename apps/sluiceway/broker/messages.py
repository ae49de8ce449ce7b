"""What passes between the dispatcher and the workers."""

import json
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

import orjson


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

    def pack(self) -> bytes:
        return orjson.dumps(self, default=tuple)

    @classmethod
    def unpack(cls, text: bytes) -> "Report":
        action_id, ticket, worker, started_at, seconds, (verdict, *rest) = orjson.loads(text)
        return cls(action_id, ticket, worker, started_at, seconds, Result(_VERDICTS[verdict], *rest))


_VERDICTS = {verdict.value: verdict for verdict in Verdict}


class Offer(NamedTuple):
    """An entry of a ready set. Redis sorts these as text, so the numbers have fixed widths."""

    position: str
    guard: str
    job: str

    @staticmethod
    def position_of(priority: int, rank: int, action_id: int, urgent: bool) -> str:
        return f"{'!' if urgent else priority}{rank:019}{action_id:013}"

    @staticmethod
    def guard_of(priority: int, rank: int) -> str:
        return f"{priority}{rank:019}"

    @classmethod
    def unpack(cls, text: str) -> "Offer":
        return cls(text[:33], text[33:53], text[53:])


class Gate(NamedTuple):
    """What the dispatcher publishes for one queue type."""

    queue_id: int
    limit: int
    valid_until: float
    low: int  # A result rings the bell only when this many offers are left, or fewer.
    offers: list[Offer]


class Snapshot(NamedTuple):
    """The workers' side as of one moment."""

    now: float
    ended: list[Report]
    running: list[Report]
    bell: frozenset[str] = frozenset()  # Why it rang: "inbox", "reports" or "seats".
