"""The parts of the site, and the order in which they start and stop."""

import logging
import socket
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TextIO

from django.conf import settings
from django.core.management import CommandError
from django.db import DatabaseError, connections
from django.db.models import Q

from sluiceway.broker import bell
from sluiceway.conf import options
from sluiceway.dispatcher import service
from sluiceway.management.launcher import redis_server, web
from sluiceway.management.launcher.children import Child
from sluiceway.management.launcher.family import Family
from sluiceway.queues.models import Engine, Host, Worker
from sluiceway.workers import supervisor

logger = logging.getLogger("sluiceway.up")

PATIENCE = 15  # Seconds after which a slow start says what it is waiting for.
QUICK_DEATHS = 3  # A part that dies this often before the site is ready will never start.


class Site:
    def __init__(self, listener: socket.socket, claim: TextIO) -> None:
        self.listener, self.claim = listener, claim
        self.redis: list[Child] = []
        self.demo: list[Child] = []
        if redis_socket := getattr(settings, "SLUICEWAY_REDIS_SOCKET", None):
            become_redis = partial(redis_server.become, redis_server.find_program(), Path(redis_socket))
            self.redis.append(self._part("Redis server", become_redis))
        else:
            redis_server.check_outside_server()
        self.web = Child("web server", lambda: web.Server(listener).run())
        self.dispatcher = self._part("dispatcher", service.run)
        self.workers = self._part("supervisor", lambda: supervisor.run([], None))
        self.workers.grace += options().drain_timeout

    def add_demo(self) -> None:
        self.demo.append(self._part("demo", lambda: import_module("sluiceway.demo").run()))
        self.demo[0].restarts = False

    def run(self, on_ready: Callable[[], None], on_stop: Callable[[], None]) -> None:
        family = Family(not_inherited=[self.claim])
        try:
            family.start(*self.redis)
            if self._await(family, bell.redis_answers, f"Redis, whose log is {redis_server.log_file()}"):
                family.start(self.dispatcher, self.workers, self.web)
            if self._await(family, self._is_ready, "the dispatcher and the workers"):
                family.start(*self.demo)
                on_ready()
            connections.close_all()
            family.watch()
            on_stop()
        finally:
            # Draining workers need the dispatcher to record their results, and may call the site or the demo.
            family.stop([self.workers], [self.dispatcher, self.web, *self.demo], self.redis)

    def _part(self, name: str, run: Callable[[], object]) -> Child:
        def without_the_port() -> None:
            self.listener.close()
            run()

        return Child(name, without_the_port)

    def _await(self, family: Family, condition: Callable[[], bool], what: str) -> bool:
        next_notice = time.monotonic() + PATIENCE

        def holds() -> bool:
            nonlocal next_notice
            for child in family.children:
                if child.quick_deaths >= QUICK_DEATHS:
                    where = redis_server.log_file() if child in self.redis else "the lines above"
                    raise CommandError(
                        f"The {child.name} ends as soon as it starts. See {where} for the cause."
                    )
            if time.monotonic() > next_notice:
                next_notice += PATIENCE
                logger.warning("Still waiting for %s.", what)
            return condition()

        return family.watch(until=holds)

    def _is_ready(self) -> bool:
        try:
            settled = Worker.objects.filter(Q(pid__isnull=False) | Q(status=Worker.Status.DOWN))
            return (
                bool(bell.dispatcher_pulse())
                and Host.objects.filter(pid=self.workers.pid or 0).exists()
                and settled.count() >= Engine.get().assigned_workers
            )
        except DatabaseError:
            connections.close_all()
            return False
