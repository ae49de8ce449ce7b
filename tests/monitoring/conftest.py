import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from sluiceway.operations import workflows
from sluiceway.operations.access import Actor
from tests.admin.conftest import admin, chromium, page, staff, system  # noqa: F401


def deploy(name="flow", actor=None, step=None, **settings):
    transition = {"name": "work", "command": ["true"], **(step or {})}
    text = json.dumps({"name": name, **settings, "transitions": [transition]})
    return workflows.import_file(actor or Actor.system(), text).workflow


@pytest.fixture
def hook():
    """A webhook on loopback. It keeps what it is sent, and answers with `status`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies, server.status = [], 200
        server.url = f"http://127.0.0.1:{server.server_port}/hush-hush"
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
