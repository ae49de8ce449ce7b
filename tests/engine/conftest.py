import os

import pytest

from tests.harness.rehearsals import LookingAhead, Plain, Restarting

pytest.register_assert_rewrite("tests.engine.audit")

from tests.engine.audit import audit  # noqa: E402
from tests.engine.vocabulary import MONDAY_NOON  # noqa: E402

WAYS = {"plain": Plain, "looking_ahead": LookingAhead, "restarting": Restarting}
# There is time for two ways on each database. SLUICEWAY_TEST_ALL_WAYS=1 adds the third.
USUAL_WAYS = ["looking_ahead", "plain"]


@pytest.fixture(
    params=[
        pytest.param(way, marks=pytest.mark.both_databases)
        for way in (WAYS if os.environ.get("SLUICEWAY_TEST_ALL_WAYS") else USUAL_WAYS)
    ]
)
def engine(request, db):
    """A rehearsal that begins on a Monday at noon, UTC. Its books must balance when the test ends."""
    with WAYS[request.param](MONDAY_NOON) as rehearsal:
        yield rehearsal
        audit(rehearsal)
