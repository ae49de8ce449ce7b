"""A host's workers and the keepers that they are forked from."""

import logging
import signal
from contextlib import suppress
from typing import IO

import psutil

from sluiceway.queues.models import Worker
from sluiceway.workers import tree
from sluiceway.workers.keeper import Spawn
from sluiceway.workers.keepers import Keeper
from sluiceway.workers.seat import Seat

logger = logging.getLogger(__name__)


class Crew:
    def __init__(self, host_name: str, lock: IO[str]) -> None:
        self.host_name, self.lock = host_name, lock
        self.keepers = [Keeper.fork()]  # New workers come from the last. With none left, the host stops.
        self.seats: dict[int, Seat] = {}

    @property
    def living(self) -> list[Seat]:
        return [seat for seat in self.seats.values() if not seat.dead]

    def spawn(self, row: Worker, generation: int) -> None:
        """Unless the keeper is still loading."""
        if self.keepers and (keeper := self.keepers[-1]).ready:
            seat = self.seats[row.pk] = Seat(row.pk, row.queue_type_id, f"{self.host_name}/{row.pk}", keeper)
            seat.slate.generation = generation
            with suppress(ConnectionError):  # Its death is noticed when its pipe is read.
                keeper.spawn(
                    Spawn(row.pk, row.queue_type_id, seat.slate.worker, row.one_off), seat.slate.descriptor
                )

    def reload(self) -> None:
        self.keepers.append(Keeper.launch(self.lock))

    def listen(self, keeper: Keeper) -> Seat | None:
        """Read one message. Returns the seat whose worker has been born, if that is the news."""
        try:
            news = keeper.news()
        except (EOFError, ConnectionError):
            self._lose(keeper)
            return None
        if news is None:
            return None
        seat = self.seats[news.seat_id]
        if news.exit_code is None:
            with suppress(psutil.NoSuchProcess):
                seat.process = psutil.Process(news.pid)
            return seat
        how = tree.describe_end(news.exit_code)
        seat.bury(how)
        if news.exit_code and not (seat.cause or seat.dismissed_at):
            logger.warning("Worker %s %s, and is replaced.", seat.slate.worker, how)
        return None

    def dismiss_old_keepers(self, all_of_them: bool = False) -> None:
        """Once a newer one has loaded, and their own workers are gone."""
        if all_of_them or (len(self.keepers) > 1 and self.keepers[-1].ready):
            in_use = set() if all_of_them else {self.keepers[-1], *(seat.keeper for seat in self.living)}
            for keeper in [keeper for keeper in self.keepers if keeper not in in_use]:
                self.keepers.remove(keeper)
                keeper.dismiss()

    def _lose(self, keeper: Keeper) -> None:
        was_newest = keeper is self.keepers[-1]
        self.keepers.remove(keeper)
        code_is_broken = keeper.wait() != -signal.SIGKILL and not keeper.ready
        if not code_is_broken:
            logger.warning("The workers' keeper died. Its workers are replaced.")
        elif self.keepers:
            logger.error("The task code cannot be loaded. The old code stays.")
        while not tree.kill_descendants(spare=[other.pid for other in self.keepers]):
            logger.warning("Waiting for a process that an action started, and that cannot be killed.")
        for seat in self.living:
            if seat.keeper is keeper:
                seat.bury("died with its keeper")
        if was_newest and not code_is_broken:
            self.reload()
