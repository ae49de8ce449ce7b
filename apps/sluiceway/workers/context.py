"""The running attempt, as a task and the kinds see it."""

from collections.abc import Mapping
from threading import RLock
from typing import Any

from sluiceway import data
from sluiceway.broker.connection import namespace
from sluiceway.broker.messages import Job
from sluiceway.errors import Fail
from sluiceway.workers import databases
from sluiceway.workers.logs.flusher import flusher
from sluiceway.workers.logs.record import Record
from sluiceway.workers.masking import Mask, mask_for

LONGEST_MESSAGE = 500

_opening = RLock()


class _Secrets(dict[str, str]):
    def __missing__(self, name: str) -> str:
        raise Fail(f'The transition does not list the secret "{name}". Add it to its `secrets`.')

    def __repr__(self) -> str:
        return f"<secrets: {', '.join(self)}>"


class Context:
    """What `sluiceway.current()` gives."""

    # Not a context variable: a worker runs one attempt at a time, and a task's threads belong to it too.
    running: "Context | None" = None

    def __init__(self, job: Job) -> None:
        self.job = job
        self.mask: Mask | None = None
        self._secrets: Mapping[str, str] = {}
        self._record: Record | None = None
        # A test may run the attempt inside its own transaction, which the flusher could not join.
        self._live = not databases.in_transaction()

    @property
    def process_id(self) -> int:
        return self.job.process_id

    @property
    def action_id(self) -> int:
        return self.job.action_id

    @property
    def client_id(self) -> int:
        return self.job.client_id

    @property
    def workflow(self) -> str:
        return str(self.job.static["workflow"])

    @property
    def transition(self) -> str:
        return str(self.job.static["transition"])

    @property
    def index(self) -> int | None:
        """The position of this action's item in its loop, from 0; None outside a loop."""
        return self.job.index

    @property
    def attempt(self) -> int:
        """Counts from 1."""
        return self.job.attempt

    @property
    def idempotency_key(self) -> str:
        """The same on every attempt of this action, and different for every other action anywhere."""
        return f"{namespace().split(':')[1]}-{self.job.action_id}"

    @property
    def secrets(self) -> Mapping[str, str]:
        """The values of the secrets that the transition lists."""
        return _Secrets(self._secrets)

    def progress(self, done: float, total: float | None = None, message: str = "") -> None:
        """Say how far the task has come. Call it freely: only the latest is stored, twice a second."""
        counts = {"done": done, "total": total}
        if not (isinstance(done, int | float) and isinstance(total, int | float | None)):
            raise TypeError(f"Progress is counted in numbers, not {done!r} of {total!r}.")
        data.encode(counts)
        self.record.progress = counts | {"message": self.presentable(str(message), LONGEST_MESSAGE)}

    def entrust(self, secrets: Mapping[str, str]) -> None:
        self._secrets = secrets
        self.mask = mask_for(frozenset(secrets.values()))

    def presentable(self, text: str, limit: int) -> str:
        """Free text that is fit to store. It is masked first: half a secret would go unrecognised."""
        if self.mask:
            text = self.mask.text(text)
        if len(text) > limit:
            text = f"{text[: limit // 2]} [...] {text[-limit // 2 :]}"
        return data.storable(text)

    @property
    def record(self) -> Record:
        """Made at the first word, so that a silent attempt costs nothing."""
        if self._record is None:
            with _opening:
                self._record = self._record or Record(self.job, self.mask)
            if self._live:
                flusher.watch(self._record)
        return self._record

    def close(self) -> dict[str, Any]:
        """End the log, and return the fields of the result that carry its last piece."""
        if self._record is None:
            return {}
        position, text = self._record.end()
        if self._live:
            flusher.release(self._record)
        elif self._record.pending:
            self._record.store()
        return {"log": text, "log_position": position}


def current() -> Context:
    """The attempt that is running: its ids, idempotency key and secrets, and a way to report progress."""
    if Context.running is None:
        raise RuntimeError("sluiceway.current() works only inside a task that a worker is running.")
    return Context.running
