"""Files name queue types and calendars; versions hold their ids, so that a rename breaks nothing."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from sluiceway.errors import did_you_mean
from sluiceway.queues.models import Calendar, QueueType
from sluiceway.workflows.files.problems import Path, Problem, quoted

_NOUNS = {"queue": "queue type", "calendar": "calendar"}


def _mentions(definition: dict[str, Any]) -> Iterator[tuple[Path, dict[str, Any], str]]:
    """Each section that names a queue type or a calendar, with its place and the key."""
    sections: list[tuple[Path, dict[str, Any]]] = [((), definition)]
    for part in ("transitions", "triggers"):
        sections += [((part, index), section) for index, section in enumerate(definition.get(part, []))]
    for path, section in sections:
        for key in _NOUNS:
            if key in section and not (key == "queue" and "{{" in str(section[key])):
                yield path, section, key


def queue_type_ids(definition: dict[str, Any]) -> set[int]:
    return {section[key] for _, section, key in _mentions(definition) if key == "queue"}


class Directory:
    """One client's queue types and calendars, as they are now."""

    def __init__(self, client_id: int) -> None:
        queue_types = QueueType.with_deleted.filter(client=client_id).values_list("pk", "name", "deleted_at")
        calendars = dict(Calendar.objects.filter(client=client_id).values_list("pk", "name"))
        self._names = {"queue": {pk: name for pk, name, _ in queue_types}, "calendar": calendars}
        self._ids = {
            "queue": {name: pk for pk, name, deleted_at in queue_types if not deleted_at},
            "calendar": {name: pk for pk, name in calendars.items()},
        }

    def problems_in(self, definition: dict[str, Any]) -> Iterator[Problem]:
        for path, section, key in _mentions(definition):
            if section[key] not in self._ids[key]:
                known = sorted(self._ids[key])
                hint = did_you_mean(section[key][:100], known) or (
                    f" Create it, or use one of: {', '.join(known[:20])}." if known else " Create it first."
                )
                yield Problem((*path, key), f"There is no {_NOUNS[key]} {quoted(section[key], 100)}.{hint}")

    def with_ids(self, definition: dict[str, Any]) -> dict[str, Any]:
        stored = deepcopy(definition)
        for _, section, key in _mentions(stored):
            section[key] = self._ids[key][section[key]]
        return stored

    def with_names(self, definition: dict[str, Any]) -> dict[str, Any]:
        named = deepcopy(definition)
        for _, section, key in _mentions(named):
            section[key] = self._names[key].get(section[key], f"deleted {_NOUNS[key]} {section[key]}")
        return named
