"""Calls to workflows that are published as web services."""

from typing import Any

from sluiceway.operations import checks, starting, waiting
from sluiceway.operations.access import Actor
from sluiceway.processes.models import Process
from sluiceway.workflows.models import Workflow

TIMEOUT = 20


def call(
    actor: Actor, workflow: str, input: Any = None, key: str | None = None, timeout: float = TIMEOUT
) -> Process:
    """Start a process that skips the process limit, and return it once it has ended or the time is up."""
    actor.require("add_process")
    name = checks.text(workflow, "workflow", 100)
    if not actor.visible(Workflow).filter(name=name, current_version__web_service=True).exists():
        raise Workflow.DoesNotExist(
            f'There is no web service "{name}". Deploy a workflow of this name with web_service: true.'
        )
    process = starting.start(actor, name, input, key=key, service=True)
    waiting.until_ended([process.pk], timeout)
    process.refresh_from_db(fields=["state"])
    return process
