"""A definition as the YAML that a person would write."""

import sys
from io import StringIO
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from sluiceway.workflows.files.reading import resolve

_INLINE_WIDTH = 80


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def text(self, text: str) -> Any:
        style = None
        if not text.replace("\n", "").replace("\t", "").isprintable():
            style = '"'
        elif "\n" in text:
            style = '"' if text[0].isspace() or text.endswith("\n\n") else "|"
        elif "{{" in text or text.startswith(("?", ":")) or resolve(text) != text:
            style = "'" if '"' in text else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=style)

    def sequence(self, items: list[Any]) -> Any:
        flat = not any(isinstance(item, dict | list) or "\n" in str(item) for item in items)
        inline = flat and len(str(items)) <= _INLINE_WIDTH
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=inline)


_Representer.add_representer(str, _Representer.text)
_Representer.add_representer(list, _Representer.sequence)


def write(value: Any) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _Representer
    yaml.default_flow_style = False
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.width = sys.maxsize
    if isinstance(value, dict):
        yaml.indent(mapping=2, sequence=4, offset=2)
    stream = StringIO()
    yaml.dump(value, stream)
    return (
        stream.getvalue().removesuffix("\n...\n") if not isinstance(value, dict | list) else stream.getvalue()
    )
