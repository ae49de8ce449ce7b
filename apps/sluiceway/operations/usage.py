"""What still needs a queue type."""

from django.db.models import Q

from sluiceway.operations import report
from sluiceway.processes.models import Action, Process
from sluiceway.queues.models import QueueType
from sluiceway.states import LIVE_ACTION, LIVE_PROCESS, RETRYABLE_ACTION, RETRYABLE_PROCESS
from sluiceway.workflows.models import Workflow


def uses_of(queue_type: QueueType) -> list[str]:
    """A clause, with its way out, for the drafts, the current versions and the unfinished processes."""
    uses = []
    if drafts := _drafts(queue_type):
        uses.append(f"a draft uses it: {report.listing(drafts)}. Choose another queue type there")
    current = Workflow.objects.filter(current_version__queue_types=queue_type)
    if versions := [f'"{name}" v{n}' for name, n in current.values_list("name", "current_version__number")]:
        uses.append(f"a current version uses it: {report.listing(versions)}. Deploy one that does not")
    if processes := _unfinished_processes(queue_type):
        uses.append(f"an unfinished process uses it: {report.listing(processes)}. Let it end, or cancel it")
    return uses


def _drafts(queue_type: QueueType) -> list[str]:
    transitions = queue_type.transitions.order_by("workflow__name", "name")
    return [f'"{name}"' for name in queue_type.workflows.values_list("name", flat=True)] + [
        f'"{workflow}" (transition "{name}")'
        for workflow, name in transitions.values_list("workflow__name", "name")
    ]


def _unfinished_processes(queue_type: QueueType) -> list[int]:
    # A failed or interrupted process counts, since a retry would need the queue type again.
    unfinished = Process.objects.filter(
        client=queue_type.client_id, state__in=LIVE_PROCESS + RETRYABLE_PROCESS
    )
    actions = Action.objects.filter(
        state__in=LIVE_ACTION + RETRYABLE_ACTION, queue_type=queue_type, superseded=0
    )
    direct = unfinished.filter(
        Q(version__in=queue_type.versions.values("pk"))
        | Q(queue_type=queue_type)
        | Q(inherited_queue_type=queue_type)
        | Q(pk__in=actions.values("process"))
    )
    overrides = unfinished.filter(queues__isnull=False).values_list("pk", "queues").iterator()
    by_override = {pk for pk, queues in overrides if queue_type.pk in queues.values()}
    return sorted(by_override.union(direct.values_list("pk", flat=True)))
