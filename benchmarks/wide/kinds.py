"""Each kind of transition, four at a time, beside the bare call where there is one."""

import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context

import httpx

import sluiceway
from benchmarks import servers
from benchmarks.engines.ours import finish
from benchmarks.site import Site, in_a_row
from benchmarks.wide.timing import ECHO, loop, median_ms, processes_per_second, seconds, show
from tests.harness import wait_until

SERVER = """
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    def do_GET(self): self.wfile.write(b"HTTP/1.1 200 OK\\r\\nContent-Length: 2\\r\\n\\r\\n{}")
server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, "ready", flush=True)
server.serve_forever()
"""
_client = cache(httpx.Client)


def _run_true(_: int) -> None:
    subprocess.run(["true"], check=True, capture_output=True)


def _get(url: str, _: int) -> None:
    _client().get(url).raise_for_status()


def _bare(title: str, call: Callable[[int], None], count: int) -> None:
    with ProcessPoolExecutor(4, get_context("fork")) as pool:
        list(pool.map(call, range(16)))
        rate = count / seconds(lambda: list(pool.map(call, range(count), chunksize=50)))
    show(f"  {title}, in 4 processes", f"{rate:,.0f}/s")


def measure(up: Site) -> None:
    loop(up, "call", ECHO, 5000)
    loop(up, "command", {"command": ["true"]}, 1000)
    _bare("bare subprocess.run", _run_true, 1000)
    loop(up, "script", {"script": "exit 0"}, 1000)
    with servers.running([sys.executable, "-c", SERVER], up.folder / "http.log", "ready"):
        url = f"http://127.0.0.1:{(up.folder / 'http.log').read_text().split()[0]}/"
        loop(up, "http", {"http": {"method": "GET", "url": url}}, 2000)
        _bare("bare kept-alive httpx client", partial(_get, url), 2000)
    loop(up, "email, to files", {"email": {"to": "ops@example.com", "subject": "Done", "body": "Done."}}, 500)
    (up.folder / "source").write_bytes(bytes(1024))
    copy = {"from": f"{up.folder}/source", "to": f"{up.folder}/copy-{{{{ item }}}}", "overwrite": True}
    loop(up, "copy of 1 KB", {"copy": copy}, 500)
    loop(up, "delay of 1 ms", {"delay": "1ms"}, 5000)
    loop(
        up,
        "call that fails once",
        {"call": "benchmarks.tasks.fail_once", "retries": 1, "retry_delay": "1ms"},
        2000,
    )
    up.deploy("child", *in_a_row(ECHO))
    loop(up, "child workflow of one step", {"workflow": "child"}, 2000)

    up.deploy("signalled", *in_a_row({"signal": "go"}))
    waiting = sluiceway.start_many("signalled", [{}] * 1021)
    wait_until(lambda: waiting[-1].actions.exists())

    def wake(count: int) -> None:
        processes = [waiting.pop() for _ in range(count)]
        for process in processes:
            sluiceway.signal(process, "go")
        finish(processes)

    show("signal: one; 1,000", f"{median_ms(lambda: wake(1))}; {1000 / seconds(lambda: wake(1000)):,.0f}/s")
    passed_on = [ECHO | {"with": {"value": f"{{{{ outputs.s{n} }}}}"}} for n in range(2)]
    up.deploy("passing", *in_a_row(ECHO | {"with": {"value": "{{ input }}"}}, *passed_on), queue="steps")
    show("3 steps that pass their outputs on: 1,000", f"{3 * processes_per_second('passing', 1000):,.0f}/s")
