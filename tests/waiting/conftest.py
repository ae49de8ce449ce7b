from datetime import UTC, datetime

import pytest

from sluiceway.operations import starting, workflows
from sluiceway.operations.access import Actor
from sluiceway.testing import Rehearsal
from tests.admin.conftest import admin, staff  # noqa: F401
from tests.api.conftest import api  # noqa: F401
from tests.site.conftest import run  # noqa: F401

SYSTEM = Actor.system()
MONDAY_NOON = datetime(2027, 3, 1, 12, tzinfo=UTC)
WORK = "call: tests.tasks.nothing"


@pytest.fixture
def engine(db):
    with Rehearsal(at=MONDAY_NOON) as rehearsal:
        yield rehearsal


def deploy(*transitions, name="job", actor=SYSTEM, **settings):
    """Each transition is the inside of a YAML mapping."""
    head = "".join(f"{key}: {value}\n" for key, value in settings.items())
    body = "".join(f"  - {{{transition}}}\n" for transition in transitions)
    return workflows.import_file(actor, f"name: {name}\n{head}transitions:\n{body}").workflow


def start(name="job", actor=SYSTEM, **details):
    return starting.submit(actor, starting.Request(workflow=name, **details))[0]
