"""The `xpath` filter. It takes the part of XPath whose cost grows no faster than the document."""

import re
from typing import Any

from lxml import etree

from sluiceway.workflows.expressions.library import FILTERS
from sluiceway.workflows.expressions.values import Fault, Run, as_text
from sluiceway.workflows.files.problems import quoted

_MAX_LENGTH = 300
_SET_UP = 50  # Steps for a parser and a compiled path, which `map` would make for every item.

_NAME = r"[^\W\d][\w.-]*+(?::[^\W\d][\w.-]*+)?"
_NODE = rf"(?>text\(\)|node\(\)|@?(?:{_NAME}|\*))"
_BELOW = rf"(?:\.|{_NODE})(?:/{_NODE})*+"
_LITERAL = rf"""(?>'[^']*+'|"[^"]*+"|-?\d++(?:\.\d++)?|\${_NAME}|last\(\))"""
_FUNCTION = r"(?:count|sum|string|number|name|local-name|normalize-space|string-length)"
_OPERAND = rf"(?>position\(\)|last\(\)|\d++|{_FUNCTION}\((?:{_BELOW})?\)|{_BELOW})"
_TEST = (
    rf"(?>(?:contains|starts-with)\({_OPERAND} *+, *+{_LITERAL}\)"
    rf"|{_OPERAND}(?: *+(?:!?=|[<>]=?) *+{_LITERAL})?)"
)
_CONDITION = rf"(?>not\({_TEST}\)|{_TEST})"
_STEP = rf"{_NODE}(?:\[ *+{_CONDITION}(?: ++(?:and|or) ++{_CONDITION})*+ *+\])*+"
# A descendant search from more than one node has to weed out duplicates, which takes quadratic time.
_PATH = rf"(?:\.?//|/{_STEP}//|\.?/)?{_STEP}(?:/{_STEP})*+"
_XPATH = re.compile(rf"{_FUNCTION}\({_PATH}\)|{_PATH}")


def check(path: Any) -> None:
    if not isinstance(path, str) or len(path) > _MAX_LENGTH or not _XPATH.fullmatch(path.strip()):
        raise Fault(
            f"The XPath {quoted(path)} is not one that an expression can take. Write a path downwards, "
            "with // only at its start and conditions that compare with a fixed value or a variable, "
            "as in //item[@size > 2]/@name."
        )


@FILTERS.add("xpath", str)
def _xpath(run: Run, value: str, path: str, /, namespaces: Any = None, **variables: Any) -> list[str]:
    run.step(_SET_UP)
    check(path)
    run.spend(len(value) * (2 + path.count("[") + path.count(" and ") + path.count(" or ")))
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True, load_dtd=False)
    try:
        root = etree.fromstring(value.lstrip("\ufeff \t\r\n").encode(), parser)
        dtd: Any = root.getroottree().docinfo.internalDTD
        if dtd is not None and dtd.entities():
            raise ValueError("the XML declares entities, which are not allowed")
        texts = {name: as_text(variable) for name, variable in variables.items()}
        found = etree.XPath(path, namespaces=namespaces, regexp=False, smart_strings=False)(root, **texts)
    except etree.LxmlError as error:
        raise ValueError(error) from None
    nodes = found if isinstance(found, list) else [found]
    run.step(len(nodes))
    return [run.weigh(_text(node)) for node in nodes]


def _text(node: Any) -> str:
    if isinstance(node, float):
        return str(int(node) if node.is_integer() else node)
    if isinstance(node, str):
        return node
    return (
        etree.tostring(node, method="text", encoding="unicode", with_tail=False)
        if len(node)
        else node.text or ""
    )
