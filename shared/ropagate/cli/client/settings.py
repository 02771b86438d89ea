"""Settings from the environment. Empty means unset, as CI systems pass a missing variable that way."""

import os
from urllib.parse import urlsplit

from ropagate.errors import UnusableInput

FROM_THE_STACK = (
    "This command needs the service. Ask whoever runs it for the value, "
    "or start `ropagate local` and load the ropagate.env that it writes."
)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def setting(name: str) -> str:
    return os.environ.get(name, "").strip()


def required(name: str, remedy: str = FROM_THE_STACK) -> str:
    if not setting(name):
        raise UnusableInput(f"{name} is not set.", remedy)
    return setting(name)


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in _LOOPBACK


def checked_url(url: str, name: str) -> str:
    """An address that a credential may be sent to."""
    try:
        parts = urlsplit(url)
        is_usable = bool(parts.hostname) and parts.port != 0 and " " not in url
    except ValueError:
        is_usable = False
    if not is_usable or not (parts.scheme == "https" or (parts.scheme == "http" and is_loopback(url))):
        raise UnusableInput(
            f"{name} is not a usable address.",
            "Give a whole URL that starts with https://. Plain http:// is taken for this machine only.",
        )
    return url


def checked_token(token: str, name: str) -> str:
    if not (token.isascii() and token.isprintable()):
        raise UnusableInput(f"{name} holds characters that no token has.", "Copy the token again, on one line.")
    return token


def api_url() -> str:
    return checked_url(required("ROPAGATE_API_URL"), "ROPAGATE_API_URL").rstrip("/")
