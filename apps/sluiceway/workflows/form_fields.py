"""How a draft's values are typed into forms. Saving a form untouched changes no value."""

import json
from contextlib import suppress
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.safestring import SafeString

from sluiceway import data
from sluiceway.workflows.files.reading import plain, read
from sluiceway.workflows.files.writing import write


class Box(forms.Textarea):
    """A text area about as tall as its text."""

    def __init__(self, rows: int = 3) -> None:
        super().__init__({"class": "vLargeTextField", "spellcheck": "false", "rows": rows})

    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        rows = min(max(self.attrs["rows"], str(value or "").count("\n") + 2), 40)
        return super().get_context(name, value, {**(attrs or {}), "rows": rows})


class LineInput(forms.TextInput):
    """One line, unless the value has several: a browser would run them together."""

    def __init__(self) -> None:
        super().__init__({"class": "vLargeTextField", "spellcheck": "false"})

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        if "\n" in str(value):
            return Box().render(name, value, attrs, renderer)
        return super().render(name, value, attrs, renderer)


class TextField(forms.CharField):
    """Text as it was typed, but for the line ends that browsers send."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "strip": False})

    def to_python(self, value: Any) -> Any:
        text = (super().to_python(value) or "").replace("\r\n", "\n")
        return text if text.strip() else ""


class _Typed(str):
    """What a user sent, to be shown again as it is."""


class StructureField(TextField):
    """A list or a mapping, written as text."""

    def parse(self, text: str) -> Any:
        raise NotImplementedError

    def show(self, value: Any) -> str:
        raise NotImplementedError

    def to_python(self, value: Any) -> Any:
        text = super().to_python(value)
        parsed = self.parse(text) if text else None
        try:
            data.encode(parsed)
        except data.BadData as error:
            raise ValidationError(f"The value {error}.") from None
        return parsed

    def bound_data(self, data: Any, initial: Any) -> Any:
        return initial if self.disabled else _Typed(data or "")

    def prepare_value(self, value: Any) -> Any:
        return value if value is None or isinstance(value, _Typed) else self.show(value)


class LinesField(StructureField):
    """One item a line. Items that lines cannot carry, such as an empty one, are written as a JSON list."""

    def split(self, text: str) -> list[str]:
        return text.split("\n")

    def join(self, items: list[str]) -> str:
        return "\n".join(items)

    def parse(self, text: str) -> list[str]:
        with suppress(ValueError, RecursionError):
            if isinstance(items := json.loads(text, parse_int=str, parse_float=str), list):
                return items
        return [item.strip() for item in self.split(text) if item.strip()]

    def show(self, value: list[str]) -> str:
        text = self.join(value)
        return (
            text if "\r" not in text and self.parse(text) == value else json.dumps(value, ensure_ascii=False)
        )


class NamesField(LinesField):
    def split(self, text: str) -> list[str]:
        return text.replace("\n", ",").split(",")

    def join(self, items: list[str]) -> str:
        return ", ".join(items)


class DataField(StructureField):
    """Any value, as YAML or JSON. An expression that stands alone needs no quotes."""

    keeps_spelling = False

    def parse(self, text: str) -> Any:
        if text.lstrip().startswith("{{"):
            return text.strip()
        document = read(text)
        if document.problems:
            raise ValidationError([str(problem) for problem in document.problems])
        return plain(document.tree, spelling=self.keeps_spelling)

    def show(self, value: Any) -> str:
        return value if isinstance(value, str) and value.startswith("{{") else write(value)


class TextsField(DataField):
    keeps_spelling = True
