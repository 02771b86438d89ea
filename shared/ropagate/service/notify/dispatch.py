"""Hands one message to every channel at once, and to each of them only once."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol

from ropagate.service.messages import Message
from ropagate.service.notify.delivery import NotDelivered
from ropagate.service.notify.notice import is_for_people

# Longer waits are left to the queue.
_LONGEST_PAUSE = 5
_QUICK_TRIES = 3


@dataclass(frozen=True, slots=True)
class Channel:
    name: str
    send: Callable[[Message], None]
    is_read_by_people: bool = True


class Receipts(Protocol):
    """How far each channel has got with one message."""

    def lease(self, channel: str) -> bool:
        """False if it has been sent. Raises NotDelivered while another worker is at it, or the channel wants a rest."""

    def sent(self, channel: str) -> None: ...

    def release(self, channel: str, rest_seconds: float) -> None: ...


def dispatch(message: Message, channels: Sequence[Channel], receipts: Receipts) -> dict[str, NotDelivered]:
    """The failures by channel. Any other error is raised, but only once every channel has had its turn."""
    wanted = [channel for channel in channels if is_for_people(message) or not channel.is_read_by_people]
    with ThreadPoolExecutor(max(1, len(wanted))) as pool:
        turns = {channel.name: pool.submit(_take_turn, message, channel, receipts) for channel in wanted}
    return {name: failure for name, turn in turns.items() if (failure := turn.result())}


def _take_turn(message: Message, channel: Channel, receipts: Receipts) -> NotDelivered | None:
    try:
        if not receipts.lease(channel.name):
            return None
    except NotDelivered as not_yet:
        return not_yet
    try:
        _send_with_quick_retries(message, channel)
    except NotDelivered as failure:
        receipts.release(channel.name, failure.retry_after)
        return failure
    receipts.sent(channel.name)
    return None


def _send_with_quick_retries(message: Message, channel: Channel) -> None:
    for tries in range(1, _QUICK_TRIES + 1):
        try:
            channel.send(message)
            return
        except NotDelivered as failure:
            if not failure.may_pass or failure.retry_after > _LONGEST_PAUSE or tries == _QUICK_TRIES:
                raise
            time.sleep(failure.retry_after or tries / 2)
