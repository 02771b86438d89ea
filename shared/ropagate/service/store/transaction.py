"""One step in a project's life: its state, messages and audit entries are written together or not at all."""

from collections.abc import Collection, Iterable
from datetime import timedelta
from functools import cached_property

from ropagate.digest import digest
from ropagate.review.changes import Change
from ropagate.review.verdict import Verdict
from ropagate.service.messages import Message
from ropagate.service.ports import Audience, Key, Row, Service
from ropagate.service.store.archive import fetch, fetch_changes, pack, store, unpack, versions_prefix
from ropagate.service.store.audit import next_entry
from ropagate.service.store.decisions import DecisionStore
from ropagate.service.store.items import OUTBOX, OutboxItem, ProjectItem, Review, Stored, StoredBuild, audit_log
from ropagate.service.store.project_state import ProjectState

SYSTEM = "ropagate"

# DynamoDB takes 100 items in a transaction. This leaves room for the last step and the project's own item.
_FULL = 70


class Transaction:
    """Reads the state and the decisions only when the step asks for them."""

    def __init__(self, service: Service, item: ProjectItem) -> None:
        self.service = service
        self.item = item
        self.decisions = DecisionStore(service.bucket, item)
        self.now = service.clock()
        self.sequence = item.version + 1
        self._item_as_read = item.model_dump_json()
        self._state_as_read = b""
        self._puts: dict[Key, Row] = {}
        self._deletes: list[Key] = []
        self._reviews: dict[str, Review] = {}
        self._changes: dict[str, tuple[Change, ...]] = {}

    @cached_property
    def state(self) -> ProjectState:
        self._state_as_read = fetch(self.service.bucket, self.item.state) if self.item.state else pack(ProjectState())
        return unpack(self._state_as_read, ProjectState)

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

    def verdict(self, build: StoredBuild) -> Verdict:
        return self.decisions.judge(self.changes(build.changes), build.sequence, self.now)

    def outdate_branches(self, topics: Collection[str]) -> None:
        self.state.outdate_branches(topics, self.decisions.branches_about(topics, self.state.pull_requests()))

    def is_live(self, review_id: str) -> bool:
        """Whether the review has undecided or rejected changes on the default branch."""
        if "state" not in vars(self):
            return self.item.is_live(review_id)
        rejected = (*self.state.alarms.values(), *self.state.rejected_in_baseline.values())
        return review_id in self.state.live_reviews() or review_id in rejected

    def find_review(self, review_id: str) -> Review | None:
        if review_id not in self._reviews and (review := Review.at(self.service.table, Review.key(review_id))):
            self._reviews[review_id] = review
        return self._reviews.get(review_id)

    def review(self, review_id: str) -> Review:
        return self.find_review(review_id) or self._reviews[review_id]

    def save(self, review: Review) -> None:
        review.updated_at = self.now
        self.put_review(review)

    def put_review(self, review: Review) -> None:
        self._reviews[review.id] = review
        for row in review.rows():
            self.put(row)

    def audit(self, kind: str, actor: str = SYSTEM, reason: str = "", **details: object) -> None:
        entry = next_entry(self.item, self.now, kind, actor, reason, details)
        self.item.audit_length, self.item.audit_hash = entry.sequence, entry.hash
        self.put(Row(Key(audit_log(self.item.project), f"{entry.sequence:012}"), entry.model_dump_json()))

    def send(self, audiences: Iterable[Audience] = Audience, /, **fields: object) -> None:
        project = self.item.project
        message_id = digest([project, self.position, self.now.isoformat()])[:32]
        message = Message.model_validate({"id": message_id, "at": self.now, "project": project, **fields})
        # An item for each audience, so that a failure of one queue repeats nothing on the other.
        for audience in audiences:
            item = OutboxItem(audience=audience, body=message.model_dump_json())
            self.put(Row(Key(OUTBOX, f"{project}#{self.position}"), item.model_dump_json()))

    def commit(self, receipt: Key | None) -> None:
        item = self.item
        self.decisions.flush(self.sequence)
        if "state" in vars(self):
            self._store_state()
        if not self._puts and not self._deletes and item.model_dump_json() == self._item_as_read:
            return
        item.version = self.sequence
        if receipt:
            self.put(Row(receipt, Stored().model_dump_json(), expires=self.now + timedelta(days=7)))
        self.service.table.transact(item.row(), item.version, list(self._puts.values()), self._deletes)

    def _store_state(self) -> None:
        item, state = self.item, self.state
        if (packed := pack(state)) != self._state_as_read:
            item.state = store(self.service.bucket, f"{versions_prefix(item.project)}{self.sequence:012}", packed)
            item.pending_reviews, item.is_up_to_date = len(state.open), state.is_up_to_date
            item.live_pending = state.live_reviews()
            item.live_rejected = sorted(set(filter(None, state.alarms.values())))
