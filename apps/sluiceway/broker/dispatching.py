"""The dispatcher's side of Redis."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import Any, Protocol

import orjson

from sluiceway.broker import shifts
from sluiceway.broker.connection import connect
from sluiceway.broker.link import Link, pack_command
from sluiceway.broker.messages import Gate, Report, Result, Snapshot, Verdict

FOREVER = 1e15
PULSE_SECONDS = 5
HOST_LOST = Result(Verdict.LOST, error="Its worker's host was lost.")


class Broker(Protocol):
    """What a tick needs of the workers' side."""

    def withdraw(self, offers: Sequence[tuple[int, str]]) -> list[Report]:
        """Withdraw the offers at these (queue type, position). Any that a worker had taken is reported."""

    def publish(self, gates: Sequence[Gate]) -> None:
        """Acknowledge every result read so far, and open these gates. Only after the commit."""


class RedisBroker:
    """Every call raises `Stale` once Redis has been emptied or restarted, or a later epoch leads."""

    def __init__(self, epoch: int) -> None:
        self.epoch = epoch
        self.link, self.side_link = Link(), Link()
        self.redis = connect()
        self.unacknowledged = 0
        self.bell = f"{self.link.prefix}bell"

    def lead(self, generation: int, queues: Iterable[int], anew: bool) -> bool:
        """Withdraw every offer. Unless `anew`, do nothing and say so if Redis lacks this generation."""
        return bool(self.link.run("lead", self.epoch, generation, int(anew), *queues))

    def hosts(self, lost: Collection[int] = (), forgotten: Collection[int] = ()) -> set[int]:
        """End what these hosts were running as lost. Returns the hosts that had declared."""
        result = orjson.dumps(tuple(HOST_LOST))
        return set(map(int, self.link.run("hosts", self.epoch, result, len(lost), *lost, *forgotten)))

    def withdraw(self, offers: Sequence[tuple[int, str]]) -> list[Report]:
        queues = {queue_id for queue_id, _ in offers}
        seen = _snapshot(
            self.link.run("look", self.epoch, self.unacknowledged, 0, len(queues), *queues, *chain(*offers))
        )
        return seen.ended + seen.running

    def wait(self, queues: Collection[int], seconds: float) -> Snapshot:
        """Look as soon as the bell rings, or after this long. Each result is returned once."""
        look = self.link.script("look", self.epoch, self.unacknowledged, 1, len(queues), *queues)
        rung = None
        if seconds <= 0:
            self.link.send(look)
        else:
            self.link.send(pack_command((b"BZPOPMIN", self.bell, seconds + 1)) + look)
            # Redis checks its own timeouts only ten times a second, which is too coarse for timers.
            if not self.link.answered(seconds):
                self.side_link.command("ZADD", self.bell, 0, "timer")
            rung = self.link.receive()
        snapshot = _snapshot(self.link.receive(), rung[1:2] if rung else ())
        self.unacknowledged += len(snapshot.ended)
        return snapshot

    def publish(self, gates: Sequence[Gate]) -> None:
        arguments: list[Any] = []
        for queue_id, limit, valid_until, low, offers in gates:
            arguments += (
                queue_id,
                limit,
                min(valid_until, FOREVER),
                low,
                shifts.queue_key(queue_id),
                len(offers),
            )
            arguments += map("".join, offers)
        needed = self.link.run("publish", self.epoch, self.unacknowledged, *arguments)
        self.unacknowledged = 0
        for gate, count in zip(gates, needed, strict=True):
            if count > 0:
                shifts.enqueue(gate.queue_id, count, self.redis)

    def pulse(self, name: str, last_tick: float, lag: float) -> None:
        key = f"{self.link.prefix}pulse"
        self.side_link.command("HSET", key, "name", name, "last_tick", last_tick, "lag", lag)
        self.side_link.command("EXPIRE", key, PULSE_SECONDS)

    def resign(self) -> None:
        self.side_link.command("DEL", f"{self.link.prefix}pulse")

    def close(self) -> None:
        self.link.close()
        self.side_link.close()
        self.redis.close()


def _snapshot(answer: Any, rung: Sequence[bytes] = ()) -> Snapshot:
    now, ended, taken, bell = answer
    running = []
    for entry in taken:
        action_id, ticket, started_at, _, worker = entry.split(b" ", 4)
        running.append(Report(int(action_id), int(ticket), worker.decode(), float(started_at)))
    why = frozenset(map(bytes.decode, (*rung, *bell[::2])))
    return Snapshot(float(now), list(map(Report.unpack, ended)), running, why)
