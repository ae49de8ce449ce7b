import shutil

import pytest

from sluiceway.demo import files, setup
from sluiceway.queues.models import QueueType


@pytest.fixture
def demo(db):
    setup.install(port=0)
    yield
    shutil.rmtree(files.folder())


@pytest.fixture
def start_engine(cluster, demo):
    def start_engine(*queues):
        """Give workers only to the queue types that the example uses."""
        QueueType.objects.exclude(name__in=["Default", *queues]).update(workers=0)
        cluster.start(modules=("sluiceway.demo.tasks",))

    return start_engine
