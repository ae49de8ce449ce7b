"""YAML or JSON text to a tree that remembers each value's line and each scalar's spelling.

The tree is built from the parser's events, so that depth and aliases are limited before they cost anything.
"""

import math
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NoReturn

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from sluiceway.workflows.files.problems import Path, Problem, Refused, quoted

MAX_BYTES = 2 * 1024 * 1024
MAX_DEPTH = 40
MAX_VALUES = 100_000

_WORDS = {
    spelling: value
    for word, value in {"null": None, "~": None, "": None, "true": True, "false": False}.items()
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,100}")
_PREFIXED_INTEGER = re.compile(r"0o[0-7]{1,100}|0x[0-9a-fA-F]{1,100}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF|nan|NaN|NAN)")


@dataclass(frozen=True, slots=True)
class Spelt:
    """An unquoted number, boolean or null. Where text is expected, `007` is "007" and not 7."""

    text: str
    value: float | bool | None


@dataclass
class Document:
    tree: Any = None
    lines: dict[Path, int] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)  # Those that did not stop the reading.

    def line_of(self, path: Path) -> int | None:
        """The line of a value or, if it is absent, of the nearest thing that should hold it."""
        while path and path not in self.lines:
            path = path[:-1]
        return self.lines.get(path)


def plain(tree: Any, *, spelling: bool = False) -> Any:
    """The tree as JSON data, with each scalar's value or else its spelling."""
    if isinstance(tree, Spelt):
        return tree.text if spelling else tree.value
    if isinstance(tree, dict):
        return {key: plain(value, spelling=spelling) for key, value in tree.items()}
    if isinstance(tree, list):
        return [plain(value, spelling=spelling) for value in tree]
    return tree


def read(data: bytes | str) -> Document:
    text = _decode(data.encode(errors="surrogatepass") if isinstance(data, str) else data)
    try:
        with warnings.catch_warnings(action="ignore"):
            return _Builder(YAML(typ="safe", pure=True).parse(text)).build()
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        _refuse(line, f"The character U+{error.character:04X} is not allowed in a workflow file. Remove it.")
    except MarkedYAMLError as error:
        _refuse_syntax(error, text)
    except (AssertionError, OverflowError, ValueError) as error:
        # How the parser reports an unknown %YAML version, or an escape beyond Unicode.
        _refuse(None, f"This is neither YAML nor JSON: {error}.")


def _decode(data: bytes) -> str:
    if len(data) > MAX_BYTES:
        _refuse(
            None, f"The file has {len(data):,} bytes; the limit is 2 MB. Split it into several workflows."
        )
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        _refuse(data.count(b"\n", 0, error.start) + 1, "The file is not UTF-8 text. Save it as UTF-8.")


def _refuse(line: int | None, message: str) -> NoReturn:
    raise Refused([Problem((), message, line)]) from None


def _refuse_syntax(error: MarkedYAMLError, text: str) -> NoReturn:
    mark = error.problem_mark or error.context_mark
    lines = text.split("\n")[: mark.line + 1] if mark else [""]
    written, near = lines[-1], "".join(lines[-2:])
    hint = ""
    if error.context_mark and mark and error.context_mark.line != mark.line:
        hint = f" It began on line {error.context_mark.line + 1}."
    if "\t" in written:
        hint = " Indent with spaces, not tabs."
    elif "\xa0" in near:
        hint = " There is a no-break space on this line or the one before. Type an ordinary space there."
    elif "{{" in written:
        hint = ' Put quotes round a value that holds an expression, as in "{{ item }}".'
    cause = ", ".join(filter(None, [error.context, error.problem]))
    _refuse(mark.line + 1 if mark else None, f"This is neither YAML nor JSON: {cause}.{hint}")


def resolve(text: str) -> Spelt | str:
    """An unquoted scalar by YAML 1.2's core schema, in which dates, `yes` and `no` are text."""
    if text in _WORDS:
        return Spelt(text, _WORDS[text])
    if _INTEGER.fullmatch(text):
        return Spelt(text, int(text))
    if _PREFIXED_INTEGER.fullmatch(text):
        return Spelt(text, int(text, 0))
    if _FLOAT.fullmatch(text):
        return Spelt(text, float(text))
    if _NOT_FINITE.fullmatch(text):
        return Spelt(text, math.nan)
    return text


class _Builder:
    def __init__(self, stream: Iterator[Any]) -> None:
        self.stream = stream
        self.document = Document()
        # Each anchor's value, and what it adds to the three totals below wherever it is used.
        self.anchors: dict[str, tuple[Any, int, int, int]] = {}
        self.values = self.characters = self.deepest = 0

    def build(self) -> Document:
        for event in self.stream:
            if isinstance(event, events.DocumentStartEvent):
                if self.values:
                    _refuse(event.start_mark.line + 1, "A second document begins. A file holds one workflow.")
                self.document.tree = self.value(next(self.stream), ())
        return self.document

    def value(self, event: Any, path: Path) -> Any:
        line = event.start_mark.line + 1
        self.document.lines.setdefault(path, line)
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self.anchors:
                _refuse(line, f"No complete value before this line has the anchor {quoted(event.anchor)}.")
            value, values, characters, height = self.anchors[event.anchor]
            self.count(line, values, characters, len(path) + height)
            return value
        if event.tag not in (None, "!", "tag:yaml.org,2002:str"):
            _refuse(line, f"The tag {quoted(event.tag)} is not allowed. Write plain values, or add quotes.")

        values, characters, deepest = self.values, self.characters, self.deepest
        self.deepest = 0
        self.count(line, 1, len(getattr(event, "value", "")), len(path))
        if isinstance(event, events.ScalarEvent):
            value = self.scalar(event, line)
        elif isinstance(event, events.SequenceStartEvent):
            value = [self.value(child, (*path, index)) for index, child in enumerate(self.children())]
        else:
            value = self.mapping(path)
        if event.anchor:
            cost = self.values - values, self.characters - characters, self.deepest - len(path)
            self.anchors[event.anchor] = (value, *cost)
        self.deepest = max(self.deepest, deepest)
        return value

    def count(self, line: int, values: int, characters: int, depth: int) -> None:
        self.values += values
        self.characters += characters
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH:
            _refuse(line, f"Values are nested more than {MAX_DEPTH} deep.")
        if self.values > MAX_VALUES or self.characters > MAX_BYTES:
            _refuse(
                line,
                f"With its aliases written out, the file passes {MAX_VALUES:,} values or 2 MB. "
                "Pass large data as the process's input.",
            )

    def children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.stream), events.CollectionEndEvent):
            yield event

    def scalar(self, event: Any, line: int) -> Spelt | str:
        if not event.style and event.tag is None:
            return resolve(event.value)
        try:
            # JSON escapes a character beyond U+FFFF as two halves, which the parser leaves apart.
            text: str = event.value.encode("utf-16-le", "surrogatepass").decode("utf-16-le")
        except UnicodeDecodeError:
            _refuse(line, "The text holds a lone surrogate, which is not Unicode text.")
        if "\0" in text:
            _refuse(line, "The text holds a NUL character. Remove it.")
        return text

    def mapping(self, path: Path) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for event in self.children():
            line = event.start_mark.line + 1
            if isinstance(event, events.MappingStartEvent):
                _refuse(line, 'Put quotes round a value that begins with an expression, as in "{{ item }}".')
            if not isinstance(event, events.ScalarEvent):
                _refuse(line, "A key must be text.")
            key = plain(self.scalar(event, line), spelling=True)
            self.count(line, 0, len(key), len(path))
            first = self.document.lines.setdefault((*path, key), line)
            value = self.value(next(self.stream), (*path, key))
            if key == "<<" and not event.style:
                for source in value if isinstance(value, list) else [value]:
                    if not isinstance(source, dict):
                        _refuse(line, '"<<" merges mappings, as in <<: *defaults.')
                    merged = source | merged
            elif key in own:
                message = (
                    f"The key {quoted(key)} is a duplicate of the one on line {first}. Keep one of them."
                )
                self.document.problems.append(Problem(path, message, line))
            else:
                own[key] = value
        return merged | own
