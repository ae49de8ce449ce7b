"""The person at the controls, who starts the work, sees to what is interrupted, and keeps notes."""

import time
from collections import deque
from math import inf
from typing import NamedTuple

from django.db import transaction

from sluiceway.operations import actions, queue_types, queues, starting
from sluiceway.processes.models import Action, Order
from sluiceway.queues.models import QueueType, Worker
from tests.chaos.limits import Limit
from tests.chaos.workload import QUEUES

BACKLOG = 1500  # Actions. Enough to keep the look-ahead full.
GLANCE = 300  # The newest results, which a crash would be likeliest to undo.
ACTION = ("process", "transition", "index")


class Decision(NamedTuple):
    action: tuple[int, str, int | None]
    verb: str
    at: int


class Operator:
    def __init__(self, actor, jobs, random):
        self.actor, self.random = actor, random
        self.to_start, self.started, self.actions_started = deque(jobs), {}, 0
        self.queues = {queue.name: queue.pk for queue in QueueType.objects.all()}
        self.limits = {name: Limit(**values) for name, values in QUEUES.items()}
        self.decisions = []
        self.results_seen = {}  # By action: its output, and when that was first seen in SQL.
        self.wishes = deque()  # Carried out when the database is there.
        self._undecided = {}  # Orders, and the actions that they name.
        self._unanswered = []  # Settings, each with its test for having taken effect.

    @property
    def idle(self):
        return not (self.to_start or self.wishes or self._undecided or self._unanswered)

    def attend(self, actions_run):
        while self.wishes:
            self.wishes[0]()
            self.wishes.popleft()
        for setting, answered in list(self._unanswered):
            if answered():
                setting.answered_at = time.monotonic_ns()
                self._unanswered.remove((setting, answered))
        self._start_more(actions_run)
        self._see_to_interrupted()
        newest = Action.objects.filter(
            state="succeeded", queue_type=self.random.choice([*self.queues.values()])
        )
        for *action, output in list(newest.order_by("-pk").values_list(*ACTION, "output")[:GLANCE]):
            self.results_seen.setdefault(tuple(action), (output, time.monotonic_ns()))

    def stop(self, name):
        self._order(self.limits[name].stop, 0, queues.stop, [self.queues[name]])

    def start(self, name):
        self._order(self.limits[name].stop, inf, queues.start, [self.queues[name]])

    def modify(self, name, slots):
        self._order(self.limits[name].slots, slots, queues.modify, self.queues[name], slots)

    def resize(self, name, workers):
        dial, seats = self.limits[name].workers, Worker.objects.filter(queue_type=self.queues[name])
        setting = dial.ask(workers, time.monotonic_ns())
        queue_types.resize(self.actor, self.queues[name], workers)
        # It has taken effect once the surplus workers have retired, unless another has overtaken it.
        self._unanswered.append(
            (
                setting,
                lambda: seats.count() <= max(s.value for s in dial.settings[dial.settings.index(setting) :]),
            )
        )

    def _order(self, dial, value, verb, *arguments):
        setting = dial.ask(value, time.monotonic_ns())
        with transaction.atomic():  # In a transaction, a verb does not wait for its outcome.
            order = verb(self.actor, *arguments)
        self._unanswered.append((setting, Order.objects.filter(pk=order.pk, state="done").exists))

    def _start_more(self, actions_run):
        actions_run += len(self.decisions)  # A skipped one may never have run.
        jobs, size = [], 0
        for job in self.to_start:
            if self.actions_started + size > actions_run + BACKLOG:
                break
            jobs.append(job)
            size += job.size
        requests = [starting.Request(job.workflow, job.input) for job in jobs]
        for started in starting.submit_many(self.actor, requests):
            self.started[started.process.pk] = self.to_start.popleft()
        self.actions_started += size

    def _see_to_interrupted(self):
        pending = Order.objects.filter(pk__in=self._undecided, state="pending").values_list("pk", flat=True)
        self._undecided = {pk: self._undecided[pk] for pk in pending}
        interrupted = Action.objects.filter(state="interrupted").exclude(pk__in=self._undecided.values())
        for pk, *action in list(interrupted.values_list("pk", *ACTION)):
            verb, at = self.random.choice([actions.retry, actions.skip]), time.monotonic_ns()
            with transaction.atomic():
                order = verb(self.actor, [pk])
            self._undecided[order.pk] = pk
            self.decisions.append(Decision(tuple(action), verb.__name__, at))
