"""A supervisor's side of Redis."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

import orjson

from sluiceway.broker.link import Link
from sluiceway.broker.messages import Report, Result, Verdict

NEVER_BEGUN = orjson.dumps(tuple(Result(Verdict.RETURNED)))


class Standing(NamedTuple):
    generation: int  # 0 until a dispatcher has opened one in this Redis.
    committed: int | None = None  # Reports, of all workers; None until this host has declared.
    reported: int = 0


class Declaration(NamedTuple):
    worker: str
    queue_id: int
    running: Report | None
    sequence: int
    results: list[bytes]


class HostLink(Link):
    def renew(self, generation: int, host_id: int, seats: Iterable[tuple[str, int, float]]) -> Standing:
        """Let each (worker, queue type) take for this many more seconds, if the host has declared."""
        flat = chain.from_iterable((worker, queue, seconds or 0) for worker, queue, seconds in seats)
        return Standing(*map(int, self.run("renew", generation, host_id, *flat)))

    def declare(self, generation: int, host_id: int, seats: Iterable[Declaration]) -> None:
        arguments: list[Any] = []
        for worker, queue_id, running, sequence, results in seats:
            held = f"{running.action_id} {running.ticket} {running.started_at} {sequence}" if running else ""
            arguments += worker, queue_id, held, len(results), *results
        self.run("declare", generation, host_id, *arguments)

    def release(self, generation: int, worker: str, queue_id: int, last: bytes | None) -> int:
        """Free a dead worker's slot, given its last result. Returns how many reports there are then.

        If Redis gave it an action that it never began, that one goes back in line.
        """
        attempt = "{} {}".format(*Report.unpack(last)) if last else ""
        return int(self.run("release", generation, worker, queue_id, attempt, last or "", NEVER_BEGUN))
