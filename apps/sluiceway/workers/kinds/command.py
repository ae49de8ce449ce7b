"""`command`: an argument list, run with no shell."""

from typing import Any

from sluiceway.workers.context import Context
from sluiceway.workers.programs.running import run_program


def run(context: Context, arguments: dict[str, Any]) -> Any:
    command = arguments["command"]
    return run_program(context, command, arguments["env"], subject=f'"{command[0]}"')
