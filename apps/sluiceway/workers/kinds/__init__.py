"""The kinds of transition that need a worker.

Each module has one `run(context, arguments)`. It returns the output, or raises: `Fail` to fail for good,
`Deferred` to come back later, and `Errored` or anything else for a failure that `retries` covers.
"""

from collections.abc import Callable
from typing import Any

from sluiceway.states import Kind
from sluiceway.workers.context import Context
from sluiceway.workers.kinds import call, command, copy, email, http, script

KINDS: dict[str, Callable[[Context, dict[str, Any]], Any]] = {
    Kind.CALL: call.run,
    Kind.COMMAND: command.run,
    Kind.SCRIPT: script.run,
    Kind.HTTP: http.run,
    Kind.EMAIL: email.run,
    Kind.COPY: copy.run,
}
