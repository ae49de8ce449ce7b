"""What one attempt has to say while it runs: its log, and how far it has come."""

import codecs
import time
from threading import RLock
from typing import Any

from django.db import transaction

from sluiceway.broker.messages import Job
from sluiceway.data import storable
from sluiceway.processes.models import Action, LogChunk
from sluiceway.workers.logs.buffer import LogBuffer
from sluiceway.workers.masking import Mask

RECENT = 500

_Decoder = codecs.getincrementaldecoder("utf-8")


class Stream:
    """One source of log text. Each has its own, since a character or a secret may span two writes."""

    def __init__(self, log: LogBuffer, mask: Mask | None) -> None:
        self._log = log
        self._mask = mask
        self._decoder = _Decoder("backslashreplace")
        self._held = ""
        self._recent = ""
        self._lock = RLock()

    def write(self, data: bytes, final: bool = False) -> None:
        with self._lock:
            text = self._decoder.decode(data, final)
            if self._mask:
                text = self._held + text
                text, self._held = (self._mask.text(text), "") if final else self._mask.so_far(text)
            if text:
                self._recent = (self._recent + text[-RECENT:])[-RECENT:]
                self._log.append(storable(text).encode())

    def end(self) -> None:
        self.write(b"", final=True)

    @property
    def last_line(self) -> str:
        return self._recent.rstrip().rpartition("\n")[2].strip()


class Record:
    def __init__(self, job: Job, mask: Mask | None) -> None:
        self.job = job
        self.log = LogBuffer()
        self.progress: dict[str, Any] | None = None
        self.opened_at = time.monotonic()
        self.touched = False  # Whether anything of it has been sent to the database.
        self._stored_progress: dict[str, Any] | None = None
        self._trimmed = range(0)
        self._mask = mask
        self._streams: dict[str, Stream] = {}

    def stream(self, name: str) -> Stream:
        return self._streams.get(name) or self._streams.setdefault(name, Stream(self.log, self._mask))

    def end(self) -> tuple[int, str]:
        """The position and text of the log's last piece, which travels with the result."""
        for stream in list(self._streams.values()):
            stream.end()
        if not self.touched:
            self.progress = None  # Nobody could have watched an attempt this short.
        return self.log.take_last()

    @property
    def pending(self) -> bool:
        return (
            bool(self.log)
            or self.progress is not self._stored_progress
            or len(self.log.left_out) != len(self._trimmed)
        )

    def store(self) -> None:
        """Write what is pending. After an error it is safe to call again."""
        self.touched = True
        self._store_log()
        if (progress := self.progress) is not self._stored_progress:
            Action.objects.filter(pk=self.job.action_id, ticket=self.job.ticket).update(progress=progress)
            self._stored_progress = progress

    def _store_log(self) -> None:
        pieces, left_out = self.log.unstored(), self.log.left_out
        if not pieces and left_out == self._trimmed:
            return
        mine = {"action_id": self.job.action_id, "attempt": self.job.attempt}
        with transaction.atomic():
            LogChunk.objects.bulk_create(
                [LogChunk(position=position, text=text.decode(), **mine) for position, text in pieces],
                batch_size=16,
            )
            if left_out:
                LogChunk.objects.filter(position__range=(left_out[0], left_out[-1]), **mine).delete()
        self._trimmed = left_out
        if pieces:
            self.log.mark_stored(pieces[-1])
