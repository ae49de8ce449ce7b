"""A simulation's results, in dates and in words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import NamedTuple

from django.utils import timezone

from sluiceway.dispatcher import health
from sluiceway.dispatcher.forecasting.survey import Basis, Kin, Survey, survey
from sluiceway.dispatcher.health import Outage
from sluiceway.dispatcher.settings import load_settings
from sluiceway.policy.forecast.backlog import Backlog
from sluiceway.policy.forecast.results import Doubt, Outlook, Result
from sluiceway.policy.forecast.simulation import simulate
from sluiceway.policy.reasons import Reason
from sluiceway.states import Sleep

JOBS = 2000
EVENTS_PER_JOB = 5
WHY_UNKNOWN: dict[str, str] = {
    Reason.PROCESS_STOPPED: "The process is stopped.",
    Reason.WORKFLOW_STOPPED: "A workflow that it needs is stopped.",
    Reason.CLIENT_STOPPED: "The client is stopped.",
    Reason.QUEUE_STOPPED: "It depends on a stopped queue.",
    Reason.WORKFLOWS_DISABLED: "Workflows are disabled.",
    Reason.NO_SLOTS: "It depends on a queue type with 0 slots.",
    Reason.WOULD_OVERRUN: "An action fits none of the coming time windows.",
    Reason.FITS_NO_WINDOW: "An action fits none of its queue type's time windows.",
    Sleep.SIGNAL: "It depends on a signal.",
    Sleep.APPROVAL: "It depends on an approval.",
    Sleep.CHILD: "It depends on a child whose end is unknown.",
    Doubt.NO_HISTORY: "A transition has not run before, and has no estimate.",
    Doubt.NO_WORKER: "It depends on a queue type with no live worker.",
    Doubt.TOO_LONG: "The backlog is too long to simulate whole.",
    Doubt.NOT_YET: "It is newer than the latest forecast.",
    Outage.NO_DISPATCHER: "No dispatcher is running.",
    Outage.NO_REDIS: "Redis does not answer.",
}


class Unknown(NamedTuple):
    code: str

    @property
    def message(self) -> str:
        return WHY_UNKNOWN.get(self.code, "It waits for work whose own end is unknown.")


@dataclass(frozen=True)
class Prospect:
    """Of a process. It has either a finish or the reason why not."""

    starts_at: datetime | None
    finishes_at: datetime | None
    unknown: Unknown | None
    basis: Basis


@dataclass(frozen=True)
class Clearing:
    """Of a queue type. It has either a time or the reason why not."""

    clears_at: datetime | None
    unknown: Unknown | None
    basis: Basis
    actions: int  # Running, waiting and yet to be reached.
    guess: bool  # Some have no history, and count as a minute each.


class Forecast:
    def __init__(self, found: Survey, result: Result, outage: Outage | None = None) -> None:
        self.revision, self.size = found.backlog.settings.revision, found.size
        self.basis = found.basis if result.whole else Basis.PART
        self._found, self._result, self._outage = found, result, outage
        self.queues = {
            pk: Clearing(
                clears_at=None if outage else _date(load.clears_at),
                unknown=Unknown(cause) if (cause := outage or load.unknown) else None,
                basis=self.basis,
                actions=round(load.actions),
                guess=load.guess,
            )
            for pk, load in result.queues.items()
        }

    def process(self, pk: int, started_at: datetime | None = None, kin: Kin | None = None) -> Prospect:
        """For a live process, given its real start if any. If it was not read, `kin` finds one like it."""
        outlook = self._result.processes.get(self._found.stand_in(pk, kin))
        if self._outage or outlook is None:
            unseen = (
                Doubt.NOT_YET if pk > self._found.newest and self.basis is not Basis.PART else Doubt.TOO_LONG
            )
            outlook = Outlook(None, None, self._outage or unseen)
        unknown = Unknown(outlook.unknown) if outlook.unknown else None
        starts_at = started_at or _date(outlook.starts_at or outlook.finishes_at)
        return Prospect(starts_at, _date(outlook.finishes_at), unknown, self.basis)

    def finishes(self) -> Iterator[tuple[int, datetime]]:
        """The id and the expected finish of every live process that was read and has one."""
        for pk in self._found.stand_ins.keys() | self._result.processes.keys():
            if pk <= self._found.newest and (finish := self.process(pk).finishes_at):
                yield pk, finish


def foresee() -> Forecast:
    """A fresh forecast for all clients, with the workers that are alive."""
    found = survey(load_settings(), timezone.now().timestamp(), JOBS)
    if not found.backlog.courses:
        return Forecast(found, simulate(found.backlog))
    outage, workers = health.read()
    settings = found.backlog.settings
    queues = {
        pk: replace(rules, workers=workers[pk]) if 0 < workers[pk] < rules.workers else rules
        for pk, rules in settings.queues.items()
    }
    unstaffed = frozenset(pk for pk, rules in queues.items() if rules.workers and not workers[pk])
    backlog = replace(found.backlog, settings=replace(settings, queues=queues), unstaffed=unstaffed)
    return Forecast(found, play(backlog, JOBS), outage)


def play(backlog: Backlog, jobs: int) -> Result:
    return simulate(backlog, jobs * EVENTS_PER_JOB)


def _date(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)
