"""Compiled values: a text with `{{ }}` in it, or a structure of such texts."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, TemplateSyntaxError, nodes

from sluiceway.data import MAX_BYTES
from sluiceway.workflows.expressions.compiler import MAX_DEPTH, Code, Compiler, Reference
from sluiceway.workflows.expressions.values import Fault, Run, as_text
from sluiceway.workflows.files.problems import quoted

MAX_SOURCE = 100_000

# No workflow holds a NUL, so only `{{` means anything, and a shell's `${#name}` stays text.
_JINJA = Environment(block_start_string="\0%", comment_start_string="\0#", keep_trailing_newline=True)
_STATEMENT = re.compile(
    r"\{%[-+]?\s*(?:if|for|set|raw|with|macro|call|filter|block|include|import|from|extends)\b"
)
_ORIGIN = re.compile(r"https?://[^/?#{}\\\s]++(?:[/?#]|\Z)", re.IGNORECASE)


class ExpressionError(Exception):
    """An expression cannot be compiled, or cannot be evaluated over this data."""

    def __init__(self, source: str, cause: object) -> None:
        if isinstance(cause, RecursionError):
            cause = f"It, or its data, is nested more than {MAX_DEPTH} deep."
        super().__init__(f"In {quoted(source, 200)}: {cause}")


@dataclass(frozen=True, slots=True)
class Expression:
    source: str
    code: Code
    references: frozenset[Reference] = frozenset()
    constant: bool = False  # It holds no `{{ }}`.

    def evaluate(self, scope: Mapping[str, Any]) -> Any:
        return self.code(Run(scope))

    def then(self, convert: Callable[[Any], Any]) -> "Expression":
        """The same, with its value converted. A `ValueError` from `convert` is the expression's error."""
        code = self.code
        return _of(self.source, _guard(self.source, lambda run: convert(code(run))), [self])


def constant(value: Any) -> Expression:
    return Expression(value if isinstance(value, str) else "", lambda run: value, constant=True)


def is_whole(source: str) -> bool:
    """Whether the text is one expression and nothing else, so that its value keeps its type."""
    return [type(part) for part in _parse(source.rstrip("\n"))] == [Expression]


def value(source: Any) -> Expression:
    """Any JSON value, in whose texts expressions may stand."""
    if isinstance(source, dict):
        return mapping({key: value(item) for key, item in source.items()})
    if isinstance(source, list):
        return listing([value(item) for item in source])
    if not isinstance(source, str):
        return constant(source)
    match _parse(source.rstrip("\n")):
        case [Expression() as whole]:
            return whole
    return text(source)


def text(source: str) -> Expression:
    return _joined(source, _parse(source, in_text=True))


def url(source: str) -> Expression:
    """A URL whose scheme and host are fixed, and in which each value stays one escaped piece."""
    if not _ORIGIN.match(source):
        raise ExpressionError(
            source,
            "A URL begins with http:// or https:// and a host that is written out. "
            "Expressions may follow the first slash after it.",
        )
    parts: list[str | Expression] = []
    in_path = True
    for part in _parse(source, in_text=True):
        in_path = in_path and not (isinstance(part, str) and "?" in part)
        parts.append(part if isinstance(part, str) else part.then(_path_piece if in_path else _escaped))
    return _joined(source, parts)


def listing(items: list[Expression]) -> Expression:
    codes = [_placed(item) for item in items]
    return _of("", lambda run: [code(run) for code in codes], items)


def mapping(items: dict[str, Expression]) -> Expression:
    codes = [(key, _placed(item)) for key, item in items.items()]
    return _of("", lambda run: {key: code(run) for key, code in codes}, items.values())


def _of(source: str, code: Code, parts: Iterable[Expression]) -> Expression:
    parts = list(parts)
    if all(part.constant for part in parts):
        return constant(code(Run({})))
    return Expression(source, code, frozenset().union(*(part.references for part in parts)))


def _guard(source: str, code: Code) -> Code:
    def guarded(run: Run) -> Any:
        try:
            return code(run)
        except (ValueError, RecursionError) as cause:
            raise ExpressionError(source, cause) from None

    return guarded


def _placed(item: Expression) -> Code:
    """Placing a value is paid for, or a structure could hold a large one thousands of times."""
    code = item.code
    if item.constant or not item.source:
        return code
    return _guard(item.source, lambda run: run.weigh(code(run)))


def _joined(source: str, parts: Iterable[str | Expression]) -> Expression:
    pieces = [constant(part) if isinstance(part, str) else part for part in parts]
    codes = [piece.code for piece in pieces]

    def join(run: Run) -> str:
        joined = "".join([run.weigh(as_text(code(run))) for code in codes])
        if len(joined) > MAX_BYTES:
            raise Fault("It gives more than 10 MB of text.")
        return joined

    return _of(source, _guard(source, join), pieces)


def _escaped(value: Any) -> str:
    piece = as_text(value)
    if len(piece) > MAX_SOURCE:
        raise Fault(f"It gives {len(piece):,} characters, which is too many for a URL.")
    return quote(piece, safe="")


def _path_piece(value: Any) -> str:
    if value in (".", ".."):
        raise Fault(f'It gives "{value}", which would lead to another path on the host.')
    return _escaped(value)


def _parse(source: str, in_text: bool = False) -> tuple[str | Expression, ...]:
    if "{%" in source and _STATEMENT.search(source):
        raise ExpressionError(
            source, "There are no {% %} statements. Use {{ a if test else b }}, filters, when or for_each."
        )
    if "{{" not in source:
        return (source,)
    if len(source) > MAX_SOURCE:
        raise ExpressionError(source, f"A text with expressions has at most {MAX_SOURCE:,} characters.")
    return _compile(source, in_text)


@lru_cache(maxsize=1024)
def _compile(source: str, in_text: bool) -> tuple[str | Expression, ...]:
    try:
        return tuple(
            _part(source, node, in_text)
            for output in _JINJA.parse(source).body
            for node in output.iter_child_nodes()
        )
    except TemplateSyntaxError as error:
        cause = str(error.message).replace("print statement", "expression").replace("template", "text")
        raise ExpressionError(source, f"It cannot be read: {cause[:200].rstrip('.')}.") from None
    except (ValueError, SyntaxError, RecursionError) as error:
        raise ExpressionError(source, error) from None


def _part(source: str, node: nodes.Node, in_text: bool) -> str | Expression:
    if isinstance(node, nodes.TemplateData):
        return node.data
    if in_text and isinstance(node, nodes.CondExpr) and node.expr2 is None:
        node.expr2 = nodes.Const("")
    compiler = Compiler()
    return Expression(source, _guard(source, compiler.compile(node)), frozenset(compiler.references))
