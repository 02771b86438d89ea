"""Cursors. One is the position after which the next page starts, so a page costs the same wherever it lies."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from ropagate.errors import UnusableInput
from ropagate.service.ports import ItemStore, Row
from ropagate.service.schemas.common import Page

Source = TypeVar("Source")
Shown = TypeVar("Shown")

_MAX_POSITION_BYTES = 1000
_MOST_SEARCHED = 500


@dataclass(frozen=True, slots=True)
class Paging:
    limit: int = 50
    cursor: str | None = None

    @property
    def position(self) -> str | None:
        if not self.cursor:
            return None
        try:
            data = base64.b64decode(self.cursor + "=" * (-len(self.cursor) % 4), b"-_", validate=True)
            if 0 < len(data) <= _MAX_POSITION_BYTES:
                return data.decode()
        except ValueError:
            pass
        raise _bad_cursor()


def _bad_cursor() -> UnusableInput:
    return UnusableInput("The cursor is not one that this list gave.", "Pass next_cursor as it came, or start again.")


def cursor_of(position: str) -> str:
    return base64.urlsafe_b64encode(position.encode()).decode().rstrip("=")


def page_of_rows(
    table: ItemStore,
    partitions: Sequence[str],
    paging: Paging,
    show: Callable[[Row], Shown],
    *,
    prefix: str = "",
    descending: bool = False,
    index: bool = False,
    keep: Callable[[Row], bool] | None = None,
) -> Page[Shown]:
    """One query for each partition, merged. With `keep`, a page may be short or empty and still have a next one."""

    def position(row: Row) -> str:
        return row.index.sort if index and row.index else row.key.sort

    after, limit = paging.position, _MOST_SEARCHED if keep else paging.limit
    # A lagging index can list one item in two partitions.
    found = {
        row.key: row
        for partition in partitions
        for row in table.query(
            partition, prefix=prefix, after=after, descending=descending, limit=limit + 1, index=index
        )
    }
    rows = sorted(found.values(), key=position, reverse=descending)
    shown = list(islice(filter(keep, rows[:limit]), paging.limit))
    last = shown[-1] if len(shown) == paging.limit else rows[limit - 1] if len(rows) > limit else None
    cursor = cursor_of(position(last)) if last and last is not rows[-1] else None
    return Page(items=[show(row) for row in shown], next_cursor=cursor)


def page_of_list(items: Sequence[Source], paging: Paging, show: Callable[[Source], Shown]) -> Page[Shown]:
    return page_of_numbered(lambda start, count: list(enumerate(items[start : start + count], start)), paging, show)


def page_of_numbered(
    read: Callable[[int, int], Sequence[tuple[int, Source]]], paging: Paging, show: Callable[[Source], Shown]
) -> Page[Shown]:
    """`read` gives so many items from that number on. Numbers may have gaps."""
    position = paging.position or "0"
    if not (position.isascii() and position.isdigit()):
        raise _bad_cursor()
    found = read(int(position), paging.limit + 1)
    cursor = cursor_of(str(found[-1][0])) if len(found) > paging.limit else None
    return Page(items=[show(each) for _, each in found[: paging.limit]], next_cursor=cursor)
