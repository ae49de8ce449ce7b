"""Why an executable action has no slot: what the dispatcher's next pass over its line would say of it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import islice

from django.db.models import Count, Min, Q

from sluiceway import sql
from sluiceway.dispatcher.estimates import Estimates
from sluiceway.dispatcher.health import Outage
from sluiceway.dispatcher.reads import ACTIONS
from sluiceway.operations.report import count
from sluiceway.operations.why import stops
from sluiceway.operations.why.places import Head, Select, read_heads
from sluiceway.operations.why.scene import Live, Scene, read_live
from sluiceway.operations.why.wait import HOLDERS_NAMED, Pause, Release, Verb, Wait, clock
from sluiceway.policy.reasons import Reason
from sluiceway.policy.settings import QueueRules
from sluiceway.policy.slots import Slots
from sluiceway.processes.models import Action, RecentStart
from sluiceway.queues.models import Worker
from sluiceway.states import ActionState
from sluiceway.workflows.plan import plan_of

CHANGES_SEARCHED = 50  # For the window that opens a closed queue type.


@dataclass
class Claim:
    """An action as the policy sees it."""

    id: int
    key: str
    estimate: float
    started_at: float


class Lines:
    def __init__(self, scene: Scene, actions: Collection[Live]) -> None:
        """`actions` are those of the page that are waiting or ready."""
        self.scene, self.actions = scene, actions
        self._passes: dict[int, tuple[Slots, set[int]]] = {}
        self._verdicts: dict[tuple[int, str, float], Wait] = {}
        self._merged: dict[tuple[int, str], Head] = {}

    def explain(self, action: Live) -> Wait:
        rules = self.scene.settings.queues[action.queue_id]
        slots, offered = self._pass(rules)
        if action.id in offered:
            return self._no_worker(rules) or Wait(Pause.OFFERED, f'It is on offer to "{rules.name}".')
        claim = self._claim(action)
        alike = rules.id, claim.key if rules.max_per_key else "", claim.estimate
        if alike not in self._verdicts:
            self._verdicts[alike] = self._verdict(rules, slots, claim)
        wait = self._verdicts[alike]
        if wait.release is None and isinstance(wait.code, Reason) and not rules.exclusive:
            wait = replace(wait, release=Release(Verb.IGNORE_QUEUE, action.id))
        head = self._head(rules.id, action.key if wait.code is Reason.KEY_LIMIT else "")
        return replace(wait, place=head.place(action.order))

    def _verdict(self, rules: QueueRules, slots: Slots, claim: Claim) -> Wait:
        closed, name = slots.closed(), f'"{rules.name}"'
        if closed is Reason.QUEUE_STOPPED:
            return stops.queue_stopped(rules)
        if closed is Reason.NO_SLOTS:
            return self._no_slots(rules)
        if no_worker := self._no_worker(rules):
            return no_worker
        running = [action for action in self.scene.running if action.queue_id == rules.id]
        length = timedelta(seconds=round(claim.estimate))
        match reason := slots.passes_over(claim) or closed:
            case None:
                return Wait(Pause.NEXT, f"It waits for its turn on queue type {name}.")
            case Reason.WOULD_OVERRUN:
                cause = f"At an estimated {length} it would run into a time window that limits {name}."
                return Wait(reason, cause)
            case Reason.FITS_NO_WINDOW:
                cause = f"At an estimated {length} it fits none of the time windows of queue type {name}."
                return Wait(reason, cause, by_hand=True)
            case Reason.RATE_LIMIT:
                return self._rate_limit(rules)
            case Reason.KEY_LIMIT:
                cause = f'Key "{claim.key}" is at its limit of {rules.max_per_key} on queue type {name}.'
                running = [action for action in running if action.key == claim.key]
            case _:
                used = "The one slot" if slots.limit == 1 else f"All {slots.limit} slots"
                cause = f"{used} of queue type {name} {'is' if slots.limit == 1 else 'are'} in use."
        return Wait(reason, cause, holders=tuple(map(self.scene.holder, running[:HOLDERS_NAMED])))

    def _no_slots(self, rules: QueueRules) -> Wait:
        if not rules.workers:
            cause, release = f'Queue type "{rules.name}" has 0 workers.', Verb.RESIZE
            return Wait(Reason.NO_SLOTS, cause, Release(release, rules.id, rules.name), by_hand=True)
        changes = islice(rules.coming(self.scene.now), CHANGES_SEARCHED)
        opens = next((datetime.fromtimestamp(at, UTC) for at, limits in changes if limits.limit), None)
        cause = f'Queue type "{rules.name}" has 0 slots{f" until {clock(opens)}" if opens else ""}.'
        modify = Release(Verb.MODIFY_QUEUE, rules.id, rules.name)
        return Wait(Reason.NO_SLOTS, cause, modify, until=opens, by_hand=opens is None)

    def _no_worker(self, rules: QueueRules) -> Wait | None:
        if self.scene.health.workers[rules.id]:
            return None
        cause = f'Queue type "{rules.name}" has no live worker'
        if rules.id in self._down:
            cause += ": they were killed, and stay down while workflows are disabled."
            return Wait(Outage.NO_WORKER, cause, Release(Verb.ENABLE_WORKFLOWS), by_hand=True)
        return Wait(Outage.NO_WORKER, f"{cause}. `up` or `workers` starts them.")

    def _rate_limit(self, rules: QueueRules) -> Wait:
        assert rules.rate
        most, period = rules.rate
        _, first = self._starts.get(rules.id, (0, self.scene.now))
        until = datetime.fromtimestamp(first + period, UTC)
        cause = (
            f'Queue type "{rules.name}" has used its rate limit of {count(most, "start")} in {period:g} s, '
            f"until {clock(until)}."
        )
        return Wait(Reason.RATE_LIMIT, cause, until=until)

    def _pass(self, rules: QueueRules) -> tuple[Slots, set[int]]:
        """The policy's state once it has granted what is on offer, and the offers that have a slot."""
        if rules.id not in self._passes:
            running, offers = (
                [self._claim(action) for action in actions if action.queue_id == rules.id]
                for actions in (self.scene.running, self._offers)
            )
            spent = self._starts.get(rules.id, (0, 0))[0] if rules.rate else 0
            slots = Slots(rules, self.scene.now, running, range(spent))
            self._passes[rules.id] = slots, {claim.id for claim in slots.choose(offers).offers}
        return self._passes[rules.id]

    def _claim(self, action: Live) -> Claim:
        estimate = 0.0
        if self.scene.settings.queues[action.queue_id].consider_ert:  # Otherwise it decides nothing here.
            plan = plan_of(action.version_id)
            estimate = self._estimates.of(plan, plan.steps[action.transition])
        return Claim(action.id, action.key, estimate, (action.started_at or self.scene.moment).timestamp())

    def _head(self, queue_id: int, key: str) -> Head:
        if (queue_id, key) not in self._merged:
            offers = [a.order for a in self._offers if a.queue_id == queue_id and key in ("", a.key)]
            stored = [self._heads[queue_id, key, parked] for parked in {False, bool(key)}]
            self._merged[queue_id, key] = Head.merged([Head(list(offers)), *stored])
        return self._merged[queue_id, key]

    @cached_property
    def _heads(self) -> dict[tuple[int, str, bool], Head]:
        """Each line, and each limited key's share of it, up to the last of the page's actions in it."""
        last: dict[tuple[int, str, bool], tuple[int, ...]] = defaultdict(tuple)
        for action in self.actions:
            limited = action.key and self.scene.settings.queues[action.queue_id].max_per_key
            for key, parked in [("", False), *([(action.key, False), (action.key, True)] if limited else [])]:
                last[action.queue_id, key, parked] = max(last[action.queue_id, key, parked], action.order)
        by_queue_first = sorted(last, key=lambda line: line[1])
        return read_heads({line: _select(*line, last[line]) for line in by_queue_first})

    @cached_property
    def _offers(self) -> list[Live]:
        offers = Action.objects.filter(state=ActionState.READY, queue_type__in=self._queue_ids)
        return sorted(read_live(offers), key=lambda action: action.order)

    @cached_property
    def _starts(self) -> dict[int, tuple[int, float]]:
        """How many starts count against each rate limit, and the time of the first."""
        recent = Q(pk__in=[])
        for pk in self._queue_ids:
            if rate := self.scene.settings.queues[pk].rate:
                recent |= Q(queue_type=pk, at__gt=self.scene.now - rate[1])
        rows = (
            RecentStart.objects.filter(recent)
            .values_list("queue_type")
            .annotate(n=Count("*"), first=Min("at"))
        )
        return {pk: (number, first) for pk, number, first in rows}

    @cached_property
    def _estimates(self) -> Estimates:
        estimates = Estimates()
        estimates.load(
            {a.process.lane.workflow_id for a in (*self.actions, *self.scene.running, *self._offers)}
        )
        return estimates

    @cached_property
    def _down(self) -> set[int]:
        return set(Worker.objects.filter(status=Worker.Status.DOWN).values_list("queue_type", flat=True))

    @cached_property
    def _queue_ids(self) -> set[int]:
        return {action.queue_id for action in self.actions}


def _select(queue_id: int, key: str, parked: bool, last: tuple[int, ...]) -> Select:
    if key:
        index, where, values = "key", """"key" > '' AND "key" = ? AND parked = ?""", [key, parked]
    else:
        index, where, values = "line", sql.flag("parked", False), []
    return Select(
        f'SELECT priority, "rank", id FROM {ACTIONS} {sql.using(f"sluiceway_action_{index}")} '
        f"WHERE state = 'waiting' AND queue_type_id = ? AND {where} "
        'AND (priority, "rank", id) <= (?, ?, ?) ORDER BY priority, "rank", id',
        [queue_id, *values, *last],
    )
