"""One try at handing a message to a channel, and how it can fail."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import urllib3
from urllib3.exceptions import HTTPError

# SQS hides a message for twelve hours at most, counted from when it was received.
LONGEST_WAIT = 11 * 3600
_TIMEOUT = urllib3.Timeout(connect=3, total=8)


class NotDelivered(Exception):
    """The reason goes to the log, so it never quotes an address or a reply: a webhook's URL is a secret."""

    def __init__(self, reason: str, *, may_pass: bool = False, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.may_pass = may_pass
        self.retry_after = retry_after


def post_json(url: str, body: bytes, headers: dict[str, str] | None = None) -> None:
    headers = {"Content-Type": "application/json", **(headers or {})}
    try:
        with urllib3.PoolManager() as pool:
            reply = pool.request(
                "POST", url, body=body, headers=headers, timeout=_TIMEOUT, retries=False, preload_content=False
            )
            reply.close()
    except HTTPError as error:
        raise NotDelivered(f"no answer ({type(error).__name__})", may_pass=True) from None
    if not 200 <= reply.status < 300:
        raise NotDelivered(
            f"HTTP {reply.status}",
            may_pass=reply.status in (408, 429) or reply.status >= 500,
            retry_after=retry_after_seconds(reply.headers.get("Retry-After")),
        )


def retry_after_seconds(header: str | None) -> float:
    """The header holds seconds or a date. One that cannot be read asks for no wait."""
    text = (header or "").strip()
    if text.isdecimal():
        return float(text[:9])
    try:
        return max(0, (parsedate_to_datetime(text) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError, OverflowError):
        return 0
