"""A random walk over the whole engine: random graphs, outcomes, verbs and restarts, from one seed."""

from collections import Counter
from contextlib import suppress
from datetime import timedelta
from random import Random

from django.core.exceptions import ValidationError

import sluiceway
from sluiceway.broker.messages import Result, Verdict
from sluiceway.operations import actions, orders, queues, stops
from sluiceway.processes.models import Action, Order, Process
from sluiceway.queues.models import QueueType
from sluiceway.states import ENDED_PROCESS, LIVE_ACTION, RETRYABLE_ACTION, ActionState, Place, Sleep
from sluiceway.workflows.models import Workflow
from tests.engine.audit import audit
from tests.engine.vocabulary import OPERATOR, configure, deploy, queue, start, step

Verb = Order.Verb
WORKFLOWS = ["w0", "w1", "w2"]  # Each may call those before it.
QUEUES = ["Default", "other"]
VERDICTS = 8 * ["succeeded"] + ["errored", "errored", "failed", "deferred", "lost", "killed", "returned"]
PROCESS_VERBS = [
    Verb.CANCEL,
    Verb.STOP_PROCESS,
    Verb.PRIORITISE,
    *2 * [Verb.RESUME_PROCESS, Verb.RETRY_CURRENT],
]


class Walk:
    def __init__(self, engine, seed):
        self.engine, self.random = engine, Random(seed)
        for name in QUEUES:
            queue(name, workers=2)
        for name in WORKFLOWS:
            self.deploy(name)

    def go(self, moves):
        weights = {
            self.start: 4,
            self.finish: 14,
            self.wait: 3,
            self.signal: 2,
            self.order_processes: 4,
            self.order_actions: 4,
            self.stop_or_resume: 1,
            self.change_settings: 2,
            self.deploy: 1,
            self.engine.restart: 1,
        }
        for move in self.random.choices(list(weights), list(weights.values()), k=moves):
            move()
            if self.maybe(0.6):  # Otherwise the next tick finds several moves at once.
                self.engine.start()
                audit(self.engine)
                self.check_that_nothing_idles()

    def bring_to_an_end(self):
        """With every stop lifted and every attempt succeeding, a person needs only Retry and Skip."""
        self.engine.tick()
        configure(workflows_disabled=False, promote_after=None)
        queues.start(OPERATOR, QueueType.objects.all())
        stops.resume_workflows(OPERATOR, Workflow.objects.all())
        for name in QUEUES:
            queue(name, max_slots=-1, rate_limit="")
        for turn in range(40):
            while self.engine.start() or self.engine.running:
                self.engine.finish(self.engine.running[0], Result(Verdict.SUCCEEDED, "true"))
            audit(self.engine)
            if not (unended := Process.objects.exclude(state__in=ENDED_PROCESS)):
                return
            current = Action.objects.filter(process__in=unended, superseded=0)
            sluiceway.resume(unended.filter(stopped=True))
            for verb, targets in (
                (sluiceway.retry, [] if turn else unended.filter(needs_attention=True)),
                (self.skip, current.filter(state__in=RETRYABLE_ACTION)),
                (self.skip, current.filter(sleep__in=[Sleep.SIGNAL, Sleep.APPROVAL])),
            ):
                with suppress(ValidationError):
                    verb(targets)
            self.engine.advance(30, run=False)
        raise AssertionError(f"These never end: {list(unended.values('pk', 'state', 'place', 'steps'))}")

    def check_that_nothing_idles(self):
        memory, running = self.engine._memory, self.engine.running
        for pk, rules in memory.settings.queues.items():
            used = [attempt.job.action_id for attempt in running if attempt.queue_id == pk]
            if not (rules.stopped or rules.rate) and len(used) < rules.at(memory.now).limit:
                keys = Counter(Action.objects.filter(pk__in=used).values_list("key", flat=True))
                for each in Action.objects.filter(queue_type=pk, state__in=["waiting", "ready"]):
                    assert each.key, f"{each} waits beside a free slot"
                    assert keys[each.key] >= (rules.max_per_key or 99), f"{each} waits beside a free slot"
        if memory.placed < (memory.settings.process_limit or 999):
            assert not Process.objects.filter(place=Place.WANTED)

    def maybe(self, chance):
        return self.random.random() < chance

    def pick(self, *choices):
        return self.random.choice(choices)

    def some(self, rows):
        ids = list(rows.order_by("pk").values_list("pk", flat=True))
        return self.random.sample(ids, min(len(ids), self.pick(1, 1, 2, 5)))

    def skip(self, targets):
        actions.skip(OPERATOR, targets)

    def deploy(self, name=None):
        name = name or self.pick(*WORKFLOWS)
        names = self.random.sample("abcde", self.random.randint(2, 5))
        transitions = [self.transition(name, each, names[:n]) for n, each in enumerate(names)]
        deploy(name, *transitions, max_processes=self.pick(None, None, 2), queue=self.pick(None, *QUEUES))

    def transition(self, workflow, name, earlier):
        after = [each for each in earlier if self.maybe(0.5)]
        waits = [{"delay": 3}, {"signal": "go", "timeout": 20}, {"approval": {"message": "?", "group": "g"}}]
        calls = [
            {"workflow": child, "wait": self.maybe(0.8), "timeout": self.pick(None, 20)}
            for child in WORKFLOWS[: WORKFLOWS.index(workflow)]
        ]
        keys = dict(self.pick(*waits, *calls, *calls)) if self.maybe(0.4) else {}
        if not keys:
            keys = {"queue": self.pick(None, *QUEUES), "key": self.pick(None, "k", "{{ process.id % 2 }}")}
            if after and self.maybe(0.3):
                keys["value"] = f"{{{{ outputs.{after[0]} }}}}"
            if self.maybe(0.1):
                keys.update(until="{{ output == true }}", every=2)
        if keys.get("wait") is False:
            del keys["timeout"]
        if self.maybe(0.3):
            items = self.pick([], [0, 1], [0, 1, 2], [0, 1, 2], "{{ process.id }}")
            keys.update(for_each=items, max_parallel=self.pick(None, 1, 2), tolerate=self.pick(0, 0, 1))
        if self.maybe(0.2):
            keys["when"] = self.pick(False, "{{ process.id % 2 == 0 }}", "{{ input.missing }}")
        if after and self.maybe(0.4):
            keys["outcome"] = self.pick("not_failed", "failure", "any")
        if "delay" not in keys and self.maybe(0.3):
            keys.update(retries=1, retry_delay=[2])
        return step(name, " ".join(after), **keys)

    def start(self):
        start(self.pick(*WORKFLOWS), priority=self.pick(None, None, "real_time", "high", "low"))

    def finish(self):
        if self.engine.running:
            result = Result(Verdict(self.pick(*VERDICTS)), self.pick("true", "false"), retry_after=1)
            self.engine.finish(self.pick(*self.engine.running), result)

    def wait(self):
        self.engine.advance(self.pick(1, 3, 10), run=False)

    def signal(self):
        for pk in self.some(Process.objects.exclude(state__in=ENDED_PROCESS)):
            sluiceway.signal(pk, "go")

    def order_processes(self):
        verb = self.pick(*PROCESS_VERBS, Verb.RETRY, Verb.RETRY)
        processes = Process.objects.exclude(state__in=ENDED_PROCESS)
        if verb in (Verb.RETRY, Verb.RETRY_CURRENT):
            processes = processes.filter(needs_attention=True)
        elif verb == Verb.RESUME_PROCESS:
            processes = processes.filter(stopped=True)
        orders.place(OPERATOR, verb, self.some(processes), {"priority": self.random.randrange(4)})
        if self.maybe(0.05):
            orders.place(OPERATOR, Verb.CLEANUP, [], {"through": 2**31})

    def order_actions(self):
        verb, states = self.pick(
            (Verb.RETRY_ACTION, RETRYABLE_ACTION),
            (Verb.SKIP, RETRYABLE_ACTION),
            (Verb.SKIP, LIVE_ACTION + RETRYABLE_ACTION),
            (Verb.IGNORE_QUEUE, [ActionState.WAITING, ActionState.HELD, ActionState.READY]),
            (self.pick(Verb.RUN_NOW, Verb.APPROVE, Verb.REJECT), [ActionState.SLEEPING]),
        )
        orders.place(OPERATOR, verb, self.some(Action.objects.filter(state__in=states, superseded=0)), {})

    def stop_or_resume(self):
        model, stop, resume = self.pick(
            (QueueType, Verb.STOP_QUEUE, Verb.START_QUEUE),
            (Workflow, Verb.STOP_WORKFLOW, Verb.RESUME_WORKFLOW),
        )
        stopped = self.some(model.objects.filter(stopped=True))
        orders.place(OPERATOR, resume if stopped else stop, stopped or self.some(model.objects)[:1], {})

    def change_settings(self):
        if self.maybe(0.4):
            configure(
                process_limit=self.pick(None, 1, 3),
                workflows_disabled=self.maybe(0.15),
                promote_after=self.pick(None, None, timedelta(seconds=10)),
            )
        else:
            queue(
                self.pick(*QUEUES),
                max_slots=self.pick(-1, -1, 1, 1, 0),
                execution_priority=self.pick("oldest_action", "oldest_process", "fair"),
                max_per_key=self.pick(None, 1),
                rate_limit=self.pick("", "", "", "3/2s"),
            )
