import shutil

import pytest

from sluiceway.demo import files, setup


@pytest.fixture
def demo(db):
    setup.install(port=0)
    yield
    shutil.rmtree(files.folder())
