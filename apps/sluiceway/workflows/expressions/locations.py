"""Where a `copy` reads and writes. Data may name a file there, but not lead anywhere else."""

import re

from sluiceway.workflows.expressions.expression import Expression, ExpressionError, text, url
from sluiceway.workflows.expressions.values import Fault
from sluiceway.workflows.files.problems import quoted

_ORIGIN = re.compile(r"[^/]*://[^/]*")


def _origin(location: str) -> str:
    match = _ORIGIN.match(location)
    return match[0] if match else ""


def _ways_out(location: str) -> int:
    # In a URL, fsspec reads "::" as the start of another one.
    return location.split("/").count("..") + (location.count("::") if _origin(location) else 0)


def location(source: str) -> Expression:
    origin = _origin(source)
    if "{{" in origin:
        raise ExpressionError(
            source, "Write the protocol and the host out. Expressions may follow the first slash after them."
        )
    if origin.lower().startswith(("http://", "https://")):
        return url(source)

    def check(given: str) -> str:
        if _origin(given) != origin:
            raise Fault(f"It gives {quoted(given)}, but a protocol and a host come only from the definition.")
        if _ways_out(given) > _ways_out(source):
            raise Fault(f"It gives {quoted(given)}, which leads out of the folder in the definition.")
        return given

    return text(source).then(check)
