"""What a destructive verb says it will do, before it asks."""

from sluiceway.operations.engine import CleanupPreview
from sluiceway.operations.queues import KillPreview
from sluiceway.operations.report import count, listing
from sluiceway.operations.retries import RetryPreview


def kill(preview: KillPreview) -> str:
    afterwards = "stay down until workflows are enabled" if preview.stay_down else "come back by themselves"
    return (
        f"This kills {count(preview.workers, 'worker')} and interrupts "
        f"{count(preview.running_actions, 'running action')}. The workers {afterwards}."
    )


def cleanup(preview: CleanupPreview) -> str:
    workflows = listing(f"{name} ({number:,})" for name, number in preview.by_workflow.items())
    return f"This removes {preview.queued:,} queued and {preview.ready:,} ready processes: {workflows}."


def retry(preview: RetryPreview) -> str:
    parts = {
        "Runs again": preview.reruns,
        "Follows from that": preview.follows,
        "Handlers that have already run": preview.handlers,
    }
    lines = [
        f"  {title}: {listing(f'{name} ({number:,})' for name, number in counted.items())}"
        for title, counted in parts.items()
        if counted
    ]
    return "\n".join([f"This retries {count(preview.processes, 'process')}.", *lines])
