"""Starting processes. A plain start is one SELECT and one INSERT, in the caller's own transaction."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction

from sluiceway import sql
from sluiceway.broker import bell
from sluiceway.errors import Conflict, did_you_mean
from sluiceway.operations import checks, overrides
from sluiceway.operations.access import Actor
from sluiceway.operations.handles import handle
from sluiceway.operations.keys import LONGEST_KEY, insert_once
from sluiceway.processes import starting
from sluiceway.processes.models import Process
from sluiceway.processes.starting import Start
from sluiceway.states import Entry, Priority, ProcessState
from sluiceway.workflows.models import Workflow, WorkflowVersion
from sluiceway.workflows.plan import plan_of


@dataclass(slots=True)
class Request:
    workflow: str
    input: Any = None  # None stands for {}.
    priority: Priority | str | None = None
    key: str | int | None = None
    queues: Mapping[str, str] | None = None  # Transition names to queue type names.
    service: bool = False  # Set by `services.call`, which checks that the workflow is one.


class Started(NamedTuple):
    process: Process
    created: bool  # False when its key named a process that exists.


def start(actor: Actor, workflow: str, input: Any = None, **options: Any) -> Process:
    """Start one process, or return the one that has its key. The options are those of `Request`."""
    return submit(actor, Request(workflow, input, **options)).process


def start_many(
    actor: Actor,
    workflow: str,
    inputs: Iterable[Any],
    keys: Iterable[str | int | None] | None = None,
    **options: Any,
) -> list[Process]:
    """Start a process for each input, all or none."""
    if isinstance(inputs, Mapping | str):
        raise ValidationError({"inputs": "Give a list of inputs, one for each process."})
    requests = [Request(workflow, value, **options) for value in inputs]
    if keys is not None:
        keys = list(keys)
        if len(keys) != len(requests):
            raise ValidationError({"keys": f"{len(requests):,} inputs need as many keys, not {len(keys):,}."})
        for request, key in zip(requests, keys, strict=True):
            request.key = key
    return [started.process for started in submit_many(actor, requests)]


def submit(actor: Actor, request: Request) -> Started:
    actor.require("add_process")
    return _insert([_Preparer(actor).prepare(request)])[0]


def submit_many(actor: Actor, requests: Sequence[Request]) -> list[Started]:
    """Start them all, or none."""
    actor.require("add_process")
    preparer, starts = _Preparer(actor), []
    for position, request in enumerate(requests):
        try:
            starts.append(preparer.prepare(request))
        except ValidationError as error:
            raise in_item(error.message_dict, position, len(requests), type(error)) from None
    return _insert(starts) if starts else []


def in_item(
    problems: Any, position: int, total: int, kind: type[ValidationError] = ValidationError
) -> ValidationError:
    """The messages by field that refused one start, as the refusal of its whole list."""
    where = f"Item {position + 1:,} of {total:,}"
    return kind({name: [f"{where}: {text}" for text in texts] for name, texts in problems.items()})


class _Preparer:
    """Checks requests. What a batch has in common is looked up once."""

    def __init__(self, actor: Actor) -> None:
        self.actor = actor
        self.versions: dict[str, WorkflowVersion] = {}
        self.overrides: dict[tuple[int, str], str] = {}

    def prepare(self, request: Request) -> Start:
        version = self._version(request.workflow)
        text = checks.json_text({} if request.input is None else request.input, "input")
        if (plan := plan_of(version.pk)).input_schema:
            plan.check_input(json.loads(text))  # As it is stored: there, a tuple is a list.
        return Start(
            version,
            text,
            priority=None if request.priority is None else checks.priority(request.priority),
            key=None if request.key is None else checks.text(request.key, "key", LONGEST_KEY),
            queues=self._override(version, request.queues) if request.queues not in (None, {}) else None,
            entry=Entry.SERVICE if request.service else Entry.NORMAL,
            started_by=self.actor.name,
        )

    def _version(self, name: str) -> WorkflowVersion:
        if not (isinstance(name, str) and name in self.versions):
            self.versions[name] = current_version(self.actor, checks.text(name, "workflow", 100))
        return self.versions[name]

    def _override(self, version: WorkflowVersion, queues: Any) -> str:
        asked = (version.pk, checks.json_text(queues, "queues"))
        if asked not in self.overrides:
            ids = overrides.resolve(self.actor, plan_of(version.pk), queues)
            self.overrides[asked] = json.dumps(ids)
        return self.overrides[asked]


_CURRENT = f"""
    SELECT w.id, v.id, v.queue_type_id, v.priority
    FROM {Workflow._meta.db_table} w JOIN {WorkflowVersion._meta.db_table} v ON v.id = w.current_version_id
    WHERE w.client_id = ? AND w.name = ?
"""


def current_version(actor: Actor, name: str) -> WorkflowVersion:
    """As much of a workflow's current version as a start needs."""
    if rows := sql.fetch(_CURRENT, (actor.client_id, name)):
        return _version(actor.client_id, *rows[0])
    names = actor.visible(Workflow).values_list("name", flat=True)
    if name in names:
        raise Conflict({"workflow": f'Workflow "{name}" is only a draft. Deploy it first.'})
    hint = did_you_mean(name, names) or " Import or create it first."
    raise ValidationError({"workflow": f'There is no workflow "{name}".{hint}'})


@lru_cache(maxsize=1024)
def _version(
    client_id: int, workflow_id: int, pk: int, queue_type_id: int | None, priority: int | None
) -> WorkflowVersion:
    workflow = Workflow(pk=workflow_id, client_id=client_id)
    return WorkflowVersion(pk=pk, workflow=workflow, queue_type_id=queue_type_id, priority=priority)


def _insert(starts: list[Start]) -> list[Started]:
    outcomes: Iterable[tuple[int, bool, Process | None]]
    if any(start.key is not None for start in starts):
        outcomes = insert_once(starts)
    else:
        with transaction.atomic() if len(starts) > 1 else nullcontext():
            outcomes = [(pk, True, None) for pk in starting.insert(starts)]
    bell.ring_on_commit()
    return [
        Started(known or _process(pk, start), created)
        for start, (pk, created, known) in zip(starts, outcomes, strict=True)
    ]


def _process(pk: int, start: Start) -> Process:
    version = start.version
    return handle(
        {
            "id": pk,
            "client_id": version.workflow.client_id,
            "workflow_id": version.workflow_id,
            "version_id": version.pk,
            "state": ProcessState.QUEUED.value,
            "priority": starting.priority_of(start),
            "key": start.key,
        }
    )
