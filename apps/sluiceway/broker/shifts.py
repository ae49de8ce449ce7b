"""The RQ side: each queue type has an RQ queue, whose jobs are shifts."""

from django_rq.queues import DjangoRQ
from redis import Redis
from rq import SimpleWorker
from rq.serializers import JSONSerializer

from sluiceway.broker.connection import connect, namespace
from sluiceway.broker.link import Link

SHIFT = "sluiceway.workers.shift.work"


class _Worker(SimpleWorker):
    def set_shutdown_requested_date(self) -> None:
        """RQ writes this from its signal handler, where an outage would be raised inside the running task."""


def queue_name(queue_id: int) -> str:
    return f"{namespace()}{queue_id}".replace(":", "-")


def queue_key(queue_id: int) -> str:
    return DjangoRQ.redis_queue_namespace_prefix + queue_name(queue_id)


def rq_queue(queue_id: int, redis: Redis) -> DjangoRQ:
    return DjangoRQ(  # type: ignore[no-untyped-call]
        queue_name(queue_id), connection=redis, serializer=JSONSerializer, commit_mode="auto"
    )


def enqueue(queue_id: int, count: int, redis: Redis) -> None:
    # Unlike `enqueue`, `enqueue_many` needs no entry in the host project's RQ_QUEUES.
    shift = DjangoRQ.prepare_data(SHIFT, timeout=-1, result_ttl=0, failure_ttl=600, description="shift")
    rq_queue(queue_id, redis).enqueue_many([shift] * count)


def rq_worker(queue_id: int, seat_id: int) -> SimpleWorker:
    redis, name = connect(timeout=None), f"{queue_name(queue_id)}-{seat_id}"
    # RQ refuses a name that it has not seen die, and an outage may have kept it from seeing that.
    redis.delete(SimpleWorker.redis_worker_namespace_prefix + name)
    worker = _Worker(
        [rq_queue(queue_id, redis)], name, connection=redis, queue_class=DjangoRQ, serializer=JSONSerializer
    )
    worker.max_connection_wait_time = 1.0
    return worker


def forget_worker(queue_id: int, seat_id: int, link: Link) -> None:
    """RQ would list a killed worker for another eight minutes."""
    link.command("DEL", f"{SimpleWorker.redis_worker_namespace_prefix}{queue_name(queue_id)}-{seat_id}")
