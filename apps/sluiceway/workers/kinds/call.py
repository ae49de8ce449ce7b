"""`call`: a registered Python task, sync or async."""

from collections.abc import Awaitable
from types import CoroutineType
from typing import Any

from asgiref.sync import async_to_sync

from sluiceway import registry
from sluiceway.workers import databases
from sluiceway.workers.context import Context
from sluiceway.workers.failures import Errored
from sluiceway.workers.logs.capture import Capture


def run(context: Context, arguments: dict[str, Any]) -> Any:
    name = context.job.static["task"]
    try:
        task = registry.get(name)
    except registry.UnknownTask:
        raise Errored(
            f'This worker has no task "{name}". Install its code on this host, and reload the workers. '
            "If its module is new in SLUICEWAY_MODULES, restart `up` or `workers` with that set."
        ) from None
    with Capture(context), databases.Guard():
        output = task(**arguments["with"])
        # Under `async_to_sync`, an async task's queries run in this thread, on the guarded connections.
        return async_to_sync(_finish)(output) if isinstance(output, CoroutineType) else output


async def _finish(coroutine: Awaitable[Any]) -> Any:
    return await coroutine
