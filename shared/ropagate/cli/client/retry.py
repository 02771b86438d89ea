"""Rides out a short outage, and gives up on a long one within half a minute."""

import random
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from ropagate.cli.output import note
from ropagate.errors import ServiceUnavailable

Result = TypeVar("Result")

# No try starts after the first of these, and none may wait for an answer beyond the second.
LAST_TRY_SECONDS = 20.0
GIVE_UP_SECONDS = 30.0


class Outage(Exception):
    """A failure that may pass by itself."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


def with_retries(name: str, attempt: Callable[[float], Result]) -> Result:
    """Call `attempt`, with the seconds that it may take, until it raises no Outage."""
    started, tries = time.monotonic(), 0
    while True:
        try:
            return attempt(max(1, GIVE_UP_SECONDS - (time.monotonic() - started)))
        except Outage as outage:
            pause = max(outage.retry_after, min(4, 0.25 * 2**tries) * random.uniform(0.75, 1))
            if time.monotonic() - started + pause > LAST_TRY_SECONDS:
                raise ServiceUnavailable(
                    f"{name} is not available: {outage}.",
                    "Check its address and the network, then run the command again.",
                ) from outage
            if not tries:
                note(f"{name} is not available: {outage}. Trying again.")
            time.sleep(pause)
            tries += 1


def polls(seconds: float) -> Iterator[None]:
    """Yields at once, then ever more slowly, and one last time when `seconds` are up."""
    started = time.monotonic()
    yield
    while (waited := time.monotonic() - started) < seconds:
        time.sleep(max(0.2, min(waited / 10, 15, seconds - waited)))
        yield
