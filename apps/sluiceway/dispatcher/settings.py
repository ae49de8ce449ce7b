"""Reads the settings from their models into the form that the policy takes."""

from math import inf

from sluiceway.policy.settings import QueueRules, Settings, WorkflowRules
from sluiceway.policy.windows import Window
from sluiceway.queues.models import Client, Engine, QueueType, TimeWindow
from sluiceway.queues.validators import parse_rate, parse_zone
from sluiceway.states import ExecutionPriority
from sluiceway.workflows.models import Workflow


def load_settings() -> Settings:
    # The revision is read first: a change that commits meanwhile is then read again, not missed.
    engine = Engine.get()
    windows: dict[int, list[TimeWindow]] = {}
    for window in TimeWindow.objects.select_related("calendar"):
        windows.setdefault(window.queue_type_id, []).append(window)
    queue_types = list(QueueType.objects.all())
    workflows = Workflow.objects.values_list(
        "id", "name", "client", "stopped", "current_version__max_processes"
    )
    return Settings(
        queues={queue.pk: rules_of(queue, windows.get(queue.pk, [])) for queue in queue_types},
        workflows={row[0]: WorkflowRules(*row) for row in workflows},
        default_queues={queue.client_id: queue.pk for queue in queue_types if queue.is_default},
        stopped_clients=frozenset(Client.objects.filter(stopped=True).values_list("pk", flat=True)),
        process_limit=engine.process_limit,
        workflows_disabled=engine.workflows_disabled,
        promote_after=engine.promote_after.total_seconds() if engine.promote_after else None,
        revision=engine.revision,
    )


def rules_of(queue: QueueType, windows: list[TimeWindow]) -> QueueRules:
    return QueueRules(
        id=queue.pk,
        name=queue.name,
        client_id=queue.client_id,
        workers=queue.workers,
        execution_priority=ExecutionPriority(queue.execution_priority),
        max_slots=queue.max_slots,
        priority=queue.priority,
        consider_ert=queue.consider_ert,
        exclusive=queue.exclusive,
        rate=parse_rate(queue.rate_limit) if queue.rate_limit else None,
        max_per_key=queue.max_per_key,
        stopped=queue.stopped,
        zone=parse_zone(queue.timezone),
        windows=tuple(
            Window(w.opens, w.closes, w.max_slots, w.priority, w.weekdays, w.calendar) for w in windows
        ),
        modified_max_slots=queue.modified_max_slots,
        modified_priority=queue.modified_priority,
        modified_until=queue.modified_until.timestamp() if queue.modified_until else inf,
    )
