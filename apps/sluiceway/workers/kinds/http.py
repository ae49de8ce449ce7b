"""`http`: one request, over a connection that the worker keeps alive."""

import json
import time
from contextlib import closing, suppress
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

import httpx

from sluiceway import data
from sluiceway.errors import Fail
from sluiceway.workers.context import Context
from sluiceway.workers.failures import Deferred, Errored

MAX_REDIRECTS = 10
# Seconds to pause after a 429: if it names no time, at least, and at most.
DEFAULT_PAUSE, SHORTEST_PAUSE, LONGEST_PAUSE = 5, 0.1, 24 * 3600
EXCERPT = 500


@cache
def _client() -> httpx.Client:
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    return httpx.Client(timeout=None, cookies=no_cookies, headers={"User-Agent": "Sluiceway"})


def run(context: Context, arguments: dict[str, Any]) -> dict[str, Any]:
    try:
        request = _request(context, arguments)
        subject = f"{request.method} {request.url.copy_with(userinfo=b'', query=None)}"
        response, content = _exchange(request, subject)
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError, ValueError) as error:
        raise Fail(f"The request cannot be sent: {error}") from None
    if response.is_success:
        if len(content) > data.MAX_BYTES:
            raise Fail(f"{subject} answered with more than 10 MB. Ask for less, or save it with a command.")
        body = _body(response, content)
        return {"status": response.status_code, "headers": dict(response.headers), "body": body}

    answer = f"{subject} answered {response.status_code} {response.reason_phrase}".rstrip()
    excerpt = " ".join(context.presentable(_text(response, content), EXCERPT).split())
    message = f"{answer}: {excerpt}" if excerpt else f"{answer}."
    if response.status_code == httpx.codes.TOO_MANY_REQUESTS:
        raise Deferred(message, _pause(response.headers.get("Retry-After", "")))
    raise Errored(message) if response.is_server_error else Fail(message)


def _request(context: Context, arguments: dict[str, Any]) -> httpx.Request:
    headers = httpx.Headers(arguments["headers"], encoding="utf-8")
    headers.setdefault("Idempotency-Key", context.idempotency_key)
    content = None
    if "json" in arguments:
        headers.setdefault("Content-Type", "application/json")
        content = data.encode(arguments["json"])
    return _client().build_request(arguments["method"], arguments["url"], headers=headers, content=content)


def _exchange(request: httpx.Request, subject: str) -> tuple[httpx.Response, bytearray]:
    for _ in range(MAX_REDIRECTS + 1):
        try:
            with closing(_client().send(request, stream=True)) as response:
                content = _read(response)
        except (
            httpx.NetworkError,
            httpx.RemoteProtocolError,
            httpx.ProxyError,
            httpx.TimeoutException,
        ) as error:
            raise Errored(f"{subject} got no answer: {str(error) or type(error).__name__}") from None
        if response.next_request is None:
            return response, content
        if not _stays_on_host(request.url, target := response.next_request.url):
            raise Fail(
                f"{subject} was redirected to {target.scheme}://{target.netloc.decode()}, and a request "
                "goes only to the host in its definition. If that host is right, put it in the URL."
            )
        request = response.next_request
    raise Fail(f"{subject} was redirected more than {MAX_REDIRECTS} times.")


def _stays_on_host(url: httpx.URL, target: httpx.URL) -> bool:
    # The port is None where it is the scheme's own, so the usual move from http to https passes.
    return (url.host, url.port) == (target.host, target.port) and target.scheme in (url.scheme, "https")


def _read(response: httpx.Response) -> bytearray:
    """The body, or enough of it to show that it is over the limit."""
    content = bytearray()
    for piece in response.iter_bytes():
        content += piece
        if len(content) > data.MAX_BYTES:
            break
    return content


def _text(response: httpx.Response, content: bytearray) -> str:
    return content.decode(response.encoding or "utf-8", "backslashreplace").removeprefix("\ufeff")


def _body(response: httpx.Response, content: bytearray) -> Any:
    """A body that is not the JSON it claims to be stays text: the request has had its effect by now."""
    text = _text(response, content)
    if response.headers.get("Content-Type", "").partition(";")[0].strip().lower().endswith("json"):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text


def _pause(retry_after: str) -> float:
    seconds: float = DEFAULT_PAUSE
    if retry_after.replace(".", "", 1).isdecimal():
        seconds = float(retry_after)
    elif date := parsedate_tz(retry_after):
        with suppress(ValueError, OverflowError):
            seconds = mktime_tz(date) - time.time()
    return min(max(seconds, SHORTEST_PAUSE), LONGEST_PAUSE)
