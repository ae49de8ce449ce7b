"""Works out a step that has not been reached: from its process's input where that is enough."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

from sluiceway.dispatcher.records import Run
from sluiceway.dispatcher.scope import facts_of
from sluiceway.workflows.expressions import ExpressionError
from sluiceway.workflows.models import Workflow, WorkflowVersion
from sluiceway.workflows.plan import Plan, Step, plan_of

THINKING_TIME = 0.06  # Seconds of this thread's time, for all the expressions of one backlog.
UNKNOWN: Any = object()


class _Unseen(Mapping[str, Any]):
    """Stands in for what is not there yet. An expression that looks into it has no answer."""

    def __init__(self) -> None:
        self.asked = False

    def __getitem__(self, name: str) -> Any:
        self.asked = True
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        self.asked = True
        return iter(())

    def __len__(self) -> int:
        self.asked = True
        return 0


class Foresight:
    def __init__(self) -> None:
        self._unseen = _Unseen()
        self._spent = 0.0
        self._last: dict[tuple[int, str, str], Any] = {}
        self._scopes: dict[Run, dict[str, Any]] = {}
        self._written: dict[int, dict[str, str]] = {}

    def value(
        self, run: Run, step: Step, part: str, evaluate: Callable[[dict[str, Any]], Any], **loop: Any
    ) -> Any:
        """The value of one part of a step, or `UNKNOWN`. Once time is up, the last process's has to do."""
        name = run.plan.version_id, step.name, part
        if self._spent > THINKING_TIME:
            return self._last.get(name, UNKNOWN)
        began, self._unseen.asked = time.thread_time(), False
        try:
            value = evaluate(self._scope(run) | loop)
        except ExpressionError:
            value = UNKNOWN
        self._spent += time.thread_time() - began
        self._last[name] = value = UNKNOWN if self._unseen.asked else value
        return value

    def callee(self, run: Run, step: Step, **loop: Any) -> tuple[Plan | None, str | None]:
        """The current version of the workflow that a step starts, and its input as JSON if that is known."""
        arguments = self.value(run, step, "arguments", step.render, **loop)
        if arguments is UNKNOWN:
            name, given = self._as_written(run.plan)[step.name], None
        else:
            name, given = arguments["workflow"], json.dumps(arguments["with"])
        version_id = self._deployed.get((run.plan.client_id, name))
        return plan_of(version_id) if version_id else None, given

    def _scope(self, run: Run) -> dict[str, Any]:
        if run not in self._scopes:
            unseen = self._unseen
            self._scopes[run] = {
                "input": unseen if run.short_input is None else json.loads(run.short_input),
                "process": facts_of(run) if run.id else unseen,
                "outputs": unseen,
                "errors": unseen,
            }
        return self._scopes[run]

    def _as_written(self, plan: Plan) -> dict[str, str]:
        if plan.version_id not in self._written:
            transitions = WorkflowVersion.objects.get(pk=plan.version_id).definition["transitions"]
            self._written[plan.version_id] = {each["name"]: each.get("workflow", "") for each in transitions}
        return self._written[plan.version_id]

    @cached_property
    def _deployed(self) -> dict[tuple[int, str], int | None]:
        rows = Workflow.objects.values_list("client", "name", "current_version")
        return {(client_id, name): version_id for client_id, name, version_id in rows}
