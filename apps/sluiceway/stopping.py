"""Turns SIGTERM and Ctrl-C into an event that a loop can wait on."""

import signal
from collections.abc import Callable
from threading import Event, Thread


def stop_on_signals(then: Callable[[], None]) -> Event:
    """`then` runs after each signal, to cut short whatever the loop is waiting for."""
    stopping = Event()

    def stop() -> None:
        stopping.set()
        then()

    # In a thread, because a handler may interrupt the very code that holds the locks which these need.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: Thread(target=stop, daemon=True).start())
    return stopping
