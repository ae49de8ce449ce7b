"""The `rehearsal` fixture. pytest loads this wherever Sluiceway is installed, so it imports no Django."""

from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from sluiceway.testing import Rehearsal


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "rehearsal(at): the time at which the rehearsal's clock starts")


@pytest.fixture
def rehearsal(request: pytest.FixtureRequest, db: None) -> Iterator["Rehearsal"]:
    """Runs workflows inside the test, with no Redis and a clock that the test moves."""
    from sluiceway.testing import Rehearsal

    marker = request.node.get_closest_marker("rehearsal")
    with Rehearsal(_start(*marker.args, **marker.kwargs) if marker else None) as rehearsal:
        yield rehearsal


def _start(at: datetime | str) -> datetime:
    return datetime.fromisoformat(at) if isinstance(at, str) else at
