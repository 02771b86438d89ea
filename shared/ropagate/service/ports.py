"""What the use cases need from the world."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple, Protocol

from ropagate.lineage.model import Cache


class Key(NamedTuple):
    partition: str
    sort: str


@dataclass(frozen=True, slots=True)
class Row:
    key: Key
    body: str
    index: Key | None = None
    expires: datetime | None = None


class LostRace(Exception):
    """Another transaction on the project came first, or the table was too busy for this one."""


class ItemStore(Protocol):
    """Reads see every finished write, except those of the index."""

    def get(self, key: Key) -> Row | None: ...

    def put(self, row: Row) -> None: ...

    def delete(self, key: Key) -> None: ...

    def query(
        self,
        partition: str,
        *,
        prefix: str = "",
        after: str | None = None,
        descending: bool = False,
        limit: int | None = None,
        index: bool = False,
    ) -> list[Row]:
        """`after` is a sort key, in the direction of reading."""

    def transact(self, project: Row, version: int, puts: Sequence[Row], deletes: Sequence[Key]) -> None:
        """Write all or nothing. Raises LostRace unless `project` is stored at the version before `version`."""


@dataclass(frozen=True, slots=True)
class StoredObject:
    key: str
    size: int
    modified: datetime
    etag: str


class Bucket(Protocol):
    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, value: bytes) -> None: ...

    def put_new(self, key: str, value: bytes) -> None:
        """Leaves an existing object as it is."""

    def delete(self, key: str) -> None: ...

    def list(self, prefix: str) -> Iterator[StoredObject]:
        """In the order of their keys, fetched as they are needed."""

    def __hash__(self) -> int: ...


class Audience(StrEnum):
    REVIEW_QUEUE = "review_queue"
    NOTIFIER = "notifier"


class Queues(Protocol):
    def send(self, audience: Audience, body: str) -> None: ...


def utc_now() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True, slots=True)
class Service:
    table: ItemStore
    bucket: Bucket
    queues: Queues
    cache: Callable[[str], Cache]
    page_url: str
    audit_days: int
    clock: Callable[[], datetime] = utc_now
    sleep: Callable[[float], None] = time.sleep

    def review_url(self, review_id: str | None) -> str:
        page = self.page_url.rstrip("/")
        return f"{page}/#/reviews/{review_id}" if page and review_id else ""
