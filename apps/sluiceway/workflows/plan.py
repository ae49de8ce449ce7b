"""A deployed version, compiled once for the dispatcher."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from sluiceway import data
from sluiceway.states import Kind, Outcome
from sluiceway.workflows import graph
from sluiceway.workflows.durations import seconds
from sluiceway.workflows.expressions import Expression, expression
from sluiceway.workflows.expressions.arguments import Arguments
from sluiceway.workflows.input_schema import InputSchema
from sluiceway.workflows.models import WorkflowVersion
from sluiceway.workflows.words import kind_of

DEFAULT_RETRY_DELAY = "1s"
DEFAULT_EVERY = "5s"


@dataclass(frozen=True, slots=True)
class Step:
    """One transition. Times are in seconds."""

    name: str
    kind: Kind
    after: tuple[str, ...]
    successors: tuple[str, ...]
    outcome: Outcome
    when: Expression | None
    for_each: Expression | None
    until: Expression | None
    key: Expression | None
    queue_expression: Expression | None
    queue_type_id: int | None
    max_parallel: int | None
    tolerate: int
    retries: int
    retry_delays: tuple[float, ...]
    back_off: bool  # The one delay is the base of a back-off, not a list to follow.
    timeout: float | None
    estimate: float | None
    every: float | None
    static: dict[str, Any]  # What a worker needs that no expression touches.
    static_json: str
    constant_json: str | None  # What `render` always gives, if it holds no expression.
    render: Callable[[Mapping[str, Any]], dict[str, Any]]


@dataclass(frozen=True, slots=True)
class Plan:
    version_id: int
    workflow_id: int
    client_id: int
    name: str
    number: int
    queue_type_id: int | None
    steps: dict[str, Step]  # Each after those that it waits for, and otherwise as written.
    roots: tuple[Step, ...]
    has_one_key: bool  # All of a process's actions have the same key, or none has any.
    input_schema: InputSchema | None

    def check_input(self, value: Any) -> None:
        if self.input_schema:
            self.input_schema.check(value)


@lru_cache(maxsize=1024)
def plan_of(version_id: int) -> Plan:
    version = WorkflowVersion.objects.select_related("workflow").get(pk=version_id)
    definition = version.definition
    transitions = {transition["name"]: transition for transition in definition["transitions"]}
    order = graph.in_order({name: transition.get("after", ()) for name, transition in transitions.items()})
    successors: dict[str, list[str]] = {name: [] for name in order}
    for name in order:
        for earlier in transitions[name].get("after", ()):
            successors[earlier].append(name)
    steps = {name: compile_step(definition["name"], transitions[name], successors[name]) for name in order}
    return Plan(
        version_id=version.pk,
        workflow_id=version.workflow_id,
        client_id=version.workflow.client_id,
        name=definition["name"],
        number=version.number,
        queue_type_id=version.queue_type_id,
        steps=steps,
        roots=tuple(step for step in steps.values() if not step.after),
        has_one_key=_has_one_key(list(steps.values())),
        input_schema=InputSchema(definition["input"]) if "input" in definition else None,
    )


@receiver([post_save, post_delete], sender=WorkflowVersion)
def _forget_plans(**_: Any) -> None:
    # SQLite gives the id of a version that was rolled back to the next one.
    plan_of.cache_clear()


def _has_one_key(steps: list[Step]) -> bool:
    sources = {step.key.source if step.key else None for step in steps}
    # An expression that the first transition has too reads no outputs, so only a loop could vary it.
    return sources == {None} or (len(sources) == 1 and not any(step.for_each for step in steps))


def compile_step(workflow: str, transition: dict[str, Any], successors: list[str]) -> Step:
    def compiled(key: str) -> Expression | None:
        return expression.value(transition[key]) if key in transition else None

    def duration(key: str) -> float | None:
        return seconds(transition[key]) if key in transition else None

    kind = kind_of(transition)
    arguments = Arguments(kind, transition)
    queue = transition.get("queue")
    delays = transition.get("retry_delay", DEFAULT_RETRY_DELAY)
    static = {
        "workflow": workflow,
        "transition": transition["name"],
        "kind": kind.value,
        "timeout": duration("timeout"),
        "secrets": sorted({*transition.get("secrets", ()), *arguments.secrets}),
        **_untemplated(kind, transition),
    }
    return Step(
        name=transition["name"],
        kind=kind,
        after=tuple(transition.get("after", ())),
        successors=tuple(successors),
        outcome=Outcome(transition.get("outcome", Outcome.SUCCESS)),
        when=compiled("when"),
        for_each=compiled("for_each"),
        until=compiled("until"),
        key=compiled("key"),
        queue_expression=compiled("queue") if isinstance(queue, str) else None,
        queue_type_id=queue if isinstance(queue, int) else None,
        max_parallel=transition.get("max_parallel"),
        tolerate=transition.get("tolerate", 0),
        retries=transition.get("retries", 0),
        retry_delays=tuple(map(seconds, delays if isinstance(delays, list) else [delays])),
        back_off=not isinstance(delays, list),
        timeout=duration("timeout"),
        estimate=duration("estimate"),
        every=seconds(transition.get("every", DEFAULT_EVERY)) if "until" in transition else None,
        static=static,
        static_json=data.encode(static),
        constant_json=data.encode(arguments.render({})) if arguments.constant else None,
        render=arguments.render,
    )


def _untemplated(kind: Kind, transition: dict[str, Any]) -> dict[str, Any]:
    match kind:
        case Kind.CALL:
            return {"task": transition["call"]}
        case Kind.COMMAND:
            return {"output": transition.get("output")}
        case Kind.SCRIPT:
            return {"script": transition["script"], "output": transition.get("output")}
        case Kind.WORKFLOW:
            return {"wait": transition.get("wait", True)}
    return {}
