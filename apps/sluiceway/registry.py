"""The Python functions that a `call` transition may reach. Nothing else can be called."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from sluiceway.errors import did_you_mean

Function = TypeVar("Function", bound=Callable[..., Any])

_tasks: dict[str, Callable[..., Any]] = {}


class UnknownTask(LookupError):
    """No function of that name is registered."""


def task(function: Function) -> Function:
    """Register a function, sync or async, as `module.function`. It stays an ordinary function."""
    _tasks[f"{function.__module__}.{function.__name__}"] = function
    return function


def discover() -> None:
    """Import each installed app's `tasks.py` and the modules in `SLUICEWAY_MODULES`, once."""
    # `sluiceway.task` must be importable before Django is set up.
    from sluiceway.conf import options

    _import(tuple(options().modules))


@cache
def _import(modules: tuple[str, ...]) -> None:
    from django.utils.module_loading import autodiscover_modules

    autodiscover_modules("tasks")
    for module in modules:
        import_module(module.strip())


def names() -> list[str]:
    discover()
    return sorted(_tasks)


def get(name: str) -> Callable[..., Any]:
    if name not in _tasks and name not in names():
        hint = did_you_mean(name, _tasks) or (
            " Decorate the function with @sluiceway.task, in an app's tasks.py or in SLUICEWAY_MODULES."
        )
        raise UnknownTask(f'There is no task "{name}".{hint}')
    return _tasks[name]
