"""What a channel's secret holds: its address, and for the webhook the signing key."""

import re
from dataclasses import dataclass, field

import msgspec

from ropagate.service.notify.delivery import NotDelivered

_ADDRESS = re.compile(r"(https://[^\s/]+|http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?)(/\S*)?")


@dataclass(frozen=True, slots=True)
class Secret:
    url: str = field(repr=False)
    signing_key: str = field(repr=False)


def read_secret(text: str) -> Secret:
    """A bare URL, or a JSON object with `url` and `secret`."""
    text = text.removeprefix("\ufeff").strip()
    try:
        values = {name.lower(): str(value or "").strip() for name, value in msgspec.json.decode(text).items()}
    except (msgspec.DecodeError, UnicodeError, AttributeError):
        values = {"url": text}
    url = values.get("url") or values.get("webhook_url", "")
    if not _ADDRESS.fullmatch(url):
        raise NotDelivered('its secret is neither an https:// URL nor a JSON object with one as "url"')
    return Secret(url, values.get("secret", ""))
