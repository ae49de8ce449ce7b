from sluiceway.workflows.models.armed import ArmedTrigger, SeenEvent, SeenFile
from sluiceway.workflows.models.secret import Secret
from sluiceway.workflows.models.transition import Transition
from sluiceway.workflows.models.trigger import Trigger
from sluiceway.workflows.models.workflow import Workflow, WorkflowVersion

__all__ = [
    "ArmedTrigger",
    "Secret",
    "SeenEvent",
    "SeenFile",
    "Transition",
    "Trigger",
    "Workflow",
    "WorkflowVersion",
]
