"""Private Redis and PostgreSQL servers on unix sockets, which tests may stop and start."""

import os
import pwd
import shutil
import signal
import subprocess
from pathlib import Path

import redis

from tests.harness.linux import die_with_parent
from tests.harness.waiting import wait_until


class Server:
    stop_signal = signal.SIGTERM

    def __init__(self, folder):
        self.folder = folder
        self.folder.mkdir(mode=0o700)
        self.log = folder.with_suffix(".log")
        self.account = {}
        self.process = None

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def start(self):
        if self.running:
            return
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command(),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=die_with_parent,
                **self.account,
            )
        wait_until(lambda: not self.running or self.answers(), 60, f"{type(self).__name__} to answer")
        assert self.running, self.log.read_text()

    def stop(self, how=None):
        if self.running:
            self.process.send_signal(how or self.stop_signal)
            self.process.send_signal(signal.SIGCONT)
            self.process.wait()

    def restart(self):
        self.stop()
        self.start()


class RedisServer(Server):
    """It saves nothing, so it comes back from a restart empty, unless the test had it SAVE."""

    stop_signal = signal.SIGKILL

    def __init__(self, folder):
        super().__init__(folder)
        self.socket = folder / "socket"
        self.url = f"unix://{self.socket}"
        self.client = redis.Redis.from_url(self.url)

    def command(self):
        return ["redis-server", "--port", "0", "--unixsocket", self.socket, "--save", ""]

    def answers(self):
        try:
            return self.client.ping()
        except redis.RedisError:
            return False

    def flush(self):
        self.client.flushall()

    def reset(self):
        (self.folder / "dump.rdb").unlink(missing_ok=True)
        self.start()
        self.process.send_signal(signal.SIGCONT)
        self.flush()


class PostgresServer(Server):
    stop_signal = signal.SIGINT  # The "fast" shutdown, which drops its clients.

    def __init__(self, folder):
        super().__init__(folder)
        self.programs = _postgres_programs()
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        options = ["--username=sluiceway", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
        subprocess.run(
            [self.programs / "initdb", *options, "data"],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            check=True,
            **self.account,
        )

    def command(self):
        # Tests kill processes, never the machine, so nothing is lost without fsync.
        return [self.programs / "postgres", "-D", "data", "-k", self.folder, "-h", "", "-c", "fsync=off"]

    def answers(self):
        probe = [self.programs / "pg_isready", "-q", "-h", self.folder, "-U", "sluiceway", "-d", "postgres"]
        return subprocess.run(probe, check=False).returncode == 0

    def crash(self):
        """Stop with no checkpoint, so that the next start has to recover."""
        self.stop(signal.SIGQUIT)


def _postgres_programs():
    # Debian keeps the server's programs off the PATH.
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *filter(None, [shutil.which("initdb")])]
    assert found, "PostgreSQL is not installed. scripts/test installs it."
    return Path(found[0]).resolve().parent
