"""A parcel carrier on loopback that sells labels: rate-limited, and now and then out of order."""

import json
import time
from collections import Counter, deque
from hmac import compare_digest
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random
from threading import Lock
from typing import Any

from sluiceway.demo import files

REQUESTS_PER_SECOND = 100


class Carrier(ThreadingHTTPServer):
    def __init__(self, port: int, token: str) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.authorization = f"Bearer {token}".encode()
        self._lock = Lock()
        self._arrivals: deque[float] = deque(maxlen=REQUESTS_PER_SECOND)
        self._tries: Counter[str] = Counter()
        self._labels = {sale["key"]: sale["label"] for sale in files.entries("labels")}

    def sell(self, key: str, parcel: str) -> tuple[HTTPStatus, dict[str, str]]:
        with self._lock:
            now = time.time()
            over_limit = len(self._arrivals) == REQUESTS_PER_SECOND and now - self._arrivals[0] < 1
            self._arrivals.append(now)
            self._tries[parcel] += 1
            luck = Random(f"{parcel} {self._tries[parcel]}").random()
            if over_limit or luck < 0.04:
                status = HTTPStatus.TOO_MANY_REQUESTS
            else:
                self._print_label(key, parcel)
                # It fails after the sale: only the idempotency key keeps a retry from buying a second label.
                status = HTTPStatus.INTERNAL_SERVER_ERROR if luck < 0.1 else HTTPStatus.CREATED
            files.note("carrier", at=now, parcel=parcel, status=status)
            return status, {"label": self._labels[key]} if status is HTTPStatus.CREATED else {}

    def _print_label(self, key: str, parcel: str) -> None:
        if key not in self._labels:
            self._labels[key] = f"L{len(self._labels) + 1:06}"
            files.note("labels", key=key, parcel=parcel, label=self._labels[key])


class _Handler(BaseHTTPRequestHandler):
    server: Carrier
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not compare_digest(self.headers.get("Authorization", "").encode(), self.server.authorization):
            return self.send_error(HTTPStatus.UNAUTHORIZED)
        status, answer = self.server.sell(self.headers["Idempotency-Key"], json.loads(request)["parcel"])
        content = json.dumps(answer or {"error": status.description}).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        if status is HTTPStatus.TOO_MANY_REQUESTS:
            self.send_header("Retry-After", "1")
        self.end_headers()
        self.wfile.write(content)
        return None

    def log_message(self, format: str, *args: Any) -> None:
        """Its journal has every request."""
