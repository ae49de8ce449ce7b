"""Keeps hold of a tree of processes on Linux. It signals only this process's own descendants."""

import ctypes
import os
import signal
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

import psutil

_SET_PARENT_DEATH_SIGNAL = 1
_SET_CHILD_SUBREAPER = 36


def die_with(parent: int) -> None:
    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, int(signal.SIGKILL))
    if os.getppid() != parent:
        os._exit(1)


def adopt_orphans() -> None:
    """A descendant whose parent dies becomes this process's child, so that none can slip away."""
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1)


def kill_descendants(spare: Collection[int] = (), seconds: float = 5) -> bool:
    """Kill and reap every child but these, with all below it. False if any is left when the time is up."""
    deadline = time.monotonic() + seconds
    # Each round's children are adopted as it dies, and are the next round.
    while doomed := [child for child in psutil.Process().children() if child.pid not in spare]:
        if time.monotonic() > deadline:
            return False
        for child in doomed:
            with suppress(psutil.Error):
                child.kill()
        psutil.wait_procs(doomed, timeout=0.05)
    return True


@contextmanager
def frozen(process: psutil.Process | None) -> Iterator[None]:
    """The process runs no code in this block, so what is read of it stays true."""
    thaw = False
    with suppress(psutil.NoSuchProcess):
        if process and process.status() != psutil.STATUS_STOPPED:
            process.suspend()
            thaw = True
            # One that waits for a disk stops as soon as it leaves the kernel.
            while process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_SLEEPING):
                time.sleep(0.0005)
    try:
        yield
    finally:
        if process and thaw:
            with suppress(psutil.NoSuchProcess):
                process.resume()


def describe_end(code: int) -> str:
    if code >= 0:
        return f"exited with status {code}"
    names = {number.value: f" ({number.name})" for number in signal.Signals}
    return f"was ended by signal {-code}{names.get(-code, '')}"
