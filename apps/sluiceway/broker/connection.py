"""Connections to Redis, and the names of this installation's keys in it."""

from functools import cache
from typing import Any

from redis import Redis

from sluiceway.broker.address import redis_url
from sluiceway.queues.models import Engine

TIMEOUT = 5


def connect(timeout: float | None = TIMEOUT, **extra: Any) -> Redis:
    """A new client. It never retries by itself: whoever calls knows what is safe to repeat."""
    return Redis.from_url(
        redis_url(), socket_timeout=timeout, socket_connect_timeout=timeout, protocol=2, **extra
    )


@cache
def namespace() -> str:
    """The start of every key, so that installations can share a Redis."""
    return f"sluiceway:{Engine.get().installation}:"
