import gzip
import json
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest

from sluiceway.broker.messages import Verdict
from sluiceway.queues.models import Engine
from tests.kinds.conftest import Attempt


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(
            SimpleNamespace(path=self.path, headers=self.headers, body=body, peer=self.client_address)
        )
        answer = self.server.answers.pop(0) if self.server.answers else (200, {}, b"")
        if answer is None:
            self.close_connection = True
            return
        status, headers, content = answer
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    servers = []

    def serve(*answers):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.answers, server.seen = list(answers), []
        server.url = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def http(db):
    def http(url, method="GET", headers=None, secrets=(), **more):
        arguments = {"method": method, "url": url, "headers": headers or {}, **more}
        return Attempt("http", arguments, action_id=12, secrets=list(secrets))

    return http


def test_a_request_carries_its_json_and_the_idempotency_key(http, serve):
    server = serve((201, {"Content-Type": "application/vnd.api+json", "X-Id": "7"}, b'{"label": "L1"}'))
    output = http(f"{server.url}/labels", "POST", {"X-Name": "Zoë"}, json={"to": "Köln"}).output
    assert (output["status"], output["headers"]["x-id"], output["body"]) == (201, "7", {"label": "L1"})
    (request,) = server.seen
    assert json.loads(request.body) == {"to": "Köln"}
    assert request.headers["Content-Type"] == "application/json"
    assert request.headers["Idempotency-Key"] == f"{Engine.get().installation}-12"


@pytest.mark.parametrize(
    ("content_type", "content", "body"),
    [
        ("text/plain; charset=latin-1", b"caf\xe9", "café"),
        ("text/plain", b"[1]", "[1]"),
        ("application/json", b"\xef\xbb\xbf[1]", [1]),
        ("application/json", b"OK", "OK"),
    ],
)
def test_a_body_is_read_by_its_content_type(http, serve, content_type, content, body):
    assert http(serve((200, {"Content-Type": content_type}, content)).url).output["body"] == body


def test_actions_share_the_connection_but_not_cookies(http, serve):
    server = serve((200, {"Set-Cookie": "session=1; Path=/"}, b""))
    http(server.url)
    http(server.url)
    first, second = server.seen
    assert first.peer == second.peer
    assert "Cookie" not in second.headers


@pytest.mark.parametrize(
    ("status", "verdict"), [(503, Verdict.ERRORED), (404, Verdict.FAILED), (429, Verdict.DEFERRED)]
)
def test_the_status_decides_what_happens_next(http, serve, status, verdict):
    server = serve((status, {}, b"not\ntoday"))
    attempt = http(f"{server.url}/labels?key=1")
    assert attempt.verdict == verdict
    assert attempt.error.startswith(f"GET {server.url}/labels answered {status} ")
    assert attempt.error.endswith(": not today")


@pytest.mark.parametrize(("header", "seconds"), [("7", 7), ("0", 0.1), ("soon", 5), ("9" * 30, 86_400)])
def test_a_429_pauses_for_the_seconds_it_names(http, serve, header, seconds):
    assert http(serve((429, {"Retry-After": header}, b"")).url).result.retry_after == seconds


def test_a_429_pauses_until_the_date_it_names(http, serve):
    server = serve((429, {"Retry-After": formatdate(time.time() + 3600, usegmt=True)}, b""))
    assert 3500 < http(server.url).result.retry_after <= 3600


def test_a_dropped_connection_may_be_retried(http, serve):
    attempt = http(serve(None).url)
    assert attempt.verdict == Verdict.ERRORED
    assert "got no answer" in attempt.error


def test_redirects_are_followed_on_the_same_host_only(http, serve):
    other = serve()
    server = serve((307, {"Location": "/moved"}, b""), (302, {"Location": other.url}, b""))
    attempt = http(server.url, "POST", json=[1])
    assert [(request.path, request.body) for request in server.seen] == [("/", b"[1]"), ("/moved", b"[1]")]
    assert (attempt.verdict, other.seen) == (Verdict.FAILED, [])


def test_a_circle_of_redirects_ends(http, serve):
    assert "more than 10 times" in http(serve(*[(302, {"Location": "/"}, b"")] * 20).url).error


def test_an_answer_is_limited_by_its_unpacked_size(http, serve):
    attempt = http(serve((200, {"Content-Encoding": "gzip"}, gzip.compress(b"0" * 11_000_000))).url)
    assert attempt.verdict == Verdict.FAILED
    assert "more than 10 MB" in attempt.error


def test_a_value_cannot_add_a_header(http, serve):
    server = serve()
    assert http(server.url, headers={"X-Name": "a\r\nX-Admin: 1"}).verdict == Verdict.FAILED
    assert server.seen == []


def test_a_secret_that_the_server_repeats_is_masked(http, serve, token):
    echo = json.dumps({"token": token}).encode()
    server = serve((200, {"Content-Type": "application/json"}, echo), (401, {}, echo))
    assert http(server.url, secrets=["token"]).output["body"] == {"token": "***"}
    assert http(server.url, secrets=["token"]).error.endswith('{"token": "***"}')
