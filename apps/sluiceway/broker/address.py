"""Where Redis is: `SLUICEWAY_REDIS_URL`, else the project's own default RQ queue. There is no third guess."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from django.conf import settings
from redis import ConnectionError

from sluiceway.conf import options


class NoAddress(ConnectionError):
    """Those who can work while Redis is away can also work without an address."""


def redis_url() -> str:
    if url := options().redis_url or _url_of(getattr(settings, "RQ_QUEUES", {}).get("default", {})):
        return url
    raise NoAddress(
        'SLUICEWAY_REDIS_URL is not set, and RQ_QUEUES has no "default" with a URL, a HOST or a socket.'
    )


def _url_of(queue: Mapping[str, Any]) -> str:
    """Reads an entry of RQ_QUEUES as django-rq does. A cache or Sentinels have no URL."""
    url: str
    given = {"db": queue.get("DB"), "ssl_cert_reqs": queue.get("SSL_CERT_REQS", "required") or "none"}
    if "URL" in queue:
        url = queue["URL"]
    elif "USE_REDIS_CACHE" in queue or "SENTINELS" in queue:
        return ""
    elif "UNIX_SOCKET_PATH" in queue:
        url = f"unix://{quote(str(queue['UNIX_SOCKET_PATH']))}"
    elif "HOST" in queue:
        user, password = (quote(queue.get(key) or "", safe="") for key in ("USERNAME", "PASSWORD"))
        login = f"{user}:{password}@" if user or password else ""
        host = f"[{queue['HOST']}]" if ":" in queue["HOST"] else queue["HOST"]
        url = f"{'rediss' if queue.get('SSL') else 'redis'}://{login}{host}:{queue.get('PORT', 6379)}"
    else:
        return ""
    parts = urlsplit(url)
    if parts.scheme != "rediss":
        del given["ssl_cert_reqs"]
    if parts.scheme != "unix" and parts.path.strip("/"):
        del given["db"]
    query = urlencode({name: value for name, value in given.items() if value} | dict(parse_qsl(parts.query)))
    return url.partition("?")[0] + (f"?{query}" if query else "")
