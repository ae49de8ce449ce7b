import os

from sluiceway.workers.tree import die_with


def die_with_parent():
    """For a child as it starts, so that it is not left behind even when the test run itself is killed."""
    die_with(os.getppid())
