"""`script`: inline text, run by the interpreter on its `#!` line, else by `sh`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sluiceway.workers.context import Context
from sluiceway.workers.programs.running import run_program


def run(context: Context, arguments: dict[str, Any]) -> Any:
    text = context.job.static["script"]
    first_line = text.partition("\n")[0]
    # Naming the interpreter, where the kernel could find it, works in a folder mounted noexec too.
    interpreter = (first_line.startswith("#!") and first_line[2:].split()) or ["sh"]
    # A folder of its own, because interpreters load modules from beside the script.
    with TemporaryDirectory(prefix="sluiceway-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, "script")
        path.write_bytes(text.encode())
        command = [*interpreter, str(path), *arguments["args"]]
        return run_program(context, command, arguments["env"], subject="The script")
