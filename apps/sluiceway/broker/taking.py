"""A worker's side of Redis."""

from enum import StrEnum
from typing import Literal, NamedTuple

from sluiceway.broker.link import Link, pack_command
from sluiceway.broker.messages import Offer

WAIT_SECONDS = 1


class Claim(StrEnum):
    ANY = "any"
    URGENT = "urgent"  # Only what Ignore queue has put before the line.
    NONE = "none"


class Taken(NamedTuple):
    started_at: float
    offer: Offer


class Nothing(NamedTuple):
    """`closed`: the call had no effect, and must be repeated. `unseated`: this worker may not take."""

    status: Literal["empty", "closed", "unseated"]
    committed: int = 0  # Reports, of all workers.
    reported: int = 0


class Taker:
    def __init__(self, queue_id: int, worker: str) -> None:
        self.link = Link()
        self.queue_id, self.worker = queue_id, worker
        self._wait = pack_command(("BLPOP", f"{self.link.prefix}wake:{queue_id}", WAIT_SECONDS))

    def take(
        self,
        generation: int,
        sequence: int,
        claim: Claim,
        report: bytes = b"",
        guard: str = "",
        wait: bool = False,
    ) -> Taken | Nothing:
        """Report the last result and claim the next action. The same sequence number gives the same one.

        With `wait`, Redis holds the take back until there may be something, or a second has passed.
        """
        link = self.link
        take = link.script(
            "take", generation, self.queue_id, self.worker, sequence, claim.value, report, guard
        )
        link.send(self._wait + take if wait else take)
        if wait:
            link.receive()
        status, *answer = link.receive()
        if status == b"job":
            return Taken(float(answer[0]), Offer.unpack(answer[1].decode()))
        return Nothing(status.decode(), *answer)

    def duty(self, change: Literal["begin", "end", "abandon"]) -> bool:
        """A shift cannot `end` while an offer is left; one that is abandoned calls for another."""
        return bool(self.link.run("duty", self.queue_id, self.worker, change))
