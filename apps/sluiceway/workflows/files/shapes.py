"""Checks that a definition has the keys and the shapes of the schema, and gives it in its one spelling.

What is wrong is reported and left out, so that the rest can still be checked for its meaning.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pydantic

from sluiceway.errors import did_you_mean
from sluiceway.states import Kind
from sluiceway.workflows import schema
from sluiceway.workflows.files.problems import MAX_SHOWN, Path, Problem, quoted
from sluiceway.workflows.files.reading import plain
from sluiceway.workflows.words import KEYS_BY_KIND, TRIGGER_KEYS_BY_KIND, TriggerKind

_INNER: dict[Any, type[schema.Section]] = {
    Kind.HTTP: schema.Http,
    Kind.EMAIL: schema.Email,
    Kind.COPY: schema.Copy,
    Kind.APPROVAL: schema.Approval,
}
_MESSAGES = {
    "missing": "It is missing. Give it a value.",
    "too_short": "It is empty. Give it a value.",
    "list_type": "It must be a list, as in [a, b].",
    "dict_type": "It must be a mapping of names to values.",
    "model_type": "It must be a mapping of keys to values.",
}
_LISTS = ("triggers", "transitions")


@dataclass
class Shaped:
    definition: dict[str, Any] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    def workflow(self, tree: Any) -> "Shaped":
        if not isinstance(tree, dict):
            message = "A workflow file is a mapping with a name and a list of transitions."
            self.problems.append(Problem((), message))
            return self
        heading = {key: value for key, value in tree.items() if key not in (*_LISTS, "$schema")}
        self.definition = self.section(schema.Heading, heading, ())
        if triggers := self._items(tree, "triggers", schema.MAX_TRIGGERS):
            self.definition["triggers"] = [
                self.trigger(item, ("triggers", n)) for n, item in enumerate(triggers)
            ]
        transitions = self._items(tree, "transitions", schema.MAX_TRANSITIONS)
        self.definition["transitions"] = [
            self.transition(item, ("transitions", n)) for n, item in enumerate(transitions)
        ]
        if not transitions and not self.problems:
            self.problems.append(Problem(("transitions",), "The workflow has none. Add at least one."))
        return self

    def transition(self, given: Any, path: Path) -> dict[str, Any]:
        return self._of_one_kind(schema.TransitionSection, KEYS_BY_KIND, given, path)

    def trigger(self, given: Any, path: Path) -> dict[str, Any]:
        return self._of_one_kind(schema.TriggerSection, TRIGGER_KEYS_BY_KIND, given, path)

    def section(self, model: type[schema.Section], given: Any, path: Path) -> dict[str, Any]:
        try:
            return model.model_validate(given).written()
        except pydantic.ValidationError as refusal:
            errors = refusal.errors(include_url=False, include_input=False)
        self.problems += [self._problem(model, error, path) for error in errors[:MAX_SHOWN]]
        if not isinstance(given, dict):
            return {}
        wrong = {error["loc"][0] for error in errors}
        sound = {key: value for key, value in given.items() if key not in wrong}
        if "name" in wrong and "name" in model.keys():  # noqa: SIM118
            return {k: v for k, v in self.section(model, sound | {"name": "?"}, path).items() if k != "name"}
        return self.section(model, sound, path)

    def _items(self, tree: dict[str, Any], key: str, limit: int) -> list[Any]:
        items = tree.get(key)
        if not isinstance(items, list):
            if plain(items) is not None:
                self.problems.append(Problem((key,), 'It must be a list. Begin each entry with "- ".'))
            return []
        if len(items) > limit:
            message = f"There are {len(items):,}; the limit is {limit:,}. Move some into other workflows."
            self.problems.append(Problem((key,), message))
            return []
        return items

    def _of_one_kind(
        self,
        model: type[schema.Section],
        keys_by_kind: dict[Kind, tuple[str, ...]] | dict[TriggerKind, tuple[str, ...]],
        given: Any,
        path: Path,
    ) -> dict[str, Any]:
        before = len(self.problems)
        written = self.section(model, given, path)
        kinds = [kind for kind in keys_by_kind if kind in written]
        if len(kinds) > 1:
            message = f"It is both {kinds[0]} and {kinds[1]}. Make two entries of it."
            self.problems.append(Problem(path, message))
        elif kinds:
            self.problems += _strays(written, kinds[0], keys_by_kind, path)
        elif len(self.problems) == before:
            self.problems.append(Problem(path, f"It needs one of: {', '.join(keys_by_kind)}."))
        return written

    def _problem(self, model: type[schema.Section], error: Any, path: Path) -> Problem:
        place = error["loc"]
        if error["type"] == "extra_forbidden":
            owner = _INNER[place[0]] if len(place) > 1 else model
            keys = (schema.WorkflowFile if owner is schema.Heading else owner).keys()
            # Looking for a close key is slow, and only the first problems are shown.
            close = len(self.problems) < MAX_SHOWN and did_you_mean(place[-1][:80], keys)
            message = f"There is no such key.{close or ' The keys here are: ' + ', '.join(keys) + '.'}"
        elif error["type"] == "value_error":
            message = str(error["ctx"]["error"])
        elif error["type"] == "model_type" and place:
            message = f"It must be a mapping, with the keys {', '.join(_INNER[place[0]].keys())}."
        else:
            message = _MESSAGES.get(error["type"], f"{error['msg']}.")
        return Problem((*path, *place), message)


def _strays(
    written: dict[str, Any], kind: str, keys_by_kind: dict[Any, Any], path: Path
) -> Iterator[Problem]:
    for key in written:
        owners = [other for other, keys in keys_by_kind.items() if key in keys]
        if owners and kind not in owners:
            message = f"{quoted(key)} goes with {' or '.join(owners)}, not with {kind}. Remove it."
            yield Problem((*path, key), message)
