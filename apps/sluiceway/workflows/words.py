"""The fixed words of a workflow file, besides those that the whole engine shares."""

from collections.abc import Container

from sluiceway.states import Kind, Word

# Writing or deploying one of these takes a permission of its own.
SYSTEM_KINDS = frozenset({Kind.COMMAND, Kind.SCRIPT, Kind.HTTP, Kind.EMAIL, Kind.COPY})


class OutputFormat(Word):
    TEXT = "text"
    LINES = "lines"
    JSON = "json"
    XML = "xml"


class Method(Word):
    GET = "GET"
    HEAD = "HEAD"
    POST = "POST"
    PUT = "PUT"
    PATCH = "PATCH"
    DELETE = "DELETE"
    OPTIONS = "OPTIONS"


class TriggerKind(Word):
    CRON = "cron"
    EVENT = "event"
    MODEL = "model"
    FILE = "file"


class Overlap(Word):
    """What a schedule does while its earlier process has not ended."""

    QUEUE = "queue"
    SKIP = "skip"
    ALLOW = "allow"


def kind_of(transition: Container[str]) -> Kind:
    return next(kind for kind in Kind if kind in transition)


def trigger_kind_of(trigger: Container[str]) -> TriggerKind:
    return next(kind for kind in TriggerKind if kind in trigger)
