"""The waits that a stop causes."""

from sluiceway.operations.why.scene import Scene, Standing
from sluiceway.operations.why.wait import Release, Verb, Wait
from sluiceway.policy.holds import hold
from sluiceway.policy.reasons import Reason
from sluiceway.policy.settings import QueueRules


def explain(scene: Scene, process: Standing, queue_id: int = 0) -> Wait | None:
    """The stop, if any, that holds this process's actions on this queue type."""
    settings = scene.settings
    workflow = settings.workflows[process.lane.workflow_id]
    match reason := hold(settings, process.lane, process.state, process.stopped, queue_id):
        case None:
            return None
        case Reason.QUEUE_STOPPED:
            return queue_stopped(settings.queues[process.lane.queue_type_id])
        case Reason.PROCESS_STOPPED:
            cause, release = f"Process {process.id} is stopped.", Release(Verb.RESUME_PROCESS, process.id)
        case Reason.PROCESS_INTERRUPTED:
            cause = f"Process {process.id} was interrupted, and needs somebody to retry, skip or cancel."
            release = Release(Verb.RETRY, process.id)
        case Reason.WORKFLOW_STOPPED:
            cause = f'Workflow "{workflow.name}" is stopped.'
            release = Release(Verb.RESUME_WORKFLOW, workflow.id, workflow.name)
        case _:
            cause, release = "The client is stopped.", Release(Verb.RESUME_CLIENT, workflow.client_id)
    return Wait(reason, cause, release, by_hand=True)


def queue_stopped(rules: QueueRules) -> Wait:
    release = Release(Verb.START_QUEUE, rules.id, rules.name)
    return Wait(Reason.QUEUE_STOPPED, f'Queue type "{rules.name}" is stopped.', release, by_hand=True)
