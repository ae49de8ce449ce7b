"""The bell that wakes the dispatcher. Nothing depends on it being heard: the dispatcher also polls."""

from contextlib import suppress
from functools import cache
from typing import Any

from django.db import transaction
from django.dispatch import receiver
from redis import Redis, RedisError

from sluiceway.broker.address import redis_url
from sluiceway.broker.connection import connect, namespace
from sluiceway.queues.models import settings_changed


@cache
def _client(_url: str) -> Redis:
    return connect(timeout=0.5)


def client() -> Redis:
    """A connection that gives up quickly, for callers who must work while Redis is away."""
    return _client(redis_url())


def ring() -> None:
    with suppress(RedisError):
        client().zadd(f"{namespace()}bell", {"inbox": 0})


@receiver(settings_changed)
def ring_on_commit(**_: Any) -> None:
    transaction.on_commit(ring, robust=True)


def redis_answers() -> bool:
    try:
        return bool(client().ping())
    except RedisError:
        return False


def dispatcher_pulse() -> dict[str, str]:
    """The leading dispatcher's `name`, the time of its `last_tick` and its `lag` in seconds, or nothing."""
    try:
        pulse: Any = client().hgetall(f"{namespace()}pulse")
    except RedisError:
        return {}
    return {name.decode(): value.decode() for name, value in pulse.items()}
