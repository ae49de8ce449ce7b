"""What a process's expressions can see."""

import json
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from sluiceway import sql
from sluiceway.dispatcher import reads
from sluiceway.dispatcher.memory import Memory
from sluiceway.dispatcher.records import Run
from sluiceway.processes.outputs import read_errors, read_outputs
from sluiceway.states import SETTLED
from sluiceway.workflows.expressions import ExpressionError
from sluiceway.workflows.expressions.values import MAX_ITEMS
from sluiceway.workflows.plan import Step

_JSON_NAMES = {dict: "an object", str: "a text", bool: "true or false", type(None): "null"}


class _BySettledStep(Mapping[str, Any]):
    """A value for each settled transition, read only when an expression asks for it."""

    def __init__(self, memory: Memory, run: Run, read: Callable[[Run, str], Any]) -> None:
        self.memory, self.run, self.read = memory, run, read
        self.own: dict[str, Any] = {}  # `until` sees its own transition's output.

    def __getitem__(self, name: str) -> Any:
        if name in self.own:
            return self.own[name]
        tally = self.run.tallies.get(name)
        if tally is None or tally.state not in SETTLED:
            raise KeyError(name)
        return self.memory.values.get((self.run.serial, self.read, name), lambda: self._find(name))

    def __iter__(self) -> Iterator[str]:
        return (name for name, tally in self.run.tallies.items() if tally.state in SETTLED)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _find(self, name: str) -> Any:
        self.memory.flush()
        return self.read(self.run, name)


def _output(run: Run, name: str) -> Any:
    return read_outputs({run.id: run.tallies}, only=name)[run.id][name]


def _errors(run: Run, name: str) -> Any:
    return read_errors(run.id, name, run.tallies[name])


def remember_output(memory: Memory, run: Run, name: str, text: str | None) -> None:
    memory.values.keep_json((run.serial, _output, name), text or "null")


def facts_of(run: Run) -> dict[str, Any]:
    if run.facts is None:
        run.facts = {
            "id": run.id,
            "key": run.key,
            "created_at": _iso(run.created_at),
            "scheduled_for": run.scheduled_for and _iso(run.scheduled_for),
        }
    return run.facts


def scope_of(memory: Memory, run: Run) -> dict[str, Any]:
    if run.short_input is not None:
        given = json.loads(run.short_input)
    else:
        given = memory.values.get((run.id, "input"), lambda: json.loads(reads.long_input(run.id)))
    return {
        "input": given,
        "outputs": _BySettledStep(memory, run, _output),
        "errors": _BySettledStep(memory, run, _errors),
        "process": facts_of(run),
    }


def scope_for(memory: Memory, run: Run, step: Step, index: int | None) -> dict[str, Any]:
    scope = scope_of(memory, run)
    if index is not None:
        scope["item"], scope["index"] = items_of(memory, run, step)[index], index
    return scope


def items_of(memory: Memory, run: Run, step: Step) -> list[Any]:
    """A loop's items. They are not stored: the expression gives the same ones every time."""

    def evaluate() -> list[Any]:
        assert step.for_each
        items = step.for_each.evaluate(scope_of(memory, run))
        if not isinstance(items, list):
            raise ExpressionError(
                step.for_each.source,
                f"for_each must give a list, but gave {_JSON_NAMES.get(type(items), 'a number')}.",
            )
        if len(items) > MAX_ITEMS:
            raise ExpressionError(
                step.for_each.source,
                f"for_each gave {len(items):,} items; the limit is {MAX_ITEMS:,}. Loop over chunks of them.",
            )
        return items

    items: list[Any] = memory.values.get((run.serial, "items", run.plan.version_id, step.name), evaluate)
    return items


def _iso(stored: str) -> str:
    return datetime.fromtimestamp(sql.seconds(stored), UTC).isoformat()
