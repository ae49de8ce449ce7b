"""Hiding secrets in whatever an attempt leaves behind."""

import json
import re
from functools import lru_cache
from html import escape
from typing import Any
from urllib.parse import quote_from_bytes

from sluiceway.workflows.models import Secret

HIDDEN = "***"


def _spellings(character: str) -> list[str]:
    """One character as it is, and as JSON, Python, URLs, HTML and shells escape it. The longest is first."""
    if character.isascii() and character.isalnum():
        return [character]
    data = character.encode()
    percent = "".join(f"%{byte:02X}" for byte in data)
    backslashed = {
        json.dumps(character)[1:-1],
        ascii(character)[1:-1],
        repr(data)[2:-1],
        f"\\u{ord(character):04x}",
        f"\\u{ord(character):04X}",
        f"\\{character}",
    }
    found = {character, percent, percent.lower(), quote_from_bytes(percent.encode()), escape(character)}
    found |= backslashed | {json.dumps(spelling)[1:-1] for spelling in backslashed}
    found |= {f"&#{ord(character)};", *{" ": ["+"], "'": ["'\"'\"'", "'\\''"]}.get(character, [])}
    return sorted(found, key=len, reverse=True)


class Mask:
    """Escaping is matched character by character, because no two encoders escape the same set."""

    def __init__(self, values: frozenset[str]) -> None:
        # A value's lines are hidden singly too: programs indent them, and `output: lines` parts them.
        lines = {line.strip() for value in values for line in value.splitlines()}
        texts = values | {line for line in lines if len(line) >= Secret.SHORTEST}
        spelt = [[_spellings(character) for character in text] for text in sorted(texts, key=len)[::-1]]
        self._longest = max(sum(len(choices[0]) for choices in text) for text in spelt)
        self._pattern = re.compile(
            "|".join(
                "".join(f"(?:{'|'.join(map(re.escape, choices))})" for choices in text) for text in spelt
            )
        )

    def text(self, text: str) -> str:
        return self._pattern.sub(HIDDEN, text)

    def so_far(self, text: str) -> tuple[str, str]:
        """Split unfinished text into what is safe to show, masked, and an end that may begin a secret."""
        cut = max(text.rfind("\n") + 1, len(text) - self._longest)
        shown, done = [], 0
        for match in self._pattern.finditer(text):
            if match.start() >= cut:
                break
            shown += [text[done : match.start()], HIDDEN]
            done = match.end()
        cut = max(cut, done)
        return "".join([*shown, text[done:cut]]), text[cut:]

    def data(self, value: Any) -> Any:
        """A plain JSON value with its texts, keys and numbers masked."""
        match value:
            case str():
                return self.text(value)
            case list():
                return [self.data(item) for item in value]
            case dict():
                return {self.text(key): self.data(item) for key, item in value.items()}
            case int() | float() if self._pattern.search(json.dumps(value)):
                return HIDDEN
        return value


mask_for = lru_cache(maxsize=32)(Mask)
