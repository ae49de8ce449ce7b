"""Real servers and real processes for the tests. `tests/conftest.py` offers them as fixtures."""

from tests.harness.waiting import wait_until

__all__ = ["wait_until"]
