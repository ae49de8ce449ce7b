"""The standalone site as a user runs it: `up` and the other commands, on a data folder of their own."""

import os
import re
import subprocess
import sys
from contextlib import suppress

import psutil

from tests.harness import sandbox
from tests.harness.linux import die_with_parent
from tests.harness.waiting import wait_until


class Up:
    def __init__(self, process, log):
        self.process = process
        self.log = log

    @property
    def output(self):
        return self.log.read_text()

    def wait_for(self, pattern):
        def found():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.output)
            assert match or not ended, self.output
            return match

        return wait_until(found, 60, f'"{pattern}" in {self.log}')

    @property
    def url(self):
        return self.wait_for(r"ready at (http://[^/]+)/")[1]

    def parts(self):
        return psutil.Process(self.process.pid).children()

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)


class Standalone:
    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.program = [sys.executable, sandbox.CHECKOUT / "manage.py"]
        self.environ = sandbox.without_site_settings(os.environ) | {"SLUICEWAY_HOME": str(self.home)}
        del self.environ["DJANGO_SETTINGS_MODULE"]
        self.started = []

    def run(self, *arguments, status=0, typed="", **variables):
        result = subprocess.run(
            [*self.program, *map(str, arguments)],
            cwd=self.folder,
            env=self.environ | variables,
            input=typed,
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert result.returncode == status, result
        return result

    def up(self, *arguments, wrapper=(), **variables):
        """Start `up` on a free port, and return once it says that it is ready."""
        log = self.folder / f"up-{len(self.started) + 1}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*wrapper, *self.program, "up", "--port", "0", *arguments],
                cwd=self.folder,
                env=self.environ | variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                preexec_fn=die_with_parent,
            )
        self.started.append(Up(process, log))
        self.started[-1].wait_for("is ready")
        return self.started[-1]

    def close(self):
        for up in self.started:
            if up.process.poll() is None:
                for process in [up.process, *up.descendants()]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
                up.process.wait()
            print(up.output)


def living(processes):
    """Those that still run. An orphan may stay a zombie for a while, since reaping it is up to init."""
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found
