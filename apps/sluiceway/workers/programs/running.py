"""Start the program, read it until it exits, and judge how it ended."""

import os
import select
import signal
from collections.abc import Callable
from subprocess import DEVNULL, PIPE, STDOUT, Popen
from typing import Any

from sluiceway import data
from sluiceway.errors import Fail
from sluiceway.workers.context import Context
from sluiceway.workers.failures import Errored
from sluiceway.workers.programs import formats, leftovers
from sluiceway.workers.programs.environment import environment

READ_SIZE = 64 * 1024
# A leftover may hold the pipes open, so their end cannot be the only sign that the program has exited.
EXIT_CHECK_MS = 50


def run_program(context: Context, command: list[str], env: dict[str, str], subject: str) -> Any:
    """The program's output in the transition's format. `subject` names the program in messages."""
    output_format = context.job.static["output"]
    stdout = bytearray()

    def on_stdout(piece: bytes) -> None:
        context.record.stream("stdout").write(piece)
        if output_format:
            stdout.extend(piece)
            if len(stdout) > data.MAX_BYTES:
                raise Fail("The output is more than 10 MB. Write it to a file, and print the file's name.")

    def on_stderr(piece: bytes) -> None:
        context.record.stream("stderr").write(piece)

    bystanders = leftovers.descendants()
    # One pipe keeps the two streams in their true order. An output, or a secret that the other stream
    # could cut in two, needs them apart.
    program = _start(command, environment(context, env), apart=bool(output_format or context.mask))
    with program:
        pipes = _Pipes(program, on_stdout, on_stderr)
        try:
            while pipes.open and not _has_exited(program, os.WNOHANG):
                pipes.read(EXIT_CHECK_MS)
            _has_exited(program)
        finally:
            leftovers.end_tree(program, bystanders)
        pipes.drain()
    if program.returncode:
        raise Errored(f"{subject} {_ending(program.returncode)}{_last_words(context)}")
    return formats.parse(output_format, bytes(stdout)) if output_format else None


def _start(command: list[str], env: dict[str, str], apart: bool) -> Popen[bytes]:
    try:
        # In a session of its own it has no terminal to prompt on, and Ctrl-C does not cut a drain short.
        return Popen(
            command,
            bufsize=0,
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=PIPE if apart else STDOUT,
            env=env,
            start_new_session=True,
        )
    except OSError as error:
        hint = " A command has no shell: list its arguments singly." if " " in command[0] else ""
        raise Errored(f'"{command[0]}" could not be started: {error.strerror}.{hint}') from None
    except ValueError as error:
        raise Fail(f'"{command[0]}" could not be started: {error}.') from None


class _Pipes:
    def __init__(self, program: Popen[bytes], *readers: Callable[[bytes], None]) -> None:
        pipes = zip((program.stdout, program.stderr), readers, strict=True)
        self.open = {pipe.fileno(): reader for pipe, reader in pipes if pipe}
        self._poll = select.poll()
        for descriptor in self.open:
            self._poll.register(descriptor, select.POLLIN)

    def read(self, milliseconds: int) -> bool:
        ready = self._poll.poll(milliseconds)
        for descriptor, _ in ready:
            if piece := os.read(descriptor, READ_SIZE):
                self.open[descriptor](piece)
            else:
                self._poll.unregister(descriptor)
                del self.open[descriptor]
        return bool(ready)

    def drain(self) -> None:
        """Read what the pipes still hold, and no more: a writer that could not be killed may never stop."""
        for _ in range(32):
            if not (self.open and self.read(0)):
                return


def _has_exited(program: Popen[bytes], flags: int = 0) -> bool:
    """It stays unreaped, so that its id cannot pass to a stranger before its group is killed."""
    return os.waitid(os.P_PID, program.pid, os.WEXITED | os.WNOWAIT | flags) is not None


def _ending(code: int) -> str:
    if code > 0:
        return f"exited with code {code}"
    names = {member.value: member.name for member in signal.Signals}
    return f"was killed by {names.get(-code, f'signal {-code}')}"


def _last_words(context: Context) -> str:
    for name in ("stderr", "stdout"):
        stream = context.record.stream(name)
        stream.end()
        if stream.last_line:
            return f": {stream.last_line}"
    return "."
