"""A project's decisions, in pages and indexed by topic, so that a step reads and writes only those that it needs."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from email.utils import parseaddr
from functools import cache
from zlib import crc32

import msgspec
from isal import igzip

from ropagate.digest import digest
from ropagate.review.changes import Action, Change
from ropagate.review.decisions import Decision, Outcome
from ropagate.review.standing import end_of
from ropagate.review.verdict import Verdict, judge
from ropagate.service.ports import Bucket
from ropagate.service.store.archive import compress
from ropagate.service.store.decision_record import DecisionRecord
from ropagate.service.store.files import Files
from ropagate.service.store.index import Index, IndexKey
from ropagate.service.store.items import ProjectItem
from ropagate.service.store.topics import ANY_STANDING, topics_of_changes, topics_of_decision

# A decision's number gives its page and its line there. A page that is full by size leaves numbers unused.
PAGE_LINES = 32
_PAGE_BYTES = 256 * 1024
_PAGES = "decisions/"
_WHOLE_REVIEWS = IndexKey("activities", "reviewed")


class _Order(msgspec.Struct):
    order: str


class _Stay(msgspec.Struct):
    """The part of a record that tells whether it is worth reading."""

    landed: dict[str, str]
    spent: dict[str, _Order]


class DecisionStore:
    def __init__(self, bucket: Bucket, item: ProjectItem) -> None:
        self._item = item
        self._files = Files(bucket, item.project, item.decisions)
        self._index = Index(self._files)
        self._records: dict[int, DecisionRecord] = {}
        self._numbers: dict[str, int] = {}
        self._unsaved: set[int] = set()

    def record_of(self, decision: Decision) -> DecisionRecord:
        """For a decision that this store gave."""
        return self._records[self._numbers[decision.id]]

    def about(self, changes: Iterable[Change]) -> list[DecisionRecord]:
        """Oldest first, revoked ones too."""
        return self._find(map(IndexKey, topics_of_changes(changes)))

    def of_review(self, review_id: str) -> list[DecisionRecord]:
        return self._find([IndexKey(review_id, "review")])

    def with_standing(self) -> list[DecisionRecord]:
        return self._find([IndexKey(ANY_STANDING)])

    def of_whole_activities(self) -> list[DecisionRecord]:
        return self._find([_WHOLE_REVIEWS])

    def renewed_topics(self, decision: Decision) -> set[str]:
        """Those of the standing approvals that it renews."""
        standing = self.with_standing() if decision.renews else ()
        return {topic for each in standing if each.decision.id in decision.renews for topic in topics_of_decision(each)}

    def landed_in(self, nodes: Iterable[str]) -> list[DecisionRecord]:
        return self._find(IndexKey(node, "table") for node in nodes)

    def numbered_from(self, start: int, count: int) -> list[tuple[int, DecisionRecord]]:
        numbers: list[int] = []
        for page in range(start // PAGE_LINES, -(-self._item.next_decision // PAGE_LINES)):
            numbers += range(max(start, page * PAGE_LINES), page * PAGE_LINES + len(self._lines(page)))
            if len(numbers) >= count:
                break
        return list(zip(numbers, self._load(numbers[:count]), strict=False))

    def in_baseline_of(self, order: str) -> Iterator[DecisionRecord]:
        """Those with a change in the baseline of that build's time. Only this reads every page."""
        for page in self._files.stream(_PAGES):
            for line in igzip.decompress(page).splitlines():
                stay = msgspec.json.decode(line, type=_Stay)
                gone = {name for name, spending in stay.spent.items() if spending.order <= order}
                if any(since <= order and name not in gone for name, since in stay.landed.items()):
                    yield DecisionRecord.model_validate_json(line)

    def judge(self, changes: Sequence[Change], sequence: int, now: datetime, as_of: datetime | None = None) -> Verdict:
        """`sequence` says when the build arrived. With `as_of`, by the decisions that stood then."""
        records = self.about(change for change in changes if change.action is Action.REVIEW)
        revoked = [(each.revocation.at, each) for each in records if each.revocation]

        reviews = cache(lambda: [each.decision for each in self.of_whole_activities() if each.stood_at(as_of)])

        @cache
        def has_ended(number: int, activity: str) -> bool:
            started = (self._item.activity_starts or {}).get(activity)
            return end_of(self._records[number].decision, activity, reviews(), self._item, started) <= now

        def is_out_of_date(decision: Decision, change: Change) -> bool:
            """A standing approval ends, but not for its own changes, nor for what was merged under it in time."""
            number = self._numbers[decision.id]
            return (
                any(has_ended(number, each.activity) for each in change.bindings if each.activity)
                and not self._records[number].has_brought_in(change, sequence)
                and not any(each.speaks_for(change, Outcome.APPROVED) for each in decision.changes)
            )

        def may_cover(decision: Decision, change: Change) -> bool:
            record = self.record_of(decision)
            if decision.outcome is Outcome.REJECTED:
                return True
            if self.is_author(decision.reviewer, change) and not record.has_landed(change, sequence):
                return False
            if decision.standing and is_out_of_date(decision, change):
                return False
            # What a person took back needs a person again, whatever standing approval there was at the time.
            later = (each for at, each in revoked if decision.decided_at <= at <= (as_of or at))
            is_taken_back = bool(decision.standing) and any(each.entries_for(change) for each in later)
            return not is_taken_back or record.still_names(change, sequence)

        in_force = [each.as_seen_by(sequence, now) for each in records if each.stood_at(as_of)]
        return judge(changes, in_force, now, may_cover)

    def is_author(self, name: str, change: Change) -> bool:
        return bool(self._index.find(_author_keys(name, change)))

    def add_author(self, author: str, changes: Iterable[Change]) -> None:
        names = spellings(author)
        self._index.add(key for change in changes for name in names for key in _author_keys(name, change))

    def note_branch(self, name: str, subjects: Iterable[str]) -> None:
        self._index.add((IndexKey(subject, "branch") for subject in subjects), crc32(name.encode()))

    def branches_about(self, subjects: Iterable[str], among: Iterable[str]) -> list[str]:
        """Those that have had a change with one of the subjects, at any of their builds."""
        numbers = self._index.find(IndexKey(subject, "branch") for subject in subjects)
        return [name for name in among if crc32(name.encode()) in numbers] if numbers else []

    def add(self, record: DecisionRecord) -> None:
        number = self._next_number(len(record.model_dump_json()))
        self._records[number], self._numbers[record.decision.id] = record, number
        self.save(record)

    def save(self, record: DecisionRecord) -> None:
        number = self._numbers[record.decision.id]
        self._unsaved.add(number)
        self._index.add(_keys_of(record), number)

    def add_all(self, records: Iterable[DecisionRecord]) -> None:
        """Keeps none of them in memory, so they cannot be changed afterwards."""
        for record in records:
            line = record.model_dump_json().encode()
            number = self._next_number(len(line))
            self._write_lines(number // PAGE_LINES, {number % PAGE_LINES: line})
            self._index.add(_keys_of(record), number)

    def flush(self, sequence: int) -> None:
        pages: dict[int, dict[int, bytes]] = {}
        for number in self._unsaved:
            line = self._records[number].model_dump_json().encode()
            pages.setdefault(number // PAGE_LINES, {})[number % PAGE_LINES] = line
        for page, lines in pages.items():
            self._write_lines(page, lines)
        self._index.flush()
        self._item.decisions = self._files.flush(sequence)

    def _next_number(self, size: int) -> int:
        item = self._item
        if item.last_page_bytes + size > _PAGE_BYTES:
            item.next_decision += -item.next_decision % PAGE_LINES
        item.last_page_bytes = size + (item.last_page_bytes if item.next_decision % PAGE_LINES else 0)
        item.next_decision += 1
        return item.next_decision - 1

    def _find(self, keys: Iterable[IndexKey]) -> list[DecisionRecord]:
        return self._load(sorted(self._index.find(keys)))

    def _load(self, numbers: Sequence[int]) -> list[DecisionRecord]:
        unread: dict[int, list[int]] = {}
        for number in numbers:
            if number not in self._records:
                unread.setdefault(number // PAGE_LINES, []).append(number)
        self._files.read(map(_page_name, unread))
        for page, wanted in unread.items():
            lines = self._lines(page)
            for number in wanted:
                record = DecisionRecord.model_validate_json(lines[number % PAGE_LINES])
                self._records[number], self._numbers[record.decision.id] = record, number
        return [self._records[number] for number in numbers]

    def _lines(self, page: int) -> list[bytes]:
        (data,) = self._files.read([_page_name(page)]).values()
        return igzip.decompress(data).split(b"\n") if data else []

    def _write_lines(self, page: int, new: dict[int, bytes]) -> None:
        lines = dict(enumerate(self._lines(page))) | new
        self._files.write(_page_name(page), compress(b"\n".join(lines[place] for place in sorted(lines))))


def spellings(author: str) -> set[str]:
    """An author is an address, or a name with one."""
    return {spelling.casefold() for spelling in (author, parseaddr(author)[1]) if spelling}


def _author_keys(name: str, change: Change) -> Iterator[IndexKey]:
    yield IndexKey(change.fingerprint, f"by {name.casefold()}")
    if parts := change.parts:
        # It is still theirs when another's pull request declares other obligations for it.
        yield IndexKey(parts.subject, f"{digest(parts.use.flows)} by {name.casefold()}")


def _page_name(page: int) -> str:
    return f"{_PAGES}{page:07}"


def _keys_of(record: DecisionRecord) -> Iterator[IndexKey]:
    yield IndexKey(record.review_id, "review")
    yield from map(IndexKey, topics_of_decision(record))
    if record.decision.reviewed_activities:
        yield _WHOLE_REVIEWS
    if record.landed:
        nodes = {flow.partition("|")[0] for change in record.changes for flow in change.flows}
        yield from (IndexKey(node, "table") for node in nodes)
