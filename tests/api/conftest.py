import csv
import io
import json
from textwrap import dedent

import pytest
from django.contrib.auth.models import Group, Permission, User
from django.test import Client as Browser
from django.utils import timezone

from sluiceway.operations import tokens, workflows
from sluiceway.operations.access import Actor
from sluiceway.processes.models import Action, Process
from sluiceway.queues.models import QueueType
from sluiceway.states import LIVE_ACTION, LIVE_PROCESS

SYSTEM = Actor.system()
PAUSE = "{name: pause, transitions: [{name: nap, delay: 1h}]}"


class Caller:
    """A user with a token. Paths are relative to /api/."""

    def __init__(self, name, *permissions, groups=(), **fields):
        self.user = User.objects.create(username=name, **fields)
        self.user.user_permissions.set(Permission.objects.filter(codename__in=permissions))
        self.user.groups.set(Group.objects.get_or_create(name=group)[0] for group in groups)
        self.token = tokens.create(SYSTEM, self.user)[1]
        self.browser = Browser(headers={"Authorization": f"Token {self.token}"})

    def send(self, method, path, body=None, content_type="application/json", **headers):
        text = body if isinstance(body, bytes) else "" if body is None else json.dumps(body)
        url = path if path.startswith(("/", "http")) else f"/api/{path}"
        return self.browser.generic(method, url, text, content_type, headers=headers)

    def __call__(self, method, path, body=None, status=200, **options):
        response = self.send(method, path, body, **options)
        assert response.status_code == status, response.content[:1000]
        return response.json() if response.content else None

    def get(self, path, status=200, **options):
        return self("GET", path, None, status, **options)

    def post(self, path, body=None, status=200, **options):
        return self("POST", path, body, status, **options)

    def patch(self, path, body, status=200):
        return self("PATCH", path, body, status)

    def all(self, path, field="id", **options):
        return [row[field] for row in self.get(path, **options)["results"]]

    def csv(self, path):
        response = self.send("GET", path)
        assert response.streaming
        return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"), newline="")))


@pytest.fixture
def api(db):
    return Caller("root", is_superuser=True)


@pytest.fixture
def pause(db):
    return deploy(PAUSE)


def deploy(text, client=None):
    return workflows.import_file(Actor.system(client), dedent(text)).workflow


def default_queue_type():
    return QueueType.objects.get(client=1, is_default=True)


def put_in_state(process, state, **fields):
    """Stands in for the dispatcher, where a test is about what an operation makes of a state."""
    finished_at = None if state in LIVE_PROCESS else timezone.now()
    Process.objects.filter(pk=process.pk).update(state=state, finished_at=finished_at, **fields)


def add_action(process, state, queue_type=None, **fields):
    index = Action.objects.filter(process=process).count()
    return Action.objects.create(
        client_id=process.client_id,
        process=process,
        version_id=process.version_id,
        state=state,
        queue_type=queue_type or default_queue_type(),
        finished_at=None if state in LIVE_ACTION else timezone.now(),
        **{"transition": "nap", "kind": "call", "index": index, **fields},
    )
