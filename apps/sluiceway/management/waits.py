"""Why something waits and when it will be done, as the commands print it."""

import shlex
from dataclasses import asdict
from typing import Any

from sluiceway.dispatcher.forecasting.prospects import Prospect
from sluiceway.dispatcher.forecasting.survey import Basis
from sluiceway.operations.why.wait import Verb, Wait

COMMANDS = {
    Verb.RESUME_PROCESS: "process resume {id}",
    Verb.RETRY: "process retry {id}",
    Verb.PRIORITISE: "process priority real_time {id}",
    Verb.SIGNAL: "process signal {name} {id}",
    Verb.RESUME_WORKFLOW: "workflow resume {name}",
    Verb.RESUME_CLIENT: "client resume {id}",
    Verb.ENABLE_WORKFLOWS: "engine enable",
    Verb.START_QUEUE: "queue start {name}",
    Verb.MODIFY_QUEUE: "queue modify {name} --max-slots 1",
    Verb.RESIZE: "queue resize {name} 1",
    Verb.IGNORE_QUEUE: "action ignore-queue {id}",
    Verb.RUN_NOW: "action run-now {id}",
    Verb.APPROVE: "action approve {id}",
}


def prospect(found: Prospect | None, as_json: bool) -> dict[str, Any]:
    unknown = found and found.unknown
    if as_json:
        known = found and found.finishes_at and found
        return {
            "forecast": known
            and {name: getattr(known, name) for name in ("starts_at", "finishes_at", "basis")},
            "forecast_unknown": unknown and {"code": unknown.code, "message": unknown.message},
        }
    if found is None:
        return {}
    word = "earliest" if found.basis is Basis.PART else "expected"
    finish = f"Unknown. {unknown.message}" if unknown else found.finishes_at
    return {f"{word}_start": found.starts_at, f"{word}_finish": finish}


def reason(wait: Wait | None, as_json: bool) -> dict[str, Any]:
    """With --json, as the REST API gives it."""
    if wait is None:
        return {"waiting_reason": None}
    release = wait.release
    if not as_json:
        command = release and COMMANDS[release.verb].format(id=release.target, name=shlex.quote(release.name))
        return {"waits": wait.message, "held_by": [h.name for h in wait.holders], "release_with": command}
    return {
        "waiting_reason": {
            "code": wait.code,
            "message": wait.message,
            "action": wait.action,
            "place": wait.place and wait.place._asdict(),
            "holders": list(map(asdict, wait.holders)),
            "until": wait.until,
            "release": release and {"verb": release.verb, "target": release.target},
        }
    }
