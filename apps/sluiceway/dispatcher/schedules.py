"""Fires the cron triggers that are due. It runs inside the tick's transaction.

A schedule moves on in the same transaction that starts its process, so each firing happens once, whichever
dispatcher leads. A stopped schedule does not move on, and so finds its missed firings when it resumes.
"""

import logging
from datetime import UTC, datetime, timedelta

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import QuerySet

from sluiceway.dispatcher import inputs
from sluiceway.processes import firing, starting
from sluiceway.processes.models import Process
from sluiceway.states import LIVE_PROCESS
from sluiceway.workflows.models import ArmedTrigger
from sluiceway.workflows.plan import plan_of
from sluiceway.workflows.schedule import MAX_COUNTED, Backlog
from sluiceway.workflows.words import Overlap, TriggerKind

logger = logging.getLogger(__name__)

# More than this many are left for the next tick, which `next_due` asks for at once.
PER_TICK = 20
# A firing is late, and not yet missed, for as long as a change of dispatcher may take. After an outage,
# in which others were missed, only one that has only just come due escapes the rule for missed firings.
GRACE = timedelta(seconds=60)
GRACE_AFTER_OUTAGE = timedelta(seconds=1)
RETRY_BROKEN_AFTER = timedelta(minutes=1)


def next_due() -> float | None:
    due_at = _unstopped().values_list("due_at", flat=True).first()
    return due_at.timestamp() if due_at else None


def fire_due(now: float) -> bool:
    """Whether any process was started."""
    moment = datetime.fromtimestamp(now, UTC)
    started = False
    for trigger in _unstopped().filter(due_at__lte=moment).prefetch_related("calendar")[:PER_TICK]:
        try:
            with transaction.atomic():
                started |= _fire(trigger, moment)
        except (InterfaceError, OperationalError):
            raise
        except Exception as error:
            logger.exception("The schedule of workflow %s cannot fire.", trigger.workflow)
            _move_on(trigger, moment + RETRY_BROKEN_AFTER)
            firing.note_outcome(trigger, " ".join(getattr(error, "messages", [str(error)])))
    return started


def _unstopped() -> QuerySet[ArmedTrigger]:
    return (
        firing.armed(TriggerKind.CRON)
        .filter(due_at__isnull=False, workflow__stopped=False, workflow__client__stopped=False)
        .exclude(workflow__current_version__queue_type__stopped=True)
        .order_by("due_at", "pk")
    )


def _move_on(trigger: ArmedTrigger, due_at: datetime | None) -> bool:
    """False if a deploy has changed the schedule since it was read."""
    return bool(ArmedTrigger.objects.filter(pk=trigger.pk, due_at=trigger.due_at).update(due_at=due_at))


def _fire(trigger: ArmedTrigger, now: datetime) -> bool:
    schedule, definition = trigger.schedule(), trigger.definition
    if trigger.due_at is None or not _move_on(trigger, schedule.next_after(now)):
        return False
    missed = definition.get("missed", "latest")
    allowed = {"latest": 1, "none": 0}.get(missed, missed)
    backlog = schedule.backlog(trigger.due_at, now, keep=max(allowed, 1))
    if not backlog.total:
        return False

    punctual = now - backlog.latest[-1] <= (GRACE if backlog.total == 1 else GRACE_AFTER_OUTAGE)
    times = backlog.latest if allowed or punctual else []
    if definition.get("overlap") == Overlap.SKIP:
        times = times[-1:]
    if backlog.total > len(times):
        firing.report(trigger, "missed", _dropped(backlog, len(times)), at=now)
    if times and definition.get("overlap") == Overlap.SKIP and (earlier := _unfinished(trigger)):
        when = times[0].astimezone(schedule.zone).isoformat(" ")
        firing.report(trigger, "overlapped", f"skipped {when}, because {earlier} has not ended.", at=now)
        return False

    if times and trigger.workflow.current_version_id:
        inputs.check(plan_of(trigger.workflow.current_version_id), definition.get("input", {}))
    starts = [firing.prepare(trigger, definition.get("input", {}), moment) for moment in times]
    firing.note_outcome(trigger)
    return bool(starts and starting.insert([start for start in starts if start], now))


def _unfinished(trigger: ArmedTrigger) -> Process | None:
    own = Process.objects.filter(workflow=trigger.workflow, lane__endswith=f":{firing.sequence_of(trigger)}")
    return next(iter(own.filter(state__in=LIVE_PROCESS).only("pk")[:1]), None)


def _dropped(backlog: Backlog, run: int) -> str:
    count = backlog.total - run
    many = f"{'at least ' if backlog.total > MAX_COUNTED else ''}{count:,} missed firing{'s' * (count != 1)}"
    return (
        f"dropped {many}, and ran {'the latest' if run == 1 else f'the latest {run:,}' if run else 'none'}."
    )
