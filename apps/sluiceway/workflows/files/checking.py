"""The whole check of a definition, from a file or from a draft."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from sluiceway.workflows.files import meaning
from sluiceway.workflows.files.problems import MAX_SHOWN, Problem, Refused, quoted
from sluiceway.workflows.files.reading import Document, plain
from sluiceway.workflows.files.shapes import Shaped
from sluiceway.workflows.files.trigger_meaning import trigger_problems
from sluiceway.workflows.input_schema import InputSchema
from sluiceway.workflows.names import Directory


def check(document: Document, directory: Directory) -> dict[str, Any]:
    """The definition in its one spelling, with ids for queue types and calendars. Raises `Refused`."""
    shaped = Shaped().workflow(document.tree)
    # Suggestions are slow to find, so the search ends with the first problem that would not be shown.
    found = islice(_problems(shaped.definition, directory), MAX_SHOWN + 1)
    if problems := [*document.problems, *shaped.problems, *found]:
        raise Refused(_placed(problem, document) for problem in problems)
    return directory.with_ids(shaped.definition)


def _problems(definition: dict[str, Any], directory: Directory) -> Iterator[Problem]:
    yield from directory.problems_in(definition)
    sound_schema = "input" in definition
    for problem in meaning.workflow_problems(definition):
        sound_schema = sound_schema and problem.path[0] != "input"
        yield problem
    schema = InputSchema(definition["input"]) if sound_schema else None
    for index, trigger in enumerate(definition.get("triggers", [])):
        yield from trigger_problems(trigger, ("triggers", index), schema)


def _placed(problem: Problem, document: Document) -> Problem:
    path, parts = problem.path, []
    if len(path) > 1 and path[0] in ("transitions", "triggers") and isinstance(path[1], int):
        entry = document.tree[path[0]][path[1]]
        name = plain(entry.get("name"), spelling=True) if isinstance(entry, dict) else None
        noun = str(path[0]).removesuffix("s")
        parts.append(f"{noun} {quoted(name)}" if name and isinstance(name, str) else f"{noun} {path[1] + 1}")
        path = path[2:]
    if keys := [key for key in path if isinstance(key, str)]:
        parts.append(f"key {quoted('.'.join(keys))}")
    return replace(problem, line=problem.line or document.line_of(problem.path), subject=", ".join(parts))
