from typing import Any

from sluiceway.dispatcher.forecasting.prospects import Clearing
from sluiceway.dispatcher.forecasting.survey import Basis
from sluiceway.management.arguments import JSON, flag, option
from sluiceway.management.base import Exit, VerbCommand, fail, verb
from sluiceway.operations import forecast, queue_types, report, what_if
from sluiceway.queues.models import QueueType

APPLY = flag("--apply", "Make the changes too.")
TOO_LONG = "The backlog is too long to simulate whole. These times are the earliest possible."


class Command(VerbCommand):
    help = "The forecast: when backlogs clear, and what other workers or slots would change."

    @verb(JSON)
    def queues(self) -> None:
        """Show when each queue type's backlog clears."""
        found = forecast.of_queue_types(self.actor)
        listed = [
            {"queue_type": row.name, "actions": clearing.actions, "clears_at": clearing.clears_at}
            | {"basis": clearing.basis, "note": _note(clearing)}
            for row in self.actor.visible(QueueType)
            if (clearing := found.get(row.pk))
        ]
        self.out.table(listed, "queue_type actions clears_at note", empty="No work is waiting.")
        if any(clearing.basis is Basis.PART for clearing in found.values()):
            self.out.say(TOO_LONG)

    @verb(
        option("--workers", action="append", metavar="NAME=N", help="Other workers. May be repeated."),
        option("--max-slots", action="append", metavar="NAME=N", help="Other max slots. May be repeated."),
        APPLY,
        JSON,
    )
    def what_if(self, apply: bool, **settings: list[str] | None) -> None:
        """Try other workers or max slots on paper."""
        changes: dict[int, dict[str, int]] = {}
        for setting, pairs in settings.items():
            for pair in pairs or []:
                name, _, number = pair.rpartition("=")
                if not (name and number.removeprefix("-").isdecimal() and len(number) < 19):
                    fail(f'--{setting.replace("_", "-")} "{pair}" is not NAME=N, as in images=4.', Exit.USAGE)
                changes.setdefault(queue_types.named(self.actor, name).pk, {})[setting] = int(number)
        _conclude(self, what_if.try_out(self.actor, changes), apply)

    @verb(APPLY, JSON)
    def suggest(self, apply: bool) -> None:
        """Find the split of the budget that clears the present backlog soonest."""
        trial = what_if.suggest(self.actor)
        if not trial.changes:
            self.out.say("No other split of the budget was found that clears the backlog sooner.")
        _conclude(self, trial, apply)


def _conclude(command: Command, trial: what_if.Trial, apply: bool) -> None:
    out, rows = command.out, [_row(row) for row in trial.queue_types]
    if not out.as_json:
        out.table(rows, "queue_type workers_now workers max_slots clears_now would_clear note")
    out.say(trial.shortfall or f"It needs {trial.vcores_needed} of the {trial.booked_vcores} booked vCores.")
    if trial.basis is Basis.PART:
        out.say(TOO_LONG)
    if apply:
        if trial.warning:
            command.confirm(trial.warning)
        out.say(f"Changed {report.count(len(what_if.apply(command.actor, trial.changes)), 'queue type')}.")
    elif trial.warning:
        out.say(trial.warning)
    if out.as_json:
        names = ("vcores_needed", "booked_vcores", "shortfall", "basis")
        out.json({"queue_types": rows} | {name: getattr(trial, name) for name in names})


def _row(row: what_if.QueueTrial) -> dict[str, Any]:
    return {
        "queue_type": row.present.name,
        "workers_now": row.present.workers,
        "workers": row.on_paper.workers,
        "max_slots": row.on_paper.max_slots,
        "breaks_lock": row.breaks_lock,
        "clears_now": row.before and row.before.clears_at,
        "would_clear": row.after and row.after.clears_at,
        "note": row.after and _note(row.after),
    }


def _note(clearing: Clearing) -> str:
    if clearing.unknown:
        return clearing.unknown.message
    return "Some actions have no history, and count as a minute each." if clearing.guess else ""
