"""A scratch folder with private servers, for one benchmark. Unlike the tests', PostgreSQL fsyncs."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from tests.harness import sandbox, wait_until
from tests.harness.linux import die_with_parent
from tests.harness.servers import PostgresServer, RedisServer


class DurablePostgres(PostgresServer):
    def command(self) -> list[Any]:
        return [*super().command(), "-c", "fsync=on"]


@contextmanager
def scratch(postgres: bool) -> Iterator[Path]:
    """Point this process's environment, and so its children's, at new servers."""
    with ExitStack() as stack:
        # Not in /tmp, which may be memory, where an fsync costs nothing.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sluiceway-", dir="/var/tmp")))
        folder.chmod(0o711)
        (folder / "book").touch()
        redis = RedisServer(folder / "redis")
        servers = [redis, DurablePostgres(folder / "postgres")] if postgres else [redis]
        for server in servers:
            server.start()
            stack.callback(server.stop)
        environment = sandbox.without_site_settings(os.environ) | {
            "BENCHMARK_FOLDER": str(folder),
            "PYTHONPATH": os.pathsep.join([str(sandbox.CHECKOUT / "apps"), str(sandbox.CHECKOUT)]),
            "DJANGO_SETTINGS_MODULE": "config.settings",
            "SLUICEWAY_HOME": str(folder / "home"),
            "REDIS_URL": redis.url,
        }
        if postgres:
            environment["DATABASE_URL"] = f"postgres://sluiceway@/{folder}/postgres/postgres"
        os.environ.clear()
        os.environ.update(environment)
        yield folder


@contextmanager
def running(command: list[Any], log: Path, ready: str) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("w") as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, preexec_fn=die_with_parent
        )
    try:
        wait_until(lambda: ready in log.read_text() or process.poll() is not None, 120, f"{command} to start")
        if process.poll() is not None:
            raise SystemExit(log.read_text())
        yield process
    finally:
        process.terminate()
        process.wait()


def fsync_milliseconds() -> float:
    """The median time to append 4 KB to a file on the benchmarks' disk, and fsync it."""
    times = []
    with tempfile.TemporaryFile(dir="/var/tmp", buffering=0) as file:
        for _ in range(200):
            began = time.perf_counter()
            file.write(bytes(4096))
            os.fsync(file.fileno())
            times.append(time.perf_counter() - began)
    return statistics.median(times) * 1000
