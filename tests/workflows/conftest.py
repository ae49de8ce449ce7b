from pathlib import Path
from textwrap import dedent

import pytest
from django.core.exceptions import ValidationError

from sluiceway import registry
from sluiceway.queues.models import Calendar, Client, QueueType
from sluiceway.workflows import deploying

EVERYTHING = Path(__file__).with_name("everything.yaml").read_bytes()


@registry.task
def report(**values):
    return values


def deploy(text, **options):
    return deploying.import_file(Client.FIRST, dedent(text) if isinstance(text, str) else text, **options)


def refusal(text):
    with pytest.raises(ValidationError) as caught:
        deploy(text)
    return caught.value.messages


@pytest.fixture
def names(db):
    """What everything.yaml refers to."""
    QueueType.objects.create(name="erp")
    QueueType.objects.create(name="labels")
    Calendar.objects.create(name="business", country="DE")
