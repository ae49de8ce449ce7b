"""One attempt, from the job that describes it to the result that reports it."""

import json
from typing import Any

from django.db import DatabaseError, InterfaceError

from sluiceway import data, registry
from sluiceway.broker.messages import Job, Result, Verdict
from sluiceway.errors import Fail
from sluiceway.workers import databases, failures
from sluiceway.workers.context import Context
from sluiceway.workers.kinds import KINDS
from sluiceway.workers.logs import capture
from sluiceway.workflows.expressions import ExpressionError, fill_secrets
from sluiceway.workflows.models import Secret
from sluiceway.workflows.models.secret import SecretUnavailable

LONGEST_ERROR = 4_000
LONGEST_TRACEBACK = 40_000
DATABASE_PAUSE = 5

_NOTHING = Result(Verdict.SUCCEEDED)


def warm_up() -> None:
    """Load what every worker needs, before they are forked. It opens no connection and starts no thread."""
    registry.discover()
    capture.prepare()


def execute(job: Job) -> Result:
    """Run the attempt in this thread. It never raises, and enforces no timeout: the supervisor does."""
    context = Context.running = Context(job)
    try:
        arguments = _with_secrets(context) if job.static["secrets"] else job.arguments
        output = KINDS[job.static["kind"]](context, arguments)
        result = _NOTHING if output is None else Result(Verdict.SUCCEEDED, _encode(context, output))
    except BaseException as error:
        result = _failure(context, error)
    Context.running = None
    log = context.close()
    return result._replace(**log) if log else result


def _with_secrets(context: Context) -> dict[str, Any]:
    job = context.job
    try:
        with databases.Guard():
            context.entrust(Secret.reveal(job.client_id, job.static["secrets"]))
    except (DatabaseError, InterfaceError) as error:
        raise failures.Deferred(f"Its secrets could not be read: {error}", DATABASE_PAUSE) from None
    except SecretUnavailable as error:
        raise Fail(str(error)) from None
    try:
        return fill_secrets(job.arguments, context.secrets) if "deferred" in job.arguments else job.arguments
    except ExpressionError as error:
        raise Fail(str(error)) from None


def _encode(context: Context, output: Any) -> str:
    try:
        text = data.encode(output)
        return data.encode(context.mask.data(json.loads(text))) if context.mask else text
    except data.BadData as error:
        raise Fail(f"The output {error}.") from None


def _failure(context: Context, error: BaseException) -> Result:
    message = context.presentable(failures.summary(error), LONGEST_ERROR)
    if isinstance(error, failures.Deferred):
        return Result(Verdict.DEFERRED, error=message, retry_after=error.seconds)
    return Result(
        Verdict.FAILED if isinstance(error, Fail) else Verdict.ERRORED,
        error=message,
        traceback=context.presentable(failures.trace(error), LONGEST_TRACEBACK),
    )
