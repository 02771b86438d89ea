"""One HTTP exchange, through the user's proxy if there is one."""

from collections.abc import Mapping
from urllib.parse import urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

import msgspec
import urllib3
from urllib3 import BaseHTTPResponse
from urllib3.exceptions import ConnectTimeoutError, HTTPError, ProxyError, SSLError

from ropagate import __version__
from ropagate.cli.client.retry import Outage, with_retries
from ropagate.cli.client.settings import checked_url, is_loopback
from ropagate.errors import ServiceUnavailable
from ropagate.service.notify.delivery import retry_after_seconds

_PASSING_FAULTS = (408, 429, 500, 502, 503, 504)
_ALWAYS = {"User-Agent": f"ropagate/{__version__}", "Accept-Encoding": "gzip"}


def exchange(
    name: str, method: str, url: str, headers: Mapping[str, str] | None = None, body: bytes | None = None
) -> BaseHTTPResponse:
    """`name` says who is called, for messages. The reply may have any status but a passing fault's."""

    def send(method: str, url: str, headers: Mapping[str, str], body: bytes | None) -> BaseHTTPResponse:
        return with_retries(name, lambda seconds: _once(method, url, {**_ALWAYS, **headers}, body, seconds))

    reply = send(method, url, headers or {}, body)
    if (method == "GET" or reply.status == 303) and (location := reply.get_redirect_location()):
        # Large replies wait behind a presigned link, which must not be shown our credentials.
        return send("GET", checked_url(urljoin(url, location), f"The redirect from {name}"), {}, None)
    return reply


def json_of(name: str, reply: BaseHTTPResponse) -> object:
    try:
        return msgspec.json.decode(reply.data)
    except (msgspec.DecodeError, UnicodeError):
        raise ServiceUnavailable(
            f"{name} answered with something other than JSON.",
            "Check its address, and that no proxy or sign-in page stands in the way.",
        ) from None


def _once(method: str, url: str, headers: dict[str, str], body: bytes | None, seconds: float) -> BaseHTTPResponse:
    timeout = urllib3.Timeout(connect=min(5, seconds), total=seconds)
    try:
        with _pool(url) as pool:
            reply = pool.request(method, url, body=body, headers=headers, timeout=timeout, retries=False)
    except SSLError as error:
        raise Outage("the TLS handshake failed (SSL_CERT_FILE can name a private authority's certificate)") from error
    except (ConnectTimeoutError, ProxyError) as error:
        raise Outage(f"no connection to {urlsplit(url).hostname}") from error
    except HTTPError as error:
        raise Outage(f"no whole answer from {urlsplit(url).hostname}") from error
    if reply.status in _PASSING_FAULTS:
        raise Outage(f"it answered HTTP {reply.status}", retry_after_seconds(reply.headers.get("Retry-After")))
    return reply


def _pool(url: str) -> urllib3.PoolManager:
    proxy = getproxies().get("https")
    if not proxy or is_loopback(url) or proxy_bypass(urlsplit(url).hostname or ""):
        return urllib3.PoolManager()
    address = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
    return urllib3.ProxyManager(address.url, proxy_headers=urllib3.make_headers(proxy_basic_auth=address.auth))
