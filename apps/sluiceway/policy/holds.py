"""Which stop, if any, keeps a process from starting anything."""

from sluiceway.lanes import Lane
from sluiceway.policy.reasons import Reason
from sluiceway.policy.settings import Settings
from sluiceway.states import ProcessState


def lane_stop(settings: Settings, lane: Lane, but_queue: int = 0) -> Reason | None:
    workflow = settings.workflows[lane.workflow_id]
    if workflow.client_id in settings.stopped_clients:
        return Reason.CLIENT_STOPPED
    if workflow.stopped:
        return Reason.WORKFLOW_STOPPED
    own = settings.queues.get(lane.queue_type_id)
    if own and own.stopped and own.id != but_queue:
        return Reason.QUEUE_STOPPED
    return None


def hold(settings: Settings, lane: Lane, state: str, stopped: bool, queue_id: int = 0) -> Reason | None:
    """Why a process's action on this queue type is held. Its own queue type's stop only makes it wait."""
    if state == ProcessState.INTERRUPTED:
        return Reason.PROCESS_INTERRUPTED
    if stopped:
        return Reason.PROCESS_STOPPED
    return lane_stop(settings, lane, but_queue=queue_id)
