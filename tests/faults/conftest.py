import pytest

from tests.faults import gauge
from tests.faults.scene import Scene


@pytest.fixture
def scene(cluster, tmp_path):
    return Scene(tmp_path)


@pytest.fixture
def book(scene):
    return scene.book


def pytest_terminal_summary(terminalreporter):
    if gauge.figures:
        terminalreporter.section("figures")
        for figure in gauge.figures:
            terminalreporter.line(figure)
