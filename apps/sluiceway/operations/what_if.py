"""Tries other workers and max slots on paper, suggests a split of the budget, and applies it."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.utils import timezone

from sluiceway.dispatcher.forecasting.prospects import Clearing, Forecast, play
from sluiceway.dispatcher.forecasting.survey import Basis, survey
from sluiceway.dispatcher.settings import load_settings, rules_of
from sluiceway.operations import queue_types, report, saving
from sluiceway.operations.access import Actor
from sluiceway.policy.forecast.results import Result
from sluiceway.policy.forecast.splitting import Split, best_split
from sluiceway.queues import budget
from sluiceway.queues.models import Engine, QueueType

JOBS = 800  # Fewer than in a forecast, since one page simulates them several times.
SETTINGS = ("workers", "max_slots")

Changes = Mapping[int, Mapping[str, int]]  # By queue type: new values of any of the `SETTINGS`.


class QueueTrial(NamedTuple):
    present: QueueType
    on_paper: QueueType
    before: Clearing | None  # None without work.
    after: Clearing | None

    @property
    def changes(self) -> dict[str, int]:
        values = {name: getattr(self.on_paper, name) for name in SETTINGS}
        return {name: value for name, value in values.items() if value != getattr(self.present, name)}

    @property
    def breaks_lock(self) -> bool:
        """Somebody may rely on a limit of 1 without having marked the queue type exclusive."""
        present, on_paper = (
            rules_of(row, []).at(timezone.now().timestamp()) for row in (self.present, self.on_paper)
        )
        return present.limit == 1 < on_paper.limit


class WorkflowTrial(NamedTuple):
    """When the last of a workflow's live processes ends, of those whose end can be known."""

    name: str
    before: datetime | None
    after: datetime | None


@dataclass(frozen=True)
class Trial:
    queue_types: list[QueueTrial]
    workflows: list[WorkflowTrial]
    workers: int  # Of all clients, as the budget counts them.
    booked_vcores: int
    basis: Basis

    @property
    def vcores_needed(self) -> int:
        return budget.vcores_needed(self.workers)

    @property
    def shortfall(self) -> str | None:
        return budget.shortfall(self.workers, self.booked_vcores)

    @property
    def warning(self) -> str:
        names = report.listing(f'"{row.present}"' for row in self.queue_types if row.breaks_lock)
        return names and f"This lifts the limit of 1 on {names}. If that serves as a lock, it breaks it."

    @property
    def changes(self) -> Changes:
        return {row.present.pk: row.changes for row in self.queue_types if row.changes}


def try_out(actor: Actor, changes: Changes) -> Trial:
    """It may go beyond the budget. The trial then says how many vCores would have to be booked."""
    return _Paper(actor).trial(changes)


def suggest(actor: Actor) -> Trial:
    """The best split found of the workers that the budget leaves to the actor's queue types."""
    paper = _Paper(actor)
    settings = paper.found.backlog.settings
    own = [settings.queues[pk] for pk in paper.rows]
    elsewhere = sum(rules.workers for pk, rules in settings.queues.items() if pk not in paper.rows)
    available = budget.max_workers(paper.booked) - elsewhere

    def as_changes(split: Split) -> Changes:
        return {pk: {"workers": workers} for pk, workers in split.items()}

    split = best_split(own, available, paper.found.backlog.now, lambda split: paper.play(as_changes(split)))
    return paper.trial(as_changes(split))


def apply(actor: Actor, changes: Changes) -> list[QueueType]:
    """Make all of the changes or none, by Resize and by editing. Returns the queue types that changed."""
    actor.require("view_queuetype")
    with saving.locked():
        rows = [actor.get(QueueType, pk) for pk in changes]
        trials = [QueueTrial(row, _on_paper(row, changes[row.pk]), None, None) for row in rows]
        # Workers are freed before they are given, and an exclusive queue type is never open in between.
        for trial in sorted(trials, key=lambda trial: trial.on_paper.workers - trial.present.workers):
            grows = trial.on_paper.workers > trial.present.workers
            for name in sorted(trial.changes, reverse=not grows):
                if name == "workers":
                    queue_types.resize(actor, trial.present, trial.on_paper.workers)
                else:
                    queue_types.edit(actor, trial.present, max_slots=trial.on_paper.max_slots)
    return [trial.on_paper for trial in trials if trial.changes]


def _on_paper(row: QueueType, values: Mapping[str, int]) -> QueueType:
    changed = saving.assign(copy(row), {name: values[name] for name in SETTINGS if name in values})
    try:
        changed.clean_fields([field.name for field in row._meta.fields if field.name not in SETTINGS])
    except ValidationError as error:
        raise ValidationError(
            {
                name: [f'Queue type "{row}": {text}' for text in texts]
                for name, texts in error.message_dict.items()
            }
        ) from None
    changed.check_exclusive(changed.max_slots)
    return changed


class _Paper:
    """One reading of the backlog, played under any settings. Every configured worker counts as alive."""

    def __init__(self, actor: Actor) -> None:
        actor.require("view_queuetype")
        self.actor, self.booked = actor, Engine.get().booked_vcores
        self.found = survey(load_settings(), timezone.now().timestamp(), JOBS)
        known = self.found.backlog.settings.queues
        self.rows = {row.pk: row for row in actor.visible(QueueType) if row.pk in known}
        self._results: dict[tuple[tuple[int, int], ...], Result] = {}

    def play(self, changes: Changes) -> Result:
        backlog, queues = self.found.backlog, dict(self.found.backlog.settings.queues)
        for pk, values in changes.items():
            queues[pk] = replace(queues[pk], **values)  # type: ignore[arg-type]
        name = tuple((rules.workers, rules.max_slots) for rules in queues.values())
        if name not in self._results:
            self._results[name] = play(
                replace(backlog, settings=replace(backlog.settings, queues=queues)), JOBS
            )
        return self._results[name]

    def trial(self, changes: Changes) -> Trial:
        if strangers := changes.keys() - self.rows.keys():
            raise QueueType.DoesNotExist(f"There is no queue type {min(strangers)}.")
        on_paper = {pk: _on_paper(row, changes.get(pk, {})) for pk, row in self.rows.items()}
        checked = {pk: {name: getattr(on_paper[pk], name) for name in SETTINGS} for pk in changes}
        before, after = Forecast(self.found, self.play({})), Forecast(self.found, self.play(checked))
        configured = self.found.backlog.settings.queues
        return Trial(
            [
                QueueTrial(row, on_paper[pk], before.queues.get(pk), after.queues.get(pk))
                for pk, row in self.rows.items()
            ],
            self._workflows(before, after) if self.actor.may("view_process") else [],
            sum(on_paper.get(pk, rules).workers for pk, rules in configured.items()),
            self.booked,
            Basis.PART if Basis.PART in (before.basis, after.basis) else after.basis,
        )

    def _workflows(self, *forecasts: Forecast) -> list[WorkflowTrial]:
        backlog, processes = self.found.backlog, dict[str, list[int]]()
        for course in backlog.courses:
            workflow = backlog.settings.workflows[course.lane.workflow_id]
            if workflow.client_id == self.actor.client_id:
                processes.setdefault(workflow.name, []).append(course.id)

        def last(forecast: Forecast, ids: list[int]) -> datetime | None:
            return max(filter(None, (forecast.process(pk).finishes_at for pk in ids)), default=None)

        return [
            WorkflowTrial(name, *(last(forecast, ids) for forecast in forecasts))
            for name, ids in sorted(processes.items())
        ]
