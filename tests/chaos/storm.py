"""One chaos run, from empty servers to the verdict."""

import time
from collections import deque
from contextlib import ExitStack
from random import Random

from django import db
from django.core.management import call_command

from sluiceway.broker.connection import namespace
from sluiceway.operations.access import Actor
from sluiceway.outages import DATABASE_OUTAGE
from sluiceway.processes.models import Action, Order, Process
from sluiceway.queues.models import Host
from tests.chaos import workload
from tests.chaos.book import Book, identity
from tests.chaos.faults import SUPERVISORS, Faults, schedule
from tests.chaos.judge import Evidence, Judge, Row
from tests.chaos.operator import ACTION, Operator
from tests.harness import sandbox
from tests.harness.cluster import Cluster
from tests.harness.servers import PostgresServer, RedisServer

PATIENCE = 60  # Seconds without a new run, after which the engine counts as stuck.
ATTEND_EVERY = 0.2


class Storm(ExitStack):
    def __init__(self, seed, actions, faults, logs):
        super().__init__()
        self.seed, self.logs = seed, logs
        self.jobs = workload.plan(self._random("work"), actions)
        self.to_strike = deque(
            schedule(self._random("faults"), faults, actions, sandbox.DATABASE == "postgres")
        )

    def _random(self, purpose):
        return Random(f"{self.seed} {purpose}")

    def set_up(self):
        self.redis = self._serve(RedisServer(sandbox.folder() / "redis"))
        postgres = sandbox.DATABASE == "postgres" and self._serve(
            PostgresServer(sandbox.folder() / "postgres")
        )
        call_command("migrate", verbosity=0, skip_checks=True)
        namespace()
        actor, self.book = Actor.system(), Book(sandbox.folder() / "book")
        workload.deploy(actor, self.book)
        self.operator = Operator(actor, self.jobs, self._random("operator"))
        self.cluster = Cluster(self.logs)
        self.callback(self.cluster.kill_everything)
        self.faults = Faults(
            self.cluster, self.redis, postgres, self.operator, self.book, self._random("aim")
        )

    def _serve(self, server):
        self.callback(server.stop)
        server.start()
        return server

    def blow(self, progress):
        """Returns what is still unsettled when nothing moves any more."""
        book, faults = self.book, self.faults
        count, moved_at, next_look = 0, time.monotonic(), 0
        while time.monotonic() - moved_at < PATIENCE:
            book.read_on()
            if len(book.runs) > count:
                count, moved_at = len(book.runs), time.monotonic()
                progress(count, faults.struck.total())
            # A skipped action may never have begun.
            reached = count + len(self.operator.decisions)
            while self.to_strike and self.to_strike[0][0] <= reached and faults.strike(self.to_strike[0][1]):
                self.to_strike.popleft()
            faults.repair()
            # A frozen dispatcher may hold SQLite's write lock, and it is this thread that thaws it.
            if time.monotonic() >= next_look and not faults.frozen:
                try:
                    self.operator.attend(len(book.begun))
                    if self.operator.idle and not (
                        self.to_strike or faults.repairs or any(self._unsettled())
                    ):
                        return []
                except DATABASE_OUTAGE:
                    db.connection.close()
                next_look = time.monotonic() + ATTEND_EVERY
            time.sleep(0.02)
        return [*self._unsettled()] or [f"{len(self.to_strike)} faults or the operator's orders are left."]

    def _unsettled(self):
        if count := Process.objects.exclude(state="succeeded").count():
            yield f"{count} processes have not succeeded."
        if (left := Action.objects.exclude(state__in=["succeeded", "skipped"])).exists():
            some = [*left.values_list("pk", "transition", "state", "error")[:9]]
            yield f"{left.count()} actions are left, among them {some}."
        if orders := Order.objects.exclude(state="done").values_list("verb", "state", "outcome"):
            yield f"Orders were not carried out: {[*orders]}"
        if not self.cluster.fully_staffed() or Host.objects.count() != SUPERVISORS:
            yield "Seats are empty, or hosts are listed that are gone."
        for kind in ("taken", "ready", "reports"):
            if keys := self.redis.client.keys(f"{namespace()}{kind}*"):
                yield f"Redis still holds {keys}."

    def judge(self, unsettled):
        self.book.read_on()
        operator = self.operator
        rows = Action.objects.filter(superseded=0).values_list(*ACTION, *Row._fields)
        judge = Judge(
            Evidence(
                operator.started,
                self.book.runs,
                {identity(process.pid) for process in self.cluster.processes()},
                operator.decisions,
                operator.results_seen,
                operator.limits,
                {row[:3]: Row(*row[3:]) for row in rows},
            )
        )
        for problem in unsettled:
            judge.problems["stuck"].append(problem)
        for part in self.cluster.parts:
            if "Traceback" in part.output:
                judge.problems["crashed"].append(
                    f"{part.name}: {part.output.partition('Traceback')[2][:3000]}"
                )
        return judge
