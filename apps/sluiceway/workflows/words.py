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


# These read the host's files and tables, so they take that permission too.
SYSTEM_TRIGGER_KINDS = frozenset({TriggerKind.MODEL, TriggerKind.FILE})

# The keys that go only with some kinds.
KEYS_BY_KIND: dict[Kind, tuple[str, ...]] = dict.fromkeys(Kind, ()) | {
    Kind.CALL: ("with",),
    Kind.COMMAND: ("env", "output"),
    Kind.SCRIPT: ("args", "env", "output"),
    Kind.WORKFLOW: ("with", "wait"),
}
TRIGGER_KEYS_BY_KIND: dict[TriggerKind, tuple[str, ...]] = {
    TriggerKind.CRON: ("timezone", "calendar", "input", "missed", "overlap"),
    TriggerKind.EVENT: ("when", "in_sequence"),
    TriggerKind.MODEL: ("when", "in_sequence"),
    TriggerKind.FILE: ("when", "in_sequence"),
}

# What a model trigger's `when` may say in one word.
SAVES = {"created": "{{ input.created }}", "updated": "{{ not input.created }}", "saved": "{{ true }}"}


def kind_of(transition: Container[str]) -> Kind:
    return next(kind for kind in Kind if kind in transition)


def trigger_kind_of(trigger: Container[str]) -> TriggerKind:
    return next(kind for kind in TriggerKind if kind in trigger)
