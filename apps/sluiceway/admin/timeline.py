"""Bars that set waiting apart from running, on one time axis."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone
from django.utils.html import format_html, format_html_join

from sluiceway.admin.display import look, span
from sluiceway.processes.models import Action, Attempt
from sluiceway.states import SLEEPING_KINDS, Kind


@dataclass(frozen=True)
class Times:
    executable: datetime | None = None
    started: datetime | None = None
    finished: datetime | None = None  # None while it lasts.

    @classmethod
    def of(
        cls, kind: str, executable: datetime | None, started: datetime | None, finished: datetime | None
    ) -> "Times":
        # A timer, a signal and an approval "start" when they begin to wait. A child does run.
        only_waits = kind in SLEEPING_KINDS and kind != Kind.WORKFLOW
        return cls(executable or started, None if only_waits else started, finished)

    @classmethod
    def of_attempt(cls, kind: str, attempt: Action | Attempt) -> "Times":
        return cls.of(kind, attempt.executable_at, attempt.started_at, attempt.finished_at)

    @property
    def waiting(self) -> tuple[datetime, datetime] | None:
        return (self.executable, self.started or self._end) if self.executable else None

    @property
    def running(self) -> tuple[datetime, datetime] | None:
        return (self.started, self._end) if self.started else None

    @property
    def _end(self) -> datetime:
        return self.finished or timezone.now()

    @property
    def waited(self) -> str:
        return span(self.waiting and self.waiting[1] - self.waiting[0])

    @property
    def ran(self) -> str:
        return span(self.running and self.running[1] - self.running[0])


class Axis:
    def __init__(self, start: datetime, every: Iterable[Times]) -> None:
        ends = [part[1] for times in every for part in (times.waiting, times.running) if part]
        self.start = start
        self.length = max(max(ends, default=start) - start, timedelta(milliseconds=1))

    def draw(self, times: Times, state: str) -> str:
        parts = [(times.waiting, " sw-waited", "wait"), (times.running, "", look(state)[1])]
        bars = format_html_join(
            "",
            '<span class="sw-span{}" data-tone="{}" style="left:{}%;width:{}%"></span>',
            ((style, tone, *self._extent(*part)) for part, style, tone in parts if part),
        )
        return format_html('<div class="sw-track" aria-hidden="true">{}</div>', bars)

    def _extent(self, begin: datetime, end: datetime) -> tuple[str, str]:
        left, right = (min(max((when - self.start) / self.length, 0), 1) * 100 for when in (begin, end))
        return f"{left:.2f}", f"{max(right - left, 0):.2f}"
