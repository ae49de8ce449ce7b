"""The Overview's bar charts, as shapes for `chart.html`. Widths are shares, so the text never shrinks."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple
from datetime import datetime, timedelta
from itertools import count
from typing import ClassVar, NamedTuple

from django.utils import timezone

from sluiceway.admin.display import span
from sluiceway.dispatcher.traffic import Counts
from sluiceway.processes.models import Traffic

HEIGHT = 120
LOWEST_PIECE = 2  # One failure among thousands still shows.
DAY = 86_400


class Period(NamedTuple):
    label: str
    span: int
    bars: int
    bar: str  # What one bar covers.
    labelled_every: int  # Seconds.
    clock: str


PERIODS = {
    "hour": Period("1 hour", Traffic.MINUTE, 60, "minute", 900, "%H:%M"),
    "day": Period("24 hours", Traffic.HALF_HOUR, 48, "half hour", DAY // 4, "%H:%M"),
    "week": Period("7 days", Traffic.THREE_HOURS, 56, "three hours", DAY, "%a"),
}


class Bar(NamedTuple):
    x: str
    when: str
    text: str
    pieces: list[tuple[str, str, str]]  # Each one's paint, y and height.


class Chart:
    """Numbers are handed over as text, which a host's localisation leaves alone."""

    name: ClassVar[str]
    heading: ClassVar[str]
    legend: ClassVar[dict[str, str]] = {}

    def __init__(self, history: Sequence[tuple[datetime, Counts]], period: Period) -> None:
        self.history = [(timezone.localtime(began), counts) for began, counts in history]
        self.period = period
        self.title = self.heading.format(period.bar)
        self.width = f"{78 / period.bars:.2f}%"
        self.top = self.round_up(max(sum(self.parts(counts).values()) for _began, counts in history))
        whole = Counts(*map(sum, zip(*(astuple(counts) for _began, counts in history), strict=True)))
        self.summary = f"{self.tell(whole) or 'None'} in {period.label}."
        self.bars = [
            self._bar(place, *entry) for place, entry in enumerate(self.history) if self.tell(entry[1])
        ]

    def parts(self, counts: Counts) -> dict[str, float]:
        """A bar's values by their paints, from the bottom up."""
        raise NotImplementedError

    def tell(self, counts: Counts) -> str:
        """A bar in words, and nothing if there is no bar."""
        raise NotImplementedError

    def round_up(self, most: float) -> float:
        """Where the scale ends. Half of that is round too."""
        raise NotImplementedError

    def spell(self, level: float) -> str:
        raise NotImplementedError

    def levels(self) -> list[tuple[str, str]]:
        return [(f"{HEIGHT * (1 - share):g}", self.spell(self.top * share)) for share in (1, 0.5, 0)]

    def times(self) -> Iterator[tuple[str, str]]:
        for place, (began, _counts) in enumerate(self.history):
            if (began.hour * 3600 + began.minute * 60) % self.period.labelled_every < self.period.span:
                yield self._x(place), began.strftime(self.period.clock)

    def _x(self, place: int) -> str:
        return f"{100 * place / self.period.bars:.2f}%"

    def _bar(self, place: int, began: datetime, counts: Counts) -> Bar:
        pieces, y = [], float(HEIGHT)
        for paint, value in self.parts(counts).items():
            if value:
                y -= (height := max(LOWEST_PIECE, HEIGHT * value / self.top))
                pieces.append((paint, f"{y:.1f}", f"{height:.1f}"))
        return Bar(self._x(place), f"{began:%a %H:%M}", self.tell(counts), pieces)


class Throughput(Chart):
    name, heading = "throughput", "Attempts ended per {}"
    legend = {"solid": "Succeeded", "hatched": "Did not"}

    def parts(self, counts: Counts) -> dict[str, float]:
        return {"solid": counts.succeeded, "hatched": counts.ended - counts.succeeded}

    def tell(self, counts: Counts) -> str:
        return ", ".join(
            f"{number:,} {word}" for word in Traffic.OUTCOMES if (number := getattr(counts, word))
        )

    def round_up(self, most: float) -> float:
        sizes: Iterator[float] = (step * 10**power for power in count() for step in (2, 4, 6, 10))
        return next(size for size in sizes if size >= most)

    def spell(self, level: float) -> str:
        units = ((10**6, "M"), (1000, "k"), (1, ""))
        return next((f"{level / size:g}{unit}" for size, unit in units if level >= size), "0")


class Waiting(Chart):
    name, heading = "waiting", "Average wait for a slot"
    ROUND = (0.01, 0.1, 0.4, 1, 4, 10, 30, 60, 120, 240, 600, 1800, 3600, 7200, DAY / 4, DAY)
    UNITS = ((DAY, "d"), (3600, "h"), (60, "min"), (1, "s"), (0.001, "ms"))

    def parts(self, counts: Counts) -> dict[str, float]:
        return {"wait": counts.mean_wait}

    def tell(self, counts: Counts) -> str:
        mean = span(timedelta(seconds=counts.mean_wait))
        return f"{mean}, over {counts.started:,} started" if counts.started else ""

    def round_up(self, most: float) -> float:
        return next((size for size in self.ROUND if size >= most), (most // (2 * DAY) + 1) * 2 * DAY)

    def spell(self, level: float) -> str:
        return next((f"{level / size:g} {unit}" for size, unit in self.UNITS if level >= size), "0")
