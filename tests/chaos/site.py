"""An installation spread over a `Network`: the servers, a dispatcher, and the worker hosts "a" and "b"."""

import json
from contextlib import contextmanager
from unittest.mock import patch

from django.db import connections

from sluiceway.operations import queue_types, workflows
from sluiceway.operations.access import Actor
from sluiceway.queues.models import Worker
from tests.chaos import network, tasks
from tests.chaos.book import Book, identity
from tests.harness import wait_until

HOST_LEASE = 3


@contextmanager
def servers_on(net, postgres, redis):
    """Move the test run's servers into the network. The test itself keeps to their unix sockets."""
    rules = postgres.folder / "hosts.conf"
    rules.write_text(f"local all all trust\nhost all all {network.DATABASE}/24 trust\n")
    rules.chmod(0o644)
    listening = {
        postgres: ["-h", network.DATABASE, "-c", f"hba_file={rules}"],
        redis: ["--port", "6379", "--bind", network.REDIS, "--protected-mode", "no"],
    }
    try:
        for server, options in listening.items():
            command = [*server.command(), *options]
            with net.inside("servers"), patch.object(server, "command", return_value=command):
                server.restart()
        connections.close_all()
        yield
    finally:
        for server in listening:
            server.restart()
        connections.close_all()


class Site:
    """The worker of "lock", and one of the two of "other", begin on host "a"."""

    def __init__(self, net, cluster):
        self.network, self.cluster = net, cluster
        self.book = Book(cluster.folder / "book")
        self._deploy("lock", retries=1, exclusive=True)
        self._deploy("other", retries=0, workers=2)
        self._run("d", "sluiceway.dispatcher.service.run")
        self.a = self._run("a", "sluiceway.workers.supervisor.run", [], None)
        wait_until(cluster.fully_staffed, 60, "host a")
        self.b = self._run("b", "sluiceway.workers.supervisor.run", [], None)
        moved = Worker.objects.filter(queue_type__name="other", host__pid=self.b.pid)
        wait_until(lambda: moved.exists() and cluster.fully_staffed(), 60, "host b to take its seats")

    def release(self, workflow):
        """Until then, the workflow's one action does not end."""
        (self.cluster.folder / workflow).touch()

    def runs(self, process):
        self.book.read_on()
        return [run for run in self.book.runs if run.action[0] == process.pk]

    def await_run(self, process, number=1):
        return wait_until(lambda: self.runs(process)[number - 1 :], 40, f"run {number} of {process}")[0]

    def lives_on(self, host, run):
        return run.worker in {identity(process.pid) for process in host.descendants()}

    def _deploy(self, name, retries, **queue):
        queue_types.create(Actor.system(), name=name, **queue)
        transition = {
            "name": name,
            "call": f"{tasks.__name__}.{tasks.hold.__name__}",
            "with": {"path": str(self.book.path), "until": str(self.cluster.folder / name)},
            "queue": name,
        }
        if retries:
            transition |= {"retries": retries, "retry_delay": "1ms"}
        workflows.import_file(
            Actor.system(), json.dumps({"name": name, "transitions": [transition]}).encode()
        )

    def _run(self, host, function, *arguments):
        return self.cluster.run(
            "tests.chaos.network.run_on",
            *(self.network.namespace(host), function, *arguments),
            home=self.cluster.folder / host,  # So that no file lock tells one host of another.
            redis_url=f"redis://{network.REDIS}",
            modules=(tasks.__name__,),
            host_lease=HOST_LEASE,
            dispatcher_lease=2,
        )
