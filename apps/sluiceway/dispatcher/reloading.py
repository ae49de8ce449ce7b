"""Brings the dispatcher's memory in line with changed settings, and with the time of day."""

from dataclasses import replace
from datetime import UTC, datetime

from django.db.models import Q

from sluiceway.dispatcher import flights, holding
from sluiceway.dispatcher.line import Line
from sluiceway.dispatcher.memory import Memory
from sluiceway.dispatcher.settings import load_settings
from sluiceway.policy.settings import QueueRules
from sluiceway.policy.windows import Window
from sluiceway.processes.models import Event
from sluiceway.queues.models import QueueType
from sluiceway.states import ActionState


def reload(memory: Memory) -> None:
    memory.flush()
    memory.settings = settings = load_settings()
    memory.versions.clear()
    for pk in memory.lines.keys() - settings.queues.keys():
        # Deleted in the moment in which an action came to it. That action fails, and says why.
        flights.withdraw(memory, list(memory.lines[pk].offered.values()))
        memory.flush()
        del memory.lines[pk]
        holding.enter_again(memory, Q(queue_type=pk, state=ActionState.WAITING))
    for pk, rules in settings.queues.items():
        line = memory.lines.get(pk)
        if line is None:
            memory.lines[pk] = Line(rules, memory.now)
        else:
            # Redis learns of a lower limit only after the commit, so nothing may stay on offer until then.
            if line.offered and rules.at(memory.now).limit < line.limits.limit:
                flights.withdraw(memory, [act for act in line.offered.values() if not act.urgent])
            line.disturbed |= line.rules.max_per_key != rules.max_per_key
            line.rules = rules
    memory.dirty_lines.update(memory.lines)
    memory.admit, memory.next_schedule, memory.next_ageing = True, 0, 0
    rank_lines(memory)
    bound_overrides(memory)


def bound_overrides(memory: Memory) -> None:
    """End each Modify at the next window boundary, which an edit of the windows may have brought forward."""
    for pk, line in memory.lines.items():
        limits = line.rules.at(memory.now)
        if limits.modified and limits.until < line.rules.modified_until:
            line.rules = memory.settings.queues[pk] = replace(line.rules, modified_until=limits.until)
            QueueType.objects.filter(pk=pk).update(modified_until=datetime.fromtimestamp(limits.until, UTC))


def rank_lines(memory: Memory) -> None:
    for pk, ranked_by in QueueType.objects.values_list("pk", "ranked_by"):
        line = memory.lines.get(pk)
        if line and ranked_by != line.rules.execution_priority:
            flights.withdraw(memory, [act for act in line.offered.values() if not act.urgent])
            memory.flush()
            line.rank_anew()
            line.disturbed = True
            QueueType.objects.filter(pk=pk).update(ranked_by=line.rules.execution_priority)


def follow_the_clock(memory: Memory) -> None:
    """Look again at each line whose time has come, and report a change of window."""
    for line in memory.lines.values():
        if line.due > memory.now:
            continue
        memory.dirty_lines.add(line.rules.id)
        if line.limits.until > memory.now:
            continue
        if line.rules.modified_until <= memory.now:
            QueueType.objects.filter(pk=line.rules.id).update(
                modified_max_slots=None, modified_priority=None, modified_until=None
            )
        _report_window(memory, line.rules)


def report_missed_windows(memory: Memory) -> None:
    """Those that opened or closed while no dispatcher led."""
    for rules in memory.settings.queues.values():
        if rules.windows:
            reports = Event.objects.filter(queue_type=rules.id, what="window")
            last = reports.values_list("message", flat=True).last() or _applies(None)
            if not last.startswith(_applies(rules.at(memory.now).window)):
                _report_window(memory, rules)


def _applies(window: Window | None) -> str:
    return f"Time window {window} applies" if window else "No time window applies"


def _report_window(memory: Memory, rules: QueueRules) -> None:
    limits = rules.at(memory.now)
    Event.objects.create(
        client_id=rules.client_id,
        queue_type_id=rules.id,
        at=memory.moment,
        what="window",
        message=f"{_applies(limits.window)}: max. slots {limits.max_slots}, priority {limits.priority}.",
    )
