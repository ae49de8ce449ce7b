import itertools
import json

import pytest

from sluiceway import registry
from sluiceway.broker.messages import Job, Verdict
from sluiceway.operations import secrets
from sluiceway.operations.access import Actor
from sluiceway.processes.logs import read_log
from sluiceway.processes.models import LogChunk
from sluiceway.workers.execution import execute

_action_ids = itertools.count(1_000_000)


class Attempt:
    """A job, run in this process, with its log stored as the dispatcher would store it."""

    def __init__(self, kind, arguments, attempt=1, action_id=None, **static):
        static = {"workflow": "orders", "transition": "step", "kind": kind, "secrets": [], **static}
        self.job = Job(action_id or next(_action_ids), 1, attempt, 7, 1, None, static, arguments)
        self.result = execute(self.job)
        self.verdict, _, self.error, self.traceback, *_ = self.result

    @property
    def output(self):
        assert self.verdict == Verdict.SUCCEEDED, self.traceback or self.error
        return json.loads(self.result.output or "null")

    @property
    def log(self):
        mine = {"action_id": self.job.action_id, "attempt": self.job.attempt}
        LogChunk.objects.create(position=self.result.log_position, text=self.result.log, **mine)
        return read_log(**mine).text


@pytest.fixture
def call(db, monkeypatch):
    def call(function, arguments=None, **static):
        monkeypatch.setitem(registry._tasks, "shop.step", function)
        return Attempt("call", {"with": arguments or {}}, task="shop.step", **static)

    return call


@pytest.fixture
def command(db):
    def command(*words, env=None, output=None, **static):
        return Attempt("command", {"command": list(words), "env": env or {}}, output=output, **static)

    return command


@pytest.fixture
def script(db):
    def script(text, *args, env=None, output=None, **static):
        return Attempt("script", {"args": list(args), "env": env or {}}, script=text, output=output, **static)

    return script


@pytest.fixture
def token(db):
    """The value of the secret "token". It holds much that encoders escape."""
    value = "pä55 \"w/o\\r'd&+🔑=end"
    secrets.put(Actor.system(), "token", value)
    return value
