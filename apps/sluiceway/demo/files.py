"""The demo's folder, and the journals in which its stand-ins note what was done to them."""

import json
from pathlib import Path
from typing import Any

from sluiceway.conf import options


def folder() -> Path:
    return options().home / "demo"


def note(journal: str, **entry: Any) -> None:
    with (folder() / f"{journal}.jsonl").open("a", encoding="utf-8") as file:
        file.write(json.dumps(entry) + "\n")


def entries(journal: str) -> list[dict[str, Any]]:
    path = folder() / f"{journal}.jsonl"
    return list(map(json.loads, path.read_bytes().splitlines())) if path.exists() else []
