"""A durable workflow engine that operators run from the Django admin.

This module may be imported before Django is set up, so each function imports what it needs when called.
All of them act as the system, which has every permission. `client` is a client's number or name; without
it they work in client 1 or, inside a task, in that task's own client.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any, overload

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from sluiceway.embedding import add_apps
    from sluiceway.errors import Conflict, Fail
    from sluiceway.operations.access import Actor, ClientChoice, Targets
    from sluiceway.processes.models import Order, Process
    from sluiceway.registry import task
    from sluiceway.states import Priority
    from sluiceway.workers.context import Context

__all__ = [
    "Conflict",
    "Fail",
    "add_apps",
    "cancel",
    "current",
    "event",
    "outputs",
    "prioritise",
    "resume",
    "retry",
    "setup",
    "signal",
    "start",
    "start_many",
    "start_queue",
    "stop",
    "stop_queue",
    "task",
    "wait",
]

_DEFINED_IN = {"Conflict": "errors", "Fail": "errors", "add_apps": "embedding", "task": "registry"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _DEFINED_IN:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f"{__name__}.{_DEFINED_IN[name]}"), name)
        return value


def setup() -> None:
    """In a plain script: set Django up, for the site that the `sluiceway` command would use."""
    import django

    from sluiceway.cli import choose_settings

    choose_settings()
    django.setup()


def current() -> Context:
    """Inside a task: its attempt, idempotency key and secrets, and a way to report progress."""
    from sluiceway.workers.context import current

    return current()


def start(
    workflow: str,
    input: Any = None,
    *,
    priority: Priority | str | None = None,
    key: str | int | None = None,
    queues: Mapping[str, str] | None = None,
    client: ClientChoice = None,
) -> Process:
    """Start a process, as part of the caller's transaction. A known `key` gives that process again."""
    from sluiceway.operations.starting import Request, submit

    return submit(_actor(client), Request(workflow, input, priority, key, queues)).process


def start_many(
    workflow: str,
    inputs: Iterable[Any],
    *,
    priority: Priority | str | None = None,
    keys: Iterable[str | int | None] | None = None,
    queues: Mapping[str, str] | None = None,
    client: ClientChoice = None,
) -> list[Process]:
    """Start a process for each input, all or none. `keys` has one key for each."""
    from sluiceway.operations import starting

    return starting.start_many(_actor(client), workflow, inputs, keys, priority=priority, queues=queues)


def signal(
    process: Process | int | tuple[str, str],
    name: str,
    data: Any = None,
    *,
    id: str | None = None,
    client: ClientChoice = None,
) -> bool:
    """Signal a process, or the one that `(workflow, key)` names. False if it has seen this `id` before."""
    from sluiceway.operations import signals

    if isinstance(process, tuple):
        return signals.send(_actor(client), name, data, workflow=process[0], key=process[1], id=id)[1]
    return signals.send(_actor(client, process), name, data, process=process, id=id)[1]


def event(name: str, data: Any = None, *, id: str | None = None, client: ClientChoice = None) -> list[int]:
    """Start the workflows that listen for this event, as part of the caller's transaction.

    Returns the new processes' ids: none if an event of this name had this `id` before.
    """
    from sluiceway.operations import events

    return events.publish(_actor(client), name, data, id).process_ids


@overload
def wait(processes: Process | int, timeout: float | None = None) -> Process: ...
@overload
def wait(processes: Iterable[Process | int], timeout: float | None = None) -> list[Process]: ...
def wait(processes: Targets[Process], timeout: float | None = None) -> Process | list[Process]:
    """Return the processes afresh once none is queued, ready or running, or raise `TimeoutError`."""
    from sluiceway.operations import waiting
    from sluiceway.operations.access import id_of
    from sluiceway.processes.models import Process

    if isinstance(processes, Process | int):
        return waiting.wait([id_of(processes)], timeout)[0]
    return waiting.wait(list(map(id_of, processes)), timeout)


def outputs(process: Process | int, *, client: ClientChoice = None) -> dict[str, Any]:
    """What the process's transitions have given so far, by name."""
    from sluiceway.operations import processes

    return processes.outputs(_actor(client, process), process)


def cancel(processes: Targets[Process], *, client: ClientChoice = None) -> Order:
    """End processes for good, with their running actions and the children that they wait for."""
    from sluiceway.operations.processes import cancel

    return cancel(_actor(client, processes), processes)


def stop(processes: Targets[Process], *, client: ClientChoice = None) -> Order:
    """Let the processes' running actions finish, and start nothing further until `resume`."""
    from sluiceway.operations.processes import stop

    return stop(_actor(client, processes), processes)


def resume(processes: Targets[Process], *, client: ClientChoice = None) -> Order:
    """Let stopped processes go on."""
    from sluiceway.operations.processes import resume

    return resume(_actor(client, processes), processes)


def retry(
    processes: Targets[Process], *, current_version: bool = False, client: ClientChoice = None
) -> Order:
    """Rerun what failed or was interrupted, and what follows from it."""
    from sluiceway.operations.processes import retry

    return retry(_actor(client, processes), processes, current_version)


def prioritise(
    processes: Targets[Process], priority: Priority | str, *, client: ClientChoice = None
) -> Order:
    """Change the processes' priority."""
    from sluiceway.operations.processes import prioritise

    return prioritise(_actor(client, processes), processes, priority)


def stop_queue(name: str, *, client: ClientChoice = None) -> Order:
    """Start nothing more on this queue type. Running actions finish."""
    from sluiceway.operations import queue_types, queues

    actor = _actor(client)
    return queues.stop(actor, queue_types.named(actor, name))


def start_queue(name: str, *, client: ClientChoice = None) -> Order:
    """Let a stopped queue type go on, in its old order."""
    from sluiceway.operations import queue_types, queues

    actor = _actor(client)
    return queues.start(actor, queue_types.named(actor, name))


def _actor(client: ClientChoice, subject: object = None) -> Actor:
    """A process that is handed over brings its own client."""
    from sluiceway.operations.access import Actor
    from sluiceway.workers.context import Context

    if client is not None:
        return Actor.system(client, "python")
    first = subject[0] if isinstance(subject, list) and subject else subject
    if owner := getattr(first, "client_id", None) or getattr(Context.running, "client_id", None):
        return Actor(owner, "python")
    return Actor.system(None, "python")
