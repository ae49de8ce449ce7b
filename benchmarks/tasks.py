from typing import Any

import sluiceway
from benchmarks import book


@sluiceway.task
def step(group: int, position: int, seconds: float = 0) -> None:
    book.step(group, position, seconds)


@sluiceway.task
def echo(value: Any = None) -> Any:
    return value


@sluiceway.task
def fail_once() -> None:
    if sluiceway.current().attempt == 1:
        raise RuntimeError("The first attempt fails.")
