"""The leading dispatcher's slow jobs. They run beside the ticks, so that none can hold one up."""

import logging
from collections.abc import Callable
from threading import Event, Thread

from django import db

from sluiceway.dispatcher import files
from sluiceway.dispatcher.alerts import deadlines, watching
from sluiceway.outages import DATABASE_OUTAGE
from sluiceway.processes import pruning

logger = logging.getLogger(__name__)

# Each job, and the seconds between two runs of it.
JOBS: list[tuple[Callable[[], object], float]] = [
    (files.scan, 1),
    (pruning.prune_what_is_due, 60),
    (pruning.prune_records, 600),
    (watching.watch, 10),
    (deadlines.watch_deadlines, 30),
]


class Housekeeper:
    def __init__(self, stopping: Event, leading: Callable[[], bool]) -> None:
        self.stopping, self.leading = stopping, leading

    def start(self) -> None:
        for job, pause in JOBS:
            Thread(target=self._repeat, args=(job, pause), name=job.__name__, daemon=True).start()

    def _repeat(self, job: Callable[[], object], pause: float) -> None:
        while not self.stopping.wait(pause):
            try:
                if self.leading():
                    job()
            except DATABASE_OUTAGE:
                db.connection.close()  # The dispatcher itself reports the outage.
            except Exception:
                logger.exception("The job %s failed, and will be tried again.", job.__name__)
