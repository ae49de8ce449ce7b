"""A workflow's definition as a graph and as a diff."""

from typing import Any

from sluiceway.admin.display import url
from sluiceway.admin.graph import Graph, Node, lay_out
from sluiceway.states import SLEEPING_KINDS, Kind, Outcome
from sluiceway.workflows.models import Transition
from sluiceway.workflows.words import kind_of

OUTCOMES = {
    Outcome.NOT_FAILED.value: "unless failed",
    Outcome.FAILURE.value: "on failure",
    Outcome.ANY.value: "always",
}
TRAITS = {"for_each": "loop", "when": "conditional", "until": "repeats", "retries": "retries"}


def of_definition(definition: dict[str, Any], links: dict[str, int] | None = None) -> Graph:
    """`links` gives the rows whose settings a click opens, by name."""
    return lay_out(
        _node(section, definition.get("queue"), links or {}) for section in definition["transitions"]
    )


def _node(section: dict[str, Any], workflows_queue: str | None, links: dict[str, int]) -> Node:
    name, kind = section["name"], kind_of(section)
    queue = section.get("queue")
    if kind not in SLEEPING_KINDS:
        queue = queue or workflows_queue or "default"
    elif kind is not Kind.WORKFLOW:
        queue = None
    outcome = "" if section.get("outcome", Outcome.SUCCESS) == Outcome.SUCCESS else section["outcome"]
    traits = [OUTCOMES[outcome]] if outcome else []
    return Node(
        name,
        [str(earlier) for earlier in section.get("after", ())],
        detail=f"{kind} · {queue}" if queue else kind,
        note=", ".join(traits + [word for key, word in TRAITS.items() if section.get(key)]),
        url=url(Transition, "change", links[name]) if name in links else "",
        outcome=outcome,
        loop="for_each" in section,
    )


def diff_lines(diff: str) -> list[tuple[str, str]]:
    """Each line of a unified diff with its tone, less the two that name the sides."""
    tones = {"+": "good", "-": "bad"}
    return [
        ("…" if line.startswith("@@") else line, tones.get(line[:1], "")) for line in diff.split("\n")[2:-1]
    ]
