"""A host's seats in SQL: which it claims, under the budget's lock, and which it gives up."""

from collections import Counter
from collections.abc import Collection

from django.db import transaction

from sluiceway.policy.seats import HostRules, share
from sluiceway.processes.kills import finish_kill_orders
from sluiceway.queues.models import Engine, Host, QueueType, Worker

Status = Worker.Status


def vacate(seat_ids: Collection[int]) -> None:
    """These workers are dead. One that a person killed keeps its seat empty while workflows are disabled."""
    with transaction.atomic():
        engine, seats = Engine.lock(), Worker.objects.filter(pk__in=seat_ids)
        if engine.workflows_disabled:
            seats.filter(status=Status.KILLED, one_off=False).update(status=Status.DOWN, host=None, pid=None)
        seats.exclude(status=Status.DOWN).delete()
        finish_kill_orders()
        if Host.objects.count() > 1:
            Engine.announce_change()


def rebalance(host_id: int, busy: Collection[int]) -> set[int]:
    """Claim seats up to this host's share, and retire the rest, idle ones first. Returns the retired."""
    if not _Plan(host_id, busy).has_changes:
        return set()
    with transaction.atomic():
        Engine.lock()
        plan = _Plan(host_id, busy)
        Worker.objects.filter(pk__in=plan.revive).delete()
        Worker.objects.filter(pk__in=plan.retire).update(status=Status.RETIRING)
        Worker.objects.filter(pk__in=plan.adopt).update(status=Status.SERVING, host=host_id)
        Worker.objects.bulk_create(Worker(queue_type_id=queue_id, host_id=host_id) for queue_id in plan.claim)
        if plan.revive:
            Engine.announce_change()
    return set(plan.retire)


class _Plan:
    def __init__(self, host_id: int, busy: Collection[int]) -> None:
        engine = Engine.get()
        queues = list(QueueType.objects.values_list("pk", "name", "workers"))
        seats = list(Worker.objects.all())
        hosts = {
            host.pk: HostRules(
                host.pk,
                {pk for pk, name, _ in queues if not host.queue_names or name in host.queue_names},
                host.max_workers,
            )
            for host in Host.objects.filter(draining=False)
        }
        down = [seat for seat in seats if seat.status == Status.DOWN]
        self.revive = [] if engine.workflows_disabled else [seat.pk for seat in down]
        kept_down = Counter(seat.queue_type_id for seat in down if engine.workflows_disabled)
        wanted = {pk: max(0, workers - kept_down[pk]) for pk, _, workers in queues}
        target = share(wanted, hosts.values())

        seated = [seat for seat in seats if seat.status != Status.DOWN]
        own = [seat for seat in seated if seat.host_id == host_id]
        serving: Counter[int] = Counter()
        self.retire: list[int] = []
        for seat in sorted(own, key=lambda seat: (seat.pk not in busy, seat.pk)):
            if seat.status == Status.SERVING and not seat.one_off:
                serving[seat.queue_type_id] += 1
                if serving[seat.queue_type_id] > target[host_id, seat.queue_type_id]:
                    self.retire.append(seat.pk)

        # Workers that are on their way out still count, so that all hosts together never run too many.
        me = hosts.get(host_id)
        taken = Counter(seat.queue_type_id for seat in seated if not seat.one_off)
        claim = [
            pk
            for pk, workers in wanted.items()
            for _ in range(min(target[host_id, pk] - serving[pk], workers - taken[pk]))
        ]
        room = engine.max_workers - len(seated)
        if me and me.max_workers is not None:
            room = min(room, me.max_workers - sum(not seat.one_off for seat in own))
        self.claim = claim[: max(0, room)]
        self.adopt = [
            s.pk for s in seated if s.status == Status.WANTED and me and s.queue_type_id in me.queues
        ]
        self.has_changes = bool(self.revive or self.retire or self.claim or self.adopt)
