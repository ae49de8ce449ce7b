"""An action ends with its process tree. The worker is a child subreaper, so orphans come to it."""

import os
import signal
from contextlib import suppress
from subprocess import Popen

import psutil


def descendants() -> set[psutil.Process]:
    """All below this process. There are usually none, which one system call shows."""
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return set()
    return set(psutil.Process().children(recursive=True))


def end_tree(program: Popen[bytes], bystanders: set[psutil.Process]) -> None:
    """Kill and reap an unreaped program and all that it started. `bystanders` were there before it."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(program.pid, signal.SIGKILL)
    program.wait()
    spared = set(bystanders)
    # Each round's children are adopted as it dies, and are the next round.
    while orphans := [process for process in descendants() - spared if _is_orphan(process)]:
        for orphan in orphans:
            try:
                os.kill(orphan.pid, signal.SIGKILL)
                os.waitpid(orphan.pid, 0)
            except OSError:
                spared.add(orphan)  # It runs as another user now.


def _is_orphan(process: psutil.Process) -> bool:
    """The program led a new session, so a child in the worker's session was started by some task's thread."""
    try:
        return process.ppid() == os.getpid() and os.getsid(process.pid) != os.getsid(0)
    except (psutil.Error, ProcessLookupError):
        return False
