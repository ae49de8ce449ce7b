"""Real dispatchers and supervisors, each an operating-system process of its own."""

import multiprocessing
import multiprocessing.forkserver
import os
import signal
import sys
from contextlib import suppress

import psutil
from django.conf import settings as django_settings
from django.core.signals import setting_changed
from django.db.models import Count
from django.utils.module_loading import import_string

from sluiceway.broker import bell
from sluiceway.queues.models import QueueType, Worker
from tests.harness.linux import die_with_parent
from tests.harness.waiting import wait_until

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["tests.harness.preload", __name__])


class Part:
    """A handle on one process, in the manner of `subprocess.Popen`."""

    def __init__(self, name, process, log):
        self.name = name
        self.pid = process.pid
        self._process = process
        self._log = log

    @property
    def alive(self):
        return self._process.is_alive()

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    def descendants(self):
        return psutil.Process(self.pid).children(recursive=True)

    def send_signal(self, number):
        if self.alive:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)
        self.wait()

    def wait(self, timeout=30):
        """Return its exit code, or minus the signal that ended it."""
        self._process.join(timeout)
        assert not self.alive, f"{self.name} is still running after {timeout} s."
        return self._process.exitcode


class Cluster:
    """Settings are given as in `conf.Options` (`look_ahead=0`), or in capitals by their Django names."""

    def __init__(self, folder):
        self.folder = folder
        self.parts = []

    def dispatcher(self, **settings):
        return self.run("sluiceway.dispatcher.service.run", **settings)

    def supervisor(self, queues=(), max_workers=None, **settings):
        return self.run("sluiceway.workers.supervisor.run", list(queues), max_workers, **settings)

    def start(self, **settings):
        """Start a dispatcher and a supervisor, and return both once every worker is live."""
        parts = self.dispatcher(**settings), self.supervisor(**settings)

        def ready():
            for part in parts:
                assert part.alive, f"{part.name} ended as it started."
            return bell.dispatcher_pulse() and self.fully_staffed()

        wait_until(ready, 60, "the dispatcher and the workers to start")
        return parts

    def run(self, function, *arguments, **settings):
        """Call a function, given by its dotted name, in a new process."""
        name = f"{function.split('.')[-2]}-{len(self.parts) + 1}"
        log = self.folder / f"{name}.log"
        log.touch()
        process = _context.Process(target=_main, args=(function, arguments, settings, dict(os.environ), log))
        process.start()
        self.parts.append(Part(name, process, log))
        return self.parts[-1]

    def fully_staffed(self):
        seats = Worker.objects.filter(status=Worker.Status.SERVING, one_off=False).exclude(pid=None)
        live = dict(seats.order_by().values_list("queue_type").annotate(Count("pk")))
        return live == dict(QueueType.objects.filter(workers__gt=0).values_list("pk", "workers"))

    def processes(self):
        """Every living process that this cluster started, orphans included."""
        if not self.parts:
            return []
        living = []
        for process in psutil.Process(multiprocessing.forkserver._forkserver._forkserver_pid).children(True):
            with suppress(psutil.NoSuchProcess):
                if process.status() != psutil.STATUS_ZOMBIE:
                    living.append(process)
        return living

    def kill_everything(self):
        """A power cut: all are frozen first, so that none can react to another's death."""

        def sweep():
            living = self.processes()
            for number in (signal.SIGSTOP, signal.SIGKILL):
                for process in living:
                    with suppress(psutil.NoSuchProcess):
                        process.send_signal(number)
            return not living

        wait_until(sweep, what="the cluster's processes to die")
        for part in self.parts:
            part.wait()


def _main(function, arguments, settings, environ, log):
    die_with_parent()
    os.setsid()
    os.environ.clear()
    os.environ.update(environ)
    with log.open("ab") as output:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output.fileno(), stream.fileno())
            stream.reconfigure(line_buffering=True)
    for name, value in settings.items():
        setting = name if name.isupper() else f"SLUICEWAY_{name.upper()}"
        setattr(django_settings, setting, value)
        setting_changed.send(sender=None, setting=setting, value=value, enter=True)
    import_string(function)(*arguments)
