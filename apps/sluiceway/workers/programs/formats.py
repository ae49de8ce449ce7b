"""What `output` makes of a program's stdout."""

import json
from collections.abc import Callable
from typing import Any

from lxml import etree

from sluiceway.errors import Fail


def _decode(stdout: bytes) -> str:
    return stdout.decode("utf-8-sig", "backslashreplace")


def _text(stdout: bytes) -> str:
    text = _decode(stdout)
    return text[:-1].removesuffix("\r") if text.endswith("\n") else text


def _lines(stdout: bytes) -> list[str]:
    # Not `splitlines`, which also breaks at characters that a file's name may hold.
    text = _decode(stdout).replace("\r\n", "\n")
    return text.removesuffix("\n").split("\n") if text else []


def _xml(stdout: bytes) -> str:
    """Written out again, so that the text needs no declared encoding and no DTD to be read."""
    parser = etree.XMLParser(resolve_entities="internal", no_network=True)  # type: ignore[arg-type]
    return etree.tostring(etree.fromstring(stdout, parser), encoding="unicode")


_FORMATS: dict[str, Callable[[bytes], Any]] = {
    "text": _text,
    "lines": _lines,
    "json": json.loads,
    "xml": _xml,
}


def parse(name: str, stdout: bytes) -> Any:
    try:
        return _FORMATS[name](stdout)
    except (ValueError, RecursionError, etree.XMLSyntaxError) as error:
        reason = error if stdout.strip() else "nothing was printed"
        raise Fail(f"The output is not {name.upper()}: {reason}. Print all else to stderr.") from None
