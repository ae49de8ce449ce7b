"""Whether the parts that move work are there, as anyone outside the dispatcher can tell."""

from collections import Counter
from enum import StrEnum
from typing import NamedTuple

from django.db.models import Count

from sluiceway.broker import bell
from sluiceway.queues.models import Worker


class Outage(StrEnum):
    NO_REDIS = "no_redis"
    NO_DISPATCHER = "no_dispatcher"
    NO_WORKER = "no_worker"


class Health(NamedTuple):
    outage: Outage | None  # One that halts everything.
    workers: Counter[int]  # Those alive, by queue type.


def read() -> Health:
    if bell.dispatcher_pulse():
        return Health(None, live_workers())
    return Health(Outage.NO_DISPATCHER if bell.redis_answers() else Outage.NO_REDIS, live_workers())


def live_workers() -> Counter[int]:
    alive = Worker.objects.filter(
        pid__isnull=False, status__in=[Worker.Status.SERVING, Worker.Status.RETIRING]
    )
    return Counter(dict(alive.order_by().values_list("queue_type").annotate(number=Count("*"))))
