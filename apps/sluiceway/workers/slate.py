"""Memory that a worker shares with its supervisor: what it runs, and results that may not be committed.

So the supervisor can speak for a worker that is busy, hung or dead. It trusts what it reads only while
the worker is frozen or dead; the worker writes in an order that is consistent at every instruction.
"""

import ctypes
import mmap
import os
import time

from sluiceway.broker.messages import Job, Report

SIZE = 128 * 1024 * 1024  # Room for the largest result. Only what is written takes memory.
FULL = 256 * 1024

_GENERATION, _RETIRE, _RUNNING, _ACTION, _TICKET, _SEQUENCE, _LENGTH = range(7)
_STARTED_AT, _BEGAN, _TIMEOUT = range(7, 10)
_RESULTS = mmap.PAGESIZE
_CLOSE_ON_EXEC = 1


class Slate:
    def __init__(self, descriptor: int, worker: str) -> None:
        self.descriptor, self.worker = descriptor, worker
        self._memory = mmap.mmap(descriptor, SIZE)
        self._numbers = memoryview(self._memory)[:_RESULTS].cast("q")
        self._times = memoryview(self._memory)[:_RESULTS].cast("d")

    @classmethod
    def create(cls, worker: str) -> "Slate":
        # Through the C library, because conda's Python is built without `os.memfd_create`.
        descriptor = ctypes.CDLL(None, use_errno=True).memfd_create(b"sluiceway-slate", _CLOSE_ON_EXEC)
        if descriptor < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        os.ftruncate(descriptor, SIZE)
        return cls(descriptor, worker)

    def close(self) -> None:
        self._numbers.release()
        self._times.release()
        self._memory.close()
        os.close(self.descriptor)

    # The supervisor writes these two.

    @property
    def generation(self) -> int:
        return self._numbers[_GENERATION]

    @generation.setter
    def generation(self, value: int) -> None:
        self._numbers[_GENERATION] = value

    @property
    def retire(self) -> bool:
        return bool(self._numbers[_RETIRE])

    def ask_to_retire(self) -> None:
        self._numbers[_RETIRE] = 1

    # The worker writes the rest, and the supervisor only once the worker is dead.

    def begin(self, job: Job, sequence: int, started_at: float, began: float) -> None:
        numbers, times = self._numbers, self._times
        numbers[_ACTION], numbers[_TICKET], numbers[_SEQUENCE] = job.action_id, job.ticket, sequence
        times[_STARTED_AT], times[_BEGAN], times[_TIMEOUT] = started_at, began, job.static["timeout"] or 0
        numbers[_RUNNING] = 1

    def finish(self, report: bytes) -> bool:
        """Keep a result. True if the worker should now wait until its results are committed."""
        start = _RESULTS + self._numbers[_LENGTH]
        self._memory[start : start + len(report) + 1] = report + b"\n"
        self._numbers[_LENGTH] += len(report) + 1
        self._numbers[_RUNNING] = 0
        return self._numbers[_LENGTH] > FULL

    @property
    def has_results(self) -> bool:
        return bool(self._numbers[_LENGTH])

    def wipe_results(self) -> None:
        length, self._numbers[_LENGTH] = self._numbers[_LENGTH], 0
        if length > 8 * FULL:
            self._memory.madvise(mmap.MADV_REMOVE, _RESULTS, SIZE - _RESULTS)

    def results(self) -> list[bytes]:
        return self._memory[_RESULTS : _RESULTS + self._numbers[_LENGTH]].splitlines()

    @property
    def sequence(self) -> int:
        return self._numbers[_SEQUENCE]

    @property
    def timeout(self) -> float:
        return self._times[_TIMEOUT]

    def glimpse(self) -> Report | None:
        """What seems to be running, and for how long. Cheap, and possibly torn."""
        numbers, times = self._numbers, self._times
        if not numbers[_RUNNING]:
            return None
        seconds = time.monotonic() - times[_BEGAN]
        return Report(numbers[_ACTION], numbers[_TICKET], self.worker, times[_STARTED_AT], seconds)

    def running(self) -> Report | None:
        """What a frozen or dead worker was running."""
        attempt = self.glimpse()
        if attempt and (results := self.results()) and Report.unpack(results[-1])[:2] == attempt[:2]:
            return None
        return attempt
