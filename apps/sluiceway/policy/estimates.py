"""How long a transition is expected to take."""

from collections.abc import Collection

SAMPLES = 25
UNKNOWN = 60.0


def estimate(declared: float | None, recent: Collection[float]) -> float:
    """Its own `estimate`, else the mean of its last successful runs, else one minute."""
    if declared is not None:
        return declared
    return sum(recent) / len(recent) if recent else UNKNOWN
