"""Sizes and deadlines. The suite runs small and judges no speed; `scripts/soak` does both in full."""

import os
import time

SOAK = bool(os.environ.get("SLUICEWAY_TEST_SOAK"))
figures = []


def size(full, reduced):
    return full if SOAK else reduced


def note(what, value, unit, limit=None):
    if SOAK:
        figures.append(f"{what}: {value:,.2f} {unit}" + (f" (limit {limit:g})" if limit else ""))
        assert limit is None or value <= limit, figures[-1]


def note_since(began, what, limit=None):
    note(what, time.time() - began, "s", limit)
