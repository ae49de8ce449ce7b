"""Checks what a well-shaped definition means: its names, its graph and its expressions."""

from collections.abc import Iterator
from typing import Any

from sluiceway import registry
from sluiceway.errors import did_you_mean
from sluiceway.workflows import graph, input_schema
from sluiceway.workflows.expressions import ExpressionError, expression
from sluiceway.workflows.expressions.compiler import Reference
from sluiceway.workflows.files.problems import Path, Problem, quoted

# Parsing expressions is slow, and the dispatcher does it again when it first meets a version.
MAX_TEMPLATED = 500_000
PROCESS_KEYS = ("id", "key", "created_at", "scheduled_for")

_NEVER_TEMPLATED = frozenset({"name", "description", "after", "call", "script", "secrets"})
_WHOLE = frozenset({"when", "until", "for_each", "with"})
_ELSEWHERE = {
    "item": "It exists for each item of a for_each.",
    "index": "It exists for each item of a for_each.",
    "output": "Only until sees it. Elsewhere, write outputs.<transition>.",
    "secrets": "Only env and http may use secrets. A task lists them under secrets, and reads them itself.",
}


def workflow_problems(definition: dict[str, Any]) -> Iterator[Problem]:
    if "input" in definition:
        yield from input_schema.problems_in(definition["input"])
    transitions = definition.get("transitions", [])
    if sum(len(text) for each in transitions for _, text in _templated(each) if "{{" in text) > MAX_TEMPLATED:
        message = (
            f"Their texts with expressions pass {MAX_TEMPLATED:,} characters. Move that work into tasks."
        )
        yield Problem(("transitions",), message)
        return
    edges: dict[str, list[str]] = {}
    positions: dict[str, int] = {}
    for index, transition in enumerate(transitions):
        if "name" in transition and positions.setdefault(transition["name"], index) != index:
            yield Problem(("transitions", index, "name"), "An earlier transition has this name. Rename one.")
    for name, index in positions.items():
        edges[name] = []
        for position, earlier in enumerate(transitions[index].get("after", [])):
            if earlier in positions:
                edges[name].append(earlier)
            else:
                yield Problem(("transitions", index, "after", position), _no_transition(earlier, positions))

    upstream = None
    if cycle := graph.cycle_in(edges):
        shown = cycle if len(cycle) <= 12 else [*cycle[:10], "…", cycle[-1]]
        message = (
            f"These form a cycle: {' after '.join(shown)}. Remove one of the links; to repeat, use until."
        )
        yield Problem(("transitions", positions[cycle[0]], "after"), message)
    else:
        upstream = graph.upstream(edges)
    for index, transition in enumerate(transitions):
        yield from transition_problems(transition, ("transitions", index), upstream)


def transition_problems(
    transition: dict[str, Any], path: Path, upstream: dict[str, set[str]] | None = None
) -> Iterator[Problem]:
    """Without `upstream`, what it says of other transitions is not judged."""
    if "call" in transition:
        try:
            registry.get(transition["call"][:200])
        except registry.UnknownTask as error:
            yield Problem((*path, "call"), str(error))
    if "script" in transition and not transition["script"].strip():
        yield Problem((*path, "script"), "It is empty. Give it a value.")
    if "command" in transition and not transition["command"][0].strip():
        yield Problem((*path, "command"), "Its first item is empty. Name the program there.")
    if "every" in transition and "until" not in transition:
        yield Problem(
            (*path, "every"), "It is the pause between the repeats of until. Add that, or remove this."
        )
    if transition.get("outcome") == "failure" and "after" not in transition:
        yield Problem((*path, "outcome"), "Nothing can fail before it. Add after, with what it handles.")

    for place, source in _templated(transition):
        try:
            for reference in sorted(references_in(source, place, _names(transition, place[0])), key=str):
                if message := _misread(reference, transition.get("name"), place[0], upstream):
                    raise ExpressionError(source, message)
        except ExpressionError as error:
            yield Problem((*path, *place), str(error))


def _names(transition: dict[str, Any], key: object) -> set[str]:
    """What the expressions under one of a transition's keys can read."""
    names = {"input", "outputs", "errors", "process"}
    if "for_each" in transition and key != "for_each":
        names |= {"item", "index"}
    if key == "until":
        names.add("output")
    if key in ("env", "http"):
        names.add("secrets")
    return names


def references_in(source: str, place: Path, names: set[str]) -> frozenset[Reference]:
    """What a text reads, provided that it compiles and reads only the given names."""
    compiled = expression.url(source) if place == ("http", "url") else expression.value(source)
    if len(place) == 1 and place[0] in _WHOLE and not expression.is_whole(source):
        hint = f'"{{{{ {source} }}}}"' if compiled.constant and len(source) < 80 else '"{{ a and b }}"'
        raise ExpressionError(source, f"It must be one whole expression, as in {hint}.")
    for name, key in sorted(compiled.references, key=str):
        if name not in names:
            hint = f" {_ELSEWHERE[name]}" if name in _ELSEWHERE else did_you_mean(name[:80], names)
            hint = hint or f" The names here are: {', '.join(sorted(names))}."
            raise ExpressionError(source, f"{quoted(name)} is undefined here.{hint}")
        if name == "secrets" and key is None:
            raise ExpressionError(source, "Name the secret, as in secrets.carrier_token.")
        if name == "process" and key is not None and key not in PROCESS_KEYS:
            hint = did_you_mean(key[:80], PROCESS_KEYS) or f" It has {', '.join(PROCESS_KEYS)}."
            raise ExpressionError(source, f"A process has no {quoted(key)}.{hint}")
    return compiled.references


def _misread(reference: Reference, own: str | None, key: object, upstream: dict[str, set[str]] | None) -> str:
    root, other = reference
    if root not in ("outputs", "errors") or other is None or upstream is None or own is None:
        return ""
    if other not in upstream:
        return _no_transition(other, upstream)
    if other == own:
        return "" if (key, root) == ("until", "outputs") else "Only until can read a transition's own output."
    return "" if other in upstream[own] else f"{quoted(other)} may not have run by then. Add it to after."


def _no_transition(name: str, known: dict[str, Any]) -> str:
    hint = did_you_mean(name[:100], known) or f" There are: {', '.join(list(known)[:20])}."
    return f"There is no transition {quoted(name)}.{hint}"


def _templated(transition: dict[str, Any]) -> Iterator[tuple[Path, str]]:
    return _texts({key: value for key, value in transition.items() if key not in _NEVER_TEMPLATED}, ())


def _texts(value: Any, path: Path) -> Iterator[tuple[Path, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(inner, (*path, key))
