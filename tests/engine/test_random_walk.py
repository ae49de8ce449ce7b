"""Set SLUICEWAY_TEST_WALKS to try more seeds than the suite has time for."""

import os

import pytest

from tests.engine.walk import Walk


@pytest.mark.parametrize("seed", range(int(os.environ.get("SLUICEWAY_TEST_WALKS", "1"))))
def test_whatever_happens_the_books_balance_and_every_process_can_be_ended(engine, seed):
    walk = Walk(engine, f"{type(engine).__name__} {seed}")
    walk.go(120)
    walk.bring_to_an_end()
