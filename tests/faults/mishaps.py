"""Dispatchers and supervisors that meet with an accident at one exact point. Each runs as its own process."""

import os
import signal
from pathlib import Path

from django.db import connection
from django.utils.module_loading import import_string

from sluiceway.broker import shifts
from sluiceway.broker.dispatching import RedisBroker
from sluiceway.broker.taking import Taken, Taker
from sluiceway.dispatcher import housekeeping, recovery, service
from sluiceway.workers import supervisor


def _before(owner, name, accident):
    original = getattr(owner, name)

    def replacement(*arguments, **named):
        accident(*arguments, **named)
        return original(*arguments, **named)

    setattr(owner, name, replacement)


def _signal_once(marker, number):
    if not Path(marker).exists():
        Path(marker).touch()
        os.kill(os.getpid(), number)


def supervisor_whose_worker_dies_on_taking(marker):
    take = Taker.take

    def take_and_die(*arguments):
        answer = take(*arguments)
        if isinstance(answer, Taken):
            _signal_once(marker, signal.SIGKILL)
        return answer

    Taker.take = take_and_die
    supervisor.run([], None)


def supervisor_whose_takes_arrive_again():
    """Each take is sent twice, and the one before it arrives once more, as from a connection given up."""
    take, earlier = Taker.take, []

    def take_again(taker, *arguments):
        take(taker, *arguments)
        answer = take(taker, *arguments[:-1], False)
        if earlier:
            take(taker, *earlier.pop())
        earlier.append((*arguments[:-1], False))
        return answer

    Taker.take = take_again
    supervisor.run([], None)


def dispatcher_that_doubles_shifts_and_reports():
    enqueue, wait = shifts.enqueue, RedisBroker.wait
    earlier = []

    def wait_and_repeat(*arguments):
        snapshot = wait(*arguments)
        ended = [*earlier, *snapshot.ended, *snapshot.ended]
        earlier[:] = snapshot.ended
        return snapshot._replace(ended=ended)

    shifts.enqueue = lambda queue_id, count, redis: enqueue(queue_id, 2 * count, redis)
    RedisBroker.wait = wait_and_repeat
    service.run()


def dispatcher_that_dies_before_publishing(marker, what):
    """After the commit of its first "offers", or of its first "results"."""

    def accident(broker, gates):
        if any(gate.offers for gate in gates) if what == "offers" else broker.unacknowledged:
            _signal_once(marker, signal.SIGKILL)

    _before(RedisBroker, "publish", accident)
    service.run()


def dispatcher_that_freezes_in_its_recovery(marker):
    recover = recovery.recover

    def recover_and_freeze(memory, *arguments):
        recover(memory, *arguments)
        memory.flush()
        _signal_once(marker, signal.SIGSTOP)

    recovery.recover = recover_and_freeze
    service.run()


def with_short_patience_for_sqlite(function, *arguments):
    connection.settings_dict["OPTIONS"]["timeout"] = 0.5
    import_string(function)(*arguments)


def dispatcher_that_prunes_at_once():
    housekeeping.JOBS[:] = [(job, min(pause, 0.2)) for job, pause in housekeeping.JOBS]
    service.run()
