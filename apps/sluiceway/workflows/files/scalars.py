"""The kinds of value that a workflow file's keys take. Each reads a value as written, or says why not."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, PlainValidator

from sluiceway import data
from sluiceway.errors import did_you_mean
from sluiceway.workflows.durations import seconds
from sluiceway.workflows.files.problems import quoted
from sluiceway.workflows.files.reading import Spelt, plain

MAX_NAME = 100
MAX_COUNT = 1_000_000

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def text(value: Any) -> str:
    if isinstance(value, Spelt):
        return value.text
    if isinstance(value, list | dict):
        raise ValueError(f"It must be text, not a {'list' if isinstance(value, list) else 'mapping'}.")
    return value if isinstance(value, str) else data.encode(value)


def _trimmed(value: Any) -> str:
    if trimmed := text(value).strip():
        return trimmed
    raise ValueError("It is empty. Give it a value.")


def _prose(value: Any) -> str:
    return text(value).removeprefix("\ufeff").replace("\r\n", "\n")


def _name(value: Any) -> str:
    name = _trimmed(value)
    if len(name) > MAX_NAME:
        raise ValueError(f"{quoted(name)} has {len(name):,} characters; the limit is {MAX_NAME}.")
    if "{{" in name:
        raise ValueError(f"{quoted(name)} holds an expression. This name is fixed, so write it out.")
    if any(unicodedata.category(character) == "Cc" for character in name):
        raise ValueError(f"{name!r} holds a line break, a tab or another control character. Remove it.")
    return name


def without(character: str) -> AfterValidator:
    def check(name: str) -> str:
        if character in name:
            raise ValueError(f'{quoted(name)} holds "{character}", which this name may not. Use "_" or "-".')
        return name

    return AfterValidator(check)


def _flag(value: Any) -> bool:
    if (word := text(value).lower()) in _FLAGS:
        return _FLAGS[word]
    raise ValueError(f"{quoted(word)} is neither true nor false.")


def count(least: int, most: int = MAX_COUNT) -> Callable[[Any], int]:
    def read(value: Any) -> int:
        written = text(value).strip()
        if (whole := re.fullmatch(r"([0-9]{1,9})(\.0*)?", written)) and least <= int(whole[1]) <= most:
            return int(whole[1])
        raise ValueError(f"{quoted(written)} is not a whole number from {least} to {most:,}.")

    return read


def one_of(words: Iterable[str], normalise: Callable[[str], str] = str) -> BeforeValidator:
    known = [str(word) for word in words]

    def read(value: Any) -> str:
        if (word := normalise(text(value).strip())) in known:
            return word
        raise ValueError(f"{quoted(word)} is not one of {', '.join(known)}.{did_you_mean(word[:80], known)}")

    return BeforeValidator(read)


def duration(value: Any) -> str:
    seconds(written := _trimmed(value))
    return written


def _lasting(value: Any) -> str:
    if not seconds(written := _trimmed(value)):
        raise ValueError(
            f"{quoted(written)} is no time at all. Give a longer duration, or leave the key out."
        )
    return written


def _json(value: Any) -> Any:
    try:
        data.encode(value := plain(value))
    except data.BadData as error:
        raise ValueError(f"The value {error}.") from None
    return value


def _expression_or(kind: type, noun: str) -> Callable[[Any], Any]:
    def read(value: Any) -> Any:
        if isinstance(value, str) and "{{" in value:
            return value.strip()
        if isinstance(value, kind):
            return _json(value)
        raise ValueError(f'It must be {noun}, or an expression that gives one, as in "{{{{ input.name }}}}".')

    return read


def _condition(value: Any) -> str | bool:
    written = _trimmed(value)
    return _FLAGS.get(written.lower(), written)


def _object(value: Any) -> Any:
    if isinstance(value, dict):
        return _json(value)
    raise ValueError("It must be a mapping of keys to values.")


def _one_or_more(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _typed(read: Callable[[Any], Any], shown_to_editors: Any) -> PlainValidator:
    return PlainValidator(read, json_schema_input_type=shown_to_editors)


Text = Annotated[str, _typed(text, str | float | bool | None)]
Filled = Annotated[str, _typed(_trimmed, str | float)]
Prose = Annotated[str, _typed(_prose, str)]
Name = Annotated[str, _typed(_name, str | float)]
Flag = Annotated[bool, _typed(_flag, bool)]
Count = Annotated[int, _typed(count(0), int)]
PositiveCount = Annotated[int, _typed(count(1), int)]
Duration = Annotated[str, _typed(_lasting, str | float)]
Condition = Annotated[str | bool, _typed(_condition, str | bool)]
Data = Annotated[Any, _typed(_json, Any)]
Object = Annotated[dict[str, Any], _typed(_object, dict[str, Any])]
Items = Annotated[Any, _typed(_expression_or(list, "a list"), list[Any] | str)]
Keywords = Annotated[Any, _typed(_expression_or(dict, "a mapping"), dict[str, Any] | str)]
Names = Annotated[
    list[Name],
    BeforeValidator(_one_or_more, json_schema_input_type=list[Name] | Name),
    AfterValidator(lambda names: list(dict.fromkeys(names))),
]
Addresses = Annotated[list[Filled], BeforeValidator(_one_or_more, json_schema_input_type=list[str] | str)]
