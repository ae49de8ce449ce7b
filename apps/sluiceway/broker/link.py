"""A connection for the scripts, which knows which run of the Redis server it speaks to."""

import re
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import hiredis
from redis import RedisError, ResponseError
from redis.connection import AbstractConnection

from sluiceway.broker.connection import TIMEOUT, connect, namespace

pack_command: Callable[[tuple[Any, ...]], bytes] = hiredis.pack_command  # Its own stub allows one word.

_SOURCES = {
    path.name.removesuffix(".lua"): path.read_text() for path in (files(__package__) / "lua").iterdir()
}
_PRELUDE = _SOURCES.pop("prelude")


class Stale(RedisError):
    def __init__(self) -> None:
        super().__init__("Redis was emptied or restarted, or another dispatcher leads")


class Link:
    """It never reconnects in mid-call, so a script cannot reach a restarted server with the old run id."""

    def __init__(self, timeout: float = TIMEOUT) -> None:
        self.prefix, self.timeout = namespace(), timeout
        self._connection: AbstractConnection | None = None
        self._heads: dict[str, tuple[Any, ...]] = {}

    def run(self, script: str, *arguments: Any) -> Any:
        self.send(self.script(script, *arguments))
        return self.receive()

    def command(self, *words: Any) -> Any:
        self.send(pack_command(words))
        return self.receive()

    def script(self, name: str, *arguments: Any) -> bytes:
        if self._connection is None:
            self._connect()
        return pack_command(self._heads[name] + arguments)

    def send(self, packed: bytes) -> None:
        connection = self._connection or self._connect()
        try:
            connection.send_packed_command([packed], check_health=False)  # type: ignore[no-untyped-call]
        except BaseException:
            self.close()
            raise

    def answered(self, within: float) -> bool:
        assert self._connection
        try:
            return bool(self._connection.can_read(within))
        except BaseException:
            self.close()
            raise

    def receive(self) -> Any:
        assert self._connection
        try:
            return self._connection.read_response()
        except BaseException as error:
            self.close()
            if isinstance(error, ResponseError) and "STALE" in str(error):
                raise Stale from None
            raise

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.disconnect()  # type: ignore[no-untyped-call]

    def _connect(self) -> AbstractConnection:
        self._connection = connection = connect(self.timeout).connection_pool.make_connection()  # type: ignore[assignment]
        (run_id,) = re.findall(rb"run_id:(\w+)", self.command("INFO", "server"))
        for name, source in _SOURCES.items():
            digest = self.command("SCRIPT", "LOAD", _PRELUDE + source)
            self._heads[name] = (b"EVALSHA", digest, b"0", self.prefix.encode(), run_id)
        return connection  # type: ignore[return-value]
