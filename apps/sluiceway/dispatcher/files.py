"""Fires file triggers. A slow disk must not stall a tick, so this runs beside the ticks."""

import glob
import hashlib
import logging
import os
import stat
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from django.db import InterfaceError, OperationalError, transaction
from django.utils import timezone

from sluiceway import data
from sluiceway.broker import bell
from sluiceway.conf import options
from sluiceway.processes import firing, starting
from sluiceway.workflows.models import ArmedTrigger, SeenFile
from sluiceway.workflows.words import TriggerKind

logger = logging.getLogger(__name__)

# Seconds for which a file must look the same. Its own time of change is no evidence: a copy may keep the
# original's, and a file server's clock may differ from ours.
QUIET = 2.0
BATCH = 200
REVISIT = 86_400.0  # Seconds after which every file is looked up again, so that pruning spares its row.


class File(NamedTuple):
    """One file in one state. They sort oldest first."""

    modified_ns: int
    path: str
    size: int

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(os.fsencode(f"{self.modified_ns}:{self.size}:{self.path}")).hexdigest()

    @property
    def input(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "name": os.path.basename(self.path),
            "size": self.size,
            "modified_at": datetime.fromtimestamp(self.modified_ns / 1e9, UTC).isoformat(),
        }


@dataclass
class Watcher:
    """Remembers only to save work. The rows of `SeenFile` decide, so two dispatchers may both scan."""

    # For each trigger, since when each file has looked as it does, or None once it has been dealt with.
    _since: dict[tuple[int, int | None], dict[File, float | None]] = field(default_factory=dict)
    _revisited_at: float | None = None

    def scan(self, now: float) -> None:
        known, self._since = self._since, {}
        if self._revisited_at is None or now - self._revisited_at >= REVISIT:
            known, self._revisited_at = {}, now
        for trigger in firing.armed(TriggerKind.FILE):
            key = (trigger.pk, trigger.workflow.current_version_id)
            before = known.get(key, {})
            try:
                since = self._since[key] = {file: before.get(file, now) for file in _matches(trigger.subject)}
                whole = sorted(file for file, at in since.items() if at is not None and now - at >= QUIET)
                for start in range(0, len(whole), BATCH):
                    _fire(trigger, whole[start : start + BATCH])
                    since.update(dict.fromkeys(whole[start : start + BATCH]))
            except (InterfaceError, OperationalError):
                raise
            except Exception:
                logger.exception("The file trigger of workflow %s cannot fire.", trigger.workflow)


_watcher = Watcher()


def scan() -> None:
    _watcher.scan(time.monotonic())


def _matches(pattern: str) -> Iterator[File]:
    home = options().home
    for name in glob.iglob(pattern, root_dir=home, recursive=True):
        path = os.path.join(home, name)
        try:
            status = os.stat(path)
        except OSError:
            continue  # It was moved away since it was listed.
        if stat.S_ISREG(status.st_mode):
            yield File(status.st_mtime_ns, path, status.st_size)


@transaction.atomic
def _fire(trigger: ArmedTrigger, files: list[File]) -> None:
    seen = SeenFile.objects.filter(workflow=trigger.workflow)
    known = set(
        seen.filter(fingerprint__in=[f.fingerprint for f in files]).values_list("fingerprint", flat=True)
    )
    seen.filter(fingerprint__in=known).update(seen_at=timezone.now())
    for file in files:
        if file.fingerprint in known:
            continue
        path = data.storable(file.path)
        try:
            start = firing.prepare(trigger, file.input)
        except firing.Misfire as error:
            # It is not recorded as seen, so the deploy that corrects the trigger starts it.
            firing.note_outcome(trigger, f"{path}: {error}")
            continue
        if (
            start
            and seen.get_or_create(workflow=trigger.workflow, fingerprint=file.fingerprint, path=path)[1]
        ):
            starting.insert([start])
            firing.note_outcome(trigger)
            bell.ring_on_commit()
