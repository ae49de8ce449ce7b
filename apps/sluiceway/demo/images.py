"""The task of `image-conversion`, and images to feed it."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import sluiceway

SIDE = 16
_SUBJECTS = ("Café am Fluß", "año nuevo", "l'été", "東京の夜")


@sluiceway.task
def summarise(names: list[str], errors: list[dict[str, Any]]) -> dict[str, Any]:
    failed = {names[error["index"]]: error["error"] for error in errors}
    return {"converted": [name for name in names if name not in failed], "failed": failed}


def make_images(folder: Path, count: int, unreadable: Collection[int] = ()) -> list[str]:
    """Write colour gradients in the plain PPM format, and return their names. Unreadable ones are cut off."""
    folder.mkdir(parents=True, exist_ok=True)
    names = [f"{_SUBJECTS[number % len(_SUBJECTS)]} {number:04}.ppm" for number in range(count)]
    for number, name in enumerate(names):
        pixels = [f"{x * SIDE} {y * SIDE} {number % 256}\n" for y in range(SIDE) for x in range(SIDE)]
        kept = pixels[:SIDE] if number in unreadable else pixels
        (folder / name).write_text(f"P3\n{SIDE} {SIDE}\n255\n{''.join(kept)}")
    return names
