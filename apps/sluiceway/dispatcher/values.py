"""Recent inputs, outputs and loop items, so that expressions seldom wait for the database."""

import json
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

MAX_CHARACTERS = 8_000_000
ENTRY = 300  # What an entry costs besides its text.
ALWAYS_KEPT = 4  # However large they are: a long loop needs its items on every tick.
_UNREAD = object()


class Values:
    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, list[Any]] = OrderedDict()
        self._size = 0

    def keep_json(self, name: Hashable, text: str) -> None:
        self._keep(name, [len(text) + ENTRY, _UNREAD, text])

    def get(self, name: Hashable, find: Callable[[], Any]) -> Any:
        entry = self._entries.get(name)
        if entry is None:
            value = find()
            self._keep(name, [len(repr(value)) + ENTRY, value, None])
            return value
        self._entries.move_to_end(name)
        if entry[1] is _UNREAD:
            entry[1:] = json.loads(entry[2]), None
        return entry[1]

    def _keep(self, name: Hashable, entry: list[Any]) -> None:
        self._size += entry[0] - self._entries.pop(name, [0])[0]
        self._entries[name] = entry
        while self._size > MAX_CHARACTERS and len(self._entries) > ALWAYS_KEPT:
            self._size -= self._entries.popitem(last=False)[1][0]
