"""What each kind of transition is given, compiled from its definition."""

import json
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from sluiceway.states import Kind
from sluiceway.workflows.durations import seconds
from sluiceway.workflows.expressions.expression import (
    Expression,
    ExpressionError,
    constant,
    listing,
    mapping,
    text,
    url,
    value,
)
from sluiceway.workflows.expressions.locations import location
from sluiceway.workflows.expressions.values import Fault, as_text, noun


def _texts(sources: list[str]) -> Expression:
    return listing([text(source) for source in sources])


def _named_texts(sources: dict[str, str]) -> Expression:
    return mapping({name: text(source) for name, source in sources.items()})


def _keywords(source: dict[str, Any] | str) -> Expression:
    def check(given: Any) -> Any:
        if not isinstance(given, dict):
            raise Fault(f'"with" needs an object, not {noun(given)}.')
        return given

    return value(source).then(check) if isinstance(source, str) else value(source)


def _addresses(sources: list[str]) -> Expression:
    def spread(given: Any) -> list[str]:
        return [as_text(address) for address in (given if isinstance(given, list) else [given])]

    lists = listing([value(source).then(spread) for source in sources])
    return lists.then(lambda found: [address for addresses in found for address in addresses])


_COMPILERS: dict[str, Callable[[Any], Expression]] = {
    "with": _keywords,
    "command": _texts,
    "args": _texts,
    "env": _named_texts,
    "url": url,
    "headers": _named_texts,
    "json": value,
    "seconds": lambda source: value(source).then(seconds),
}


def _sources(kind: Kind, step: dict[str, Any]) -> dict[str, Any]:
    """The arguments as they are written, with what was left out filled in."""
    own = step[kind]
    match kind:
        case Kind.CALL:
            return {"with": step.get("with", {})}
        case Kind.COMMAND:
            return {"command": own, "env": step.get("env", {})}
        case Kind.SCRIPT:
            return {"args": step.get("args", []), "env": step.get("env", {})}
        case Kind.HTTP:
            return {"method": "POST" if "json" in own else "GET", "headers": {}, **own}
        case Kind.EMAIL:
            return {"to": [], "cc": [], "bcc": [], "from": None, "subject": "", "body": "", **own}
        case Kind.COPY:
            return {"overwrite": False, **own}
        case Kind.WORKFLOW:
            return {"workflow": own, "with": step.get("with", {})}
        case Kind.DELAY:
            return {"seconds": own}
        case Kind.SIGNAL:
            return {"signal": own}
        case Kind.APPROVAL:
            return {"message": "", **own}


def _compile(name: str, source: Any) -> Expression:
    if name in _COMPILERS:
        return _COMPILERS[name](source)
    if isinstance(source, list):
        return _addresses(source)
    return text(source) if isinstance(source, str) else constant(source)


class Arguments:
    """One transition's arguments. Those that name a secret are left for the worker to fill in."""

    def __init__(self, kind: Kind, step: dict[str, Any]) -> None:
        sources = _sources(kind, step)
        compiled = {name: _compile(name, source) for name, source in sources.items()}
        if kind is Kind.COPY:
            compiled |= {name: location(sources[name]) for name in ("from", "to")}
        self._deferred = {
            name: sources[name]
            for name, expression in compiled.items()
            if any(root == "secrets" for root, _ in expression.references)
        }
        references = {reference for name in self._deferred for reference in compiled[name].references}
        self.secrets = {key for root, key in references if root == "secrets" and key}
        self._needs = sorted((ref for ref in references if ref[0] != "secrets"), key=lambda ref: ref[1] or "")
        self._now = mapping(compiled | {name: constant(source) for name, source in self._deferred.items()})
        self.constant = self._now.constant and not self._deferred

    def render(self, scope: Mapping[str, Any]) -> dict[str, Any]:
        arguments: dict[str, Any] = self._now.evaluate(scope)
        if self._deferred:
            return {**arguments, "deferred": {"sources": self._deferred, "scope": self._excerpt(scope)}}
        return arguments

    def _excerpt(self, scope: Mapping[str, Any]) -> dict[str, Any]:
        excerpt: dict[str, Any] = {}
        for root, key in self._needs:
            if root not in scope:
                continue
            whole = scope[root]
            if not isinstance(whole, Mapping):
                excerpt[root] = whole
            elif key is None:
                excerpt[root] = dict(whole)
            else:
                excerpt.setdefault(root, {}).update({key: whole[key]} if key in whole else {})
        return excerpt


def fill_secrets(arguments: dict[str, Any], secrets: Mapping[str, str]) -> dict[str, Any]:
    """The arguments with the values that name a secret worked out. Raises `ExpressionError`."""
    filled = dict(arguments)
    deferred = filled.pop("deferred")
    expression = _compile_deferred(json.dumps(deferred["sources"]))
    for root, name in expression.references:
        if root == "secrets" and name not in secrets:
            raise ExpressionError(
                f"{{{{ secrets.{name} }}}}", f'There is no secret "{name}". Add it in the admin.'
            )
    filled.update(expression.evaluate({**deferred["scope"], "secrets": secrets}))
    return filled


@lru_cache(maxsize=256)
def _compile_deferred(sources: str) -> Expression:
    return mapping({name: _compile(name, source) for name, source in json.loads(sources).items()})
