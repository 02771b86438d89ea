"""One step in a project's life: its state, messages and audit entries are written together or not at all."""

import random
import uuid
from collections.abc import Callable, Iterable
from datetime import timedelta

from ropagate.digest import digest
from ropagate.errors import RopagateError, ServiceUnavailable
from ropagate.review.changes import Change
from ropagate.service.messages import Message
from ropagate.service.ports import Audience, Key, LostRace, Row, Service
from ropagate.service.store.archive import books_prefix, fetch, fetch_changes, pack, store, unpack
from ropagate.service.store.audit import next_entry
from ropagate.service.store.items import OUTBOX, OutboxItem, ProjectItem, Review, Stored, audit_log, request_key
from ropagate.service.store.project_state import ProjectState

SYSTEM = "ropagate"

_ATTEMPTS = 30
# DynamoDB takes 100 items in a transaction. This leaves room for the last step and the head.
_FULL = 70


class Transaction:
    def __init__(self, service: Service, head: ProjectItem) -> None:
        self.service = service
        self.head = head
        packed_book = fetch(service.bucket, head.book) if head.book else pack(ProjectState())
        self.book = unpack(packed_book, ProjectState)
        self.now = service.clock()
        self.sequence = head.version + 1
        self._as_read = (head.model_dump_json(), packed_book)
        self._puts: dict[Key, Row] = {}
        self._deletes: list[Key] = []
        self._reviews: dict[str, Review] = {}
        self._changes: dict[str, tuple[Change, ...]] = {}

    @property
    def is_full(self) -> bool:
        return len(self._puts) >= _FULL

    @property
    def position(self) -> str:
        """A sort key that is later than any before it in this project."""
        return f"{self.sequence:012}#{len(self._puts):03}"

    def put(self, row: Row) -> None:
        self._puts[row.key] = row

    def delete(self, key: Key) -> None:
        self._deletes.append(key)

    def changes(self, key: str) -> tuple[Change, ...]:
        if key not in self._changes:
            self._changes[key] = fetch_changes(self.service.bucket, key)
        return self._changes[key]

    def find_review(self, review_id: str) -> Review | None:
        if review_id not in self._reviews and (review := Review.at(self.service.table, Review.key(review_id))):
            self._reviews[review_id] = review
        return self._reviews.get(review_id)

    def review(self, review_id: str) -> Review:
        return self.find_review(review_id) or self._reviews[review_id]

    def save(self, review: Review) -> None:
        review.updated_at = self.now
        self._reviews[review.id] = review
        self.put(review.row())

    def audit(self, kind: str, actor: str = SYSTEM, reason: str = "", **details: object) -> None:
        entry = next_entry(self.head, self.now, kind, actor, reason, details)
        self.head.audit_length, self.head.audit_hash = entry.sequence, entry.hash
        self.put(Row(Key(audit_log(self.head.project), f"{entry.sequence:012}"), entry.model_dump_json()))

    def send(self, audiences: Iterable[Audience] = Audience, /, **fields: object) -> None:
        project = self.head.project
        message_id = digest([project, self.position, self.now.isoformat()])[:32]
        message = Message.model_validate({"id": message_id, "at": self.now, "project": project, **fields})
        # A letter for each audience, so that a failure of one queue repeats nothing on the other.
        for audience in audiences:
            letter = OutboxItem(audience=audience, body=message.model_dump_json())
            self.put(Row(Key(OUTBOX, f"{project}#{self.position}"), letter.model_dump_json()))

    def commit(self, request: Key) -> None:
        head, book = self.head, pack(self.book)
        if not self._puts and not self._deletes and (head.model_dump_json(), book) == self._as_read:
            return
        if book != self._as_read[1]:
            head.book = store(self.service.bucket, f"{books_prefix(head.project)}{self.sequence:012}", book)
        head.version = self.sequence
        head.pending_reviews = len(self.book.open)
        head.is_settled = not self.book.stale_lines and not self.book.stale_reviews
        self.put(Row(request, Stored().model_dump_json(), expires=self.now + timedelta(days=7)))
        self.service.table.transact(head.row(), head.version, list(self._puts.values()), self._deletes)


def transact(
    service: Service, project: str, step: Callable[[Transaction], None], once: str | None = None
) -> ProjectItem:
    """Run the step on the project as it is, and afresh whenever another writer came first.

    A commit can succeed although its caller sees it fail. So each leaves a receipt, and none is made twice.
    """
    receipt = request_key(project, once or uuid.uuid4().hex)
    for attempt in range(_ATTEMPTS):
        head = _read_head(service, project)
        if (once or attempt) and service.table.get(receipt):
            return _read_head(service, project)
        version = head.version
        try:
            transaction = Transaction(service, head)
            step(transaction)
            transaction.commit(receipt)
        except LostRace:
            service.sleep(random.uniform(0, min(0.02 * 2**attempt, 0.5)))
        except RopagateError:
            # The step may have seen half of another's work.
            if _read_head(service, project).version == version:
                raise
        else:
            return head
    raise ServiceUnavailable("The project is too busy.", "Try again in a moment.")


def _read_head(service: Service, project: str) -> ProjectItem:
    return ProjectItem.at(service.table, ProjectItem.key(project)) or ProjectItem(project=project)
