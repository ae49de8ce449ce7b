"""The faults, and the repairs that follow them a moment later. Only the run's own processes are signalled."""

import shutil
import signal
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import psutil

from sluiceway.broker import bell, shifts
from tests.chaos.book import identity
from tests.chaos.workload import SIZES

SETTINGS = {"dispatcher_lease": 2, "host_lease": 6, "drain_timeout": 2}
SUPERVISORS, DISPATCHERS = 3, 2
# Out of 220.
SHARES = {
    "kill_worker": 48,
    "kill_keeper": 6,
    "kill_supervisor": 16,
    "drain_supervisor": 6,
    "kill_dispatcher": 14,
    "freeze_dispatcher": 4,
    "empty_redis": 20,
    "restart_redis": 14,
    "restore_redis": 16,
    "restart_postgres": 6,
    "crash_postgres": 6,
    "stop_queue": 14,
    "resize_queue": 14,
    "modify_slots": 14,
    "cut_power": 2,
    "repeat_shifts": 20,
}
TOGETHER = 0.3  # The chance that a fault strikes with the one before it.


def schedule(random, count, actions, postgres):
    """Each fault, with the number of actions that have begun when it strikes."""
    shares = {name: share for name, share in SHARES.items() if postgres or "postgres" not in name}
    # Taken in proportion, so that a short run too has one of each kind.
    turns = sorted((turn / share, name) for name, share in shares.items() for turn in range(count))
    names = [name for _, name in turns[:count]]
    random.shuffle(names)
    marks = []
    for number in range(count):
        alone = int((number + random.random()) * actions * 0.97 / count)
        marks.append(marks[-1] if marks and random.random() < TOGETHER else alone)
    return list(zip(marks, names, strict=True))


class Faults:
    def __init__(self, cluster, redis, postgres, operator, book, random):
        self.cluster, self.redis, self.postgres = cluster, redis, postgres
        self.operator, self.book, self.random = operator, book, random
        self.dispatchers, self.supervisors, self.frozen = [], [], []
        self.repairs = []
        self.struck, self.overlapping = Counter(), 0
        self.staff()

    def strike(self, name):
        """False if it found nothing to strike, and must be tried again."""
        overlaps = bool(self.repairs)
        if getattr(self, name)() is False:
            return False
        with (self.cluster.folder / "faults.log").open("a") as log:
            print(
                f"{datetime.now(UTC):%T.%f} ({time.monotonic_ns()}) {len(self.book.runs)} runs: {name}",
                file=log,
            )
        self.struck[name] += 1
        self.overlapping += overlaps
        return True

    def repair(self):
        for due in [repair for repair in self.repairs if repair[0] <= time.monotonic()]:
            self.repairs.remove(due)
            due[1]()

    def staff(self):
        while len(self.dispatchers) < DISPATCHERS:
            self.dispatchers.append(self.cluster.dispatcher(**SETTINGS))
        while len(self.supervisors) < SUPERVISORS:
            # With a data folder of its own it is as good as remote: only its lease tells of its death.
            remote = self.postgres and self.random.random() < 0.15
            home = {"home": self.cluster.folder / f"home-{len(self.cluster.parts)}"} if remote else {}
            self.supervisors.append(self.cluster.supervisor(**SETTINGS, **home))

    def kill_worker(self):
        workers = [worker for keeper in self._keepers() for worker in _children(keeper)]
        self.book.read_on()
        busy = [
            each for each in workers if (run := self.book.latest.get(identity(each.pid))) and not run.ended
        ]
        return self._kill_one(busy or workers)

    def kill_keeper(self):
        return self._kill_one(self._keepers())

    def kill_supervisor(self):
        return self._end_one(self.supervisors, signal.SIGKILL)

    def drain_supervisor(self):
        return self._end_one(self.supervisors, signal.SIGTERM)

    def kill_dispatcher(self):
        return self._end_one(self.dispatchers, signal.SIGKILL, self._leader())

    def freeze_dispatcher(self):
        """For longer than its lease, so that it wakes to find that another leads."""
        if not (leader := self._leader()) or leader in self.frozen:
            return False
        leader.send_signal(signal.SIGSTOP)
        self.frozen.append(leader)
        self.repairs.append((time.monotonic() + SETTINGS["dispatcher_lease"] + 0.5, self._thaw))
        return True

    def empty_redis(self):
        return self.redis.running and self.redis.flush()

    def restart_redis(self):
        return self._take_down(self.redis, self.redis.stop)

    def restore_redis(self):
        """It comes back from a snapshot, whose offers have been run in the meantime."""
        if not self.redis.running:
            return False
        self.redis.client.save()
        snapshot = self.redis.folder / "dump.rdb"
        time.sleep(self.random.uniform(0.05, 0.3))
        self.redis.restart()
        shutil.move(snapshot, snapshot.with_suffix(".used"))
        return True

    def repeat_shifts(self):
        """Every worker is called to work, though there are not slots for all."""
        if not self.redis.running:
            return False
        for name, queue_id in self.operator.queues.items():
            shifts.enqueue(queue_id, max(SIZES[name]), self.redis.client)
        return True

    def restart_postgres(self):
        return self._take_down(self.postgres, self.postgres.stop)

    def crash_postgres(self):
        return self._take_down(self.postgres, self.postgres.crash)

    def stop_queue(self):
        name, wish = self.random.choice(list(SIZES)), self.operator.wishes.append
        wish(partial(self.operator.stop, name))
        self._later(partial(wish, partial(self.operator.start, name)), longest=1.5)

    def resize_queue(self):
        name = self.random.choice(list(SIZES))
        sizes = set(SIZES[name]) - {self.operator.limits[name].workers.settings[-1].value}
        self.operator.wishes.append(partial(self.operator.resize, name, self.random.choice(sorted(sizes))))

    def modify_slots(self):
        slots = {1, 2, 3} - {self.operator.limits["limited"].slots.settings[-1].value}
        self.operator.wishes.append(
            partial(self.operator.modify, "limited", self.random.choice(sorted(slots)))
        )

    def cut_power(self):
        self.cluster.kill_everything()
        self.dispatchers.clear()
        self.supervisors.clear()
        self.restart_redis()
        if self.postgres:
            self.crash_postgres()
        self._later(self.staff)

    def _later(self, repair, longest=0.4):
        self.repairs.append((time.monotonic() + self.random.uniform(0.05, longest), repair))

    def _take_down(self, server, stop):
        if not server.running:
            return False
        stop()
        self._later(server.start)
        return True

    def _thaw(self):
        self.frozen.pop(0).send_signal(signal.SIGCONT)

    def _leader(self):
        name = bell.dispatcher_pulse().get("name", "")
        return next((part for part in self.dispatchers if name.endswith(f":{part.pid}")), None)

    def _keepers(self):
        living = [psutil.Process(part.pid) for part in self.supervisors if part.alive]
        return [keeper for supervisor in living for keeper in _children(supervisor)]

    def _kill_one(self, processes):
        with suppress(psutil.NoSuchProcess):
            if processes:
                self.random.choice(processes).kill()
                return True
        return False

    def _end_one(self, parts, number, preferred=None):
        if not parts:
            return False
        part = preferred or self.random.choice(parts)
        parts.remove(part)
        part.send_signal(number)
        self._later(self.staff)
        return True


def _children(process):
    with suppress(psutil.NoSuchProcess):
        return process.children()
    return []
