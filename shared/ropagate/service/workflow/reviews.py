"""A review's life: it opens when a build asks, and closes when it is decided or nothing waits for it any more."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ropagate.digest import digest
from ropagate.review.changes import Action, Change
from ropagate.review.decisions import Outcome, Verdict
from ropagate.review.stored import dump_changes
from ropagate.service.messages import MAX_SUMMARIES, MessageType
from ropagate.service.schemas import ReviewStatus
from ropagate.service.store.archive import reviews_prefix, store
from ropagate.service.store.audit import name_changes
from ropagate.service.store.items import Review, ReviewEventItem, StoredBuild
from ropagate.service.store.project_state import OpenReview, fingerprints_of
from ropagate.service.store.transaction import SYSTEM, Transaction

_MAX_SENTENCE = 500
_MAX_AUTHORS = 100
_HEADLINES = {
    MessageType.REQUESTED: "Review requested",
    MessageType.DECIDED: "Decided",
    MessageType.SUPERSEDED: "Superseded by a newer review",
    MessageType.WITHDRAWN: "Withdrawn",
    MessageType.COMMENTED: "New comment",
    MessageType.REVOKED: "Decision revoked",
    MessageType.OVERRIDDEN: "Emergency override",
    MessageType.REMINDER: "Still waiting for a decision",
    MessageType.BASELINE_HELD: "A rejected change is on the default branch",
}


def as_questions(changes: Iterable[Change]) -> list[Change]:
    """Inside its review, a change that blocks nothing wants an answer like any other."""
    return [replace(change, action=Action.REVIEW) for change in changes]


def judge_review(transaction: Transaction, review: Review) -> Verdict:
    return transaction.book.judge(as_questions(transaction.changes(review.changes)), review.sequence, transaction.now)


def ask(transaction: Transaction, line: str, build: StoredBuild, changes: Sequence[Change], authors: list[str]) -> str:
    """Open the review of exactly these changes. One that was closed opens again, with its history."""
    project, review_id = transaction.head.project, _review_id(transaction, changes)
    earlier = transaction.find_review(review_id)
    review = Review(
        id=review_id,
        project=project,
        status=ReviewStatus.PENDING,
        version=earlier.version + 1 if earlier else 1,
        build=build.ref,
        authors=earlier.authors if earlier else [],
        requested_at=transaction.now,
        updated_at=transaction.now,
        changes=store(transaction.service.bucket, reviews_prefix(project) + review_id, dump_changes(changes)),
        line=line,
        sequence=build.sequence,
        stamp=build.stamp,
        **_describe(changes),
    )
    add_authors(review, authors)
    transaction.book.open[review_id] = OpenReview(blocking=review.blocking, undecided=fingerprints_of(changes))
    transaction.save(review)
    announce(transaction, review, MessageType.REQUESTED, changes=name_changes(fingerprints_of(changes)))
    return review_id


def _review_id(transaction: Transaction, changes: Sequence[Change]) -> str:
    """Once an approval is spent, the same changes are a new question."""
    fingerprints = fingerprints_of(changes)
    wanted = set(fingerprints)
    spent = [ruling.decision.id for ruling in transaction.book.rulings if not wanted.isdisjoint(ruling.spent)]
    return digest([transaction.head.project, fingerprints, spent])[:16]


def add_authors(review: Review, authors: Iterable[str]) -> None:
    review.authors = list(dict.fromkeys([*review.authors, *authors]))[:_MAX_AUTHORS]


def _describe(changes: Sequence[Change]) -> dict[str, Any]:
    gravest = sorted(changes, key=lambda change: (not change.is_special, not change.leaves_company))
    summaries = [change.summary[:_MAX_SENTENCE] for change in gravest[:MAX_SUMMARIES]]
    return {
        "blocking": changes[0].action is Action.REVIEW,
        "title": summaries[0] + (f" {len(changes)} changes in all." if len(changes) > 1 else ""),
        "summaries": summaries,
        "change_count": len(changes),
        "pending_count": len(changes),
        "categories": sorted({category for change in changes for category in change.categories}),
        "is_special": any(change.is_special for change in changes),
        "leaves_company": any(change.leaves_company for change in changes),
    }


def recount(transaction: Transaction, review: Review) -> None:
    """Note what is undecided after the decisions changed. `conclude` draws the consequences."""
    book = transaction.book
    undecided = fingerprints_of(judge_review(transaction, review).pending)
    entry = book.open.setdefault(review.id, OpenReview(blocking=review.blocking, undecided=[]))
    if undecided != entry.undecided or not undecided:
        entry.undecided = undecided
        book.stale_reviews.setdefault(review.id)


def conclude(transaction: Transaction, review_id: str, *, quietly: bool = False) -> None:
    """Bring a stale review's status in line with the book, and say so if it changed."""
    book, review = transaction.book, transaction.review(review_id)
    successor = book.stale_reviews.pop(review_id)
    if review_id not in book.open:
        return
    before = (review.status, review.pending_count)
    review.status = _status(transaction, review, successor)
    review.pending_count = len(book.open[review_id].undecided)
    if review.status is not ReviewStatus.PENDING:
        del book.open[review_id]
    if (review.status, review.pending_count) == before:
        return
    review.version += 1
    review.superseded_by = successor if review.status is ReviewStatus.SUPERSEDED else None
    if review.status is ReviewStatus.PENDING and before[0] is not ReviewStatus.PENDING:
        review.requested_at, review.reminded_at = transaction.now, None
    transaction.save(review)
    if review.status is not before[0] and not quietly:
        _announce_status(transaction, review)


def _status(transaction: Transaction, review: Review, successor: str | None) -> ReviewStatus:
    if not transaction.book.open[review.id].undecided:
        return ReviewStatus.REJECTED if judge_review(transaction, review).rejected else ReviewStatus.APPROVED
    if transaction.book.holds(review.id):
        return ReviewStatus.PENDING
    return ReviewStatus.SUPERSEDED if successor else ReviewStatus.WITHDRAWN


def _announce_status(transaction: Transaction, review: Review) -> None:
    match review.status:
        case ReviewStatus.PENDING:
            announce(transaction, review, MessageType.REQUESTED)
        case ReviewStatus.SUPERSEDED:
            announce(transaction, review, MessageType.SUPERSEDED)
        case ReviewStatus.WITHDRAWN:
            announce(transaction, review, MessageType.WITHDRAWN)
        case _:
            reason = "A decision on another review covers these changes."
            announce(transaction, review, MessageType.DECIDED, reason=reason, outcome=Outcome(review.status.value))


def announce(transaction: Transaction, review: Review, kind: MessageType, **facts: object) -> None:
    """Tell the review's history, the audit log and the queues of one event."""
    event = ReviewEventItem.model_validate({"type": kind, "at": transaction.now, **facts})
    transaction.put(event.row(review.id, transaction.position))
    details = {name: value for name, value in facts.items() if name not in ("actor", "reason")}
    about = {"review_id": review.id, "status": review.status, "build": review.build, **review.stamp.model_dump()}
    transaction.audit(kind, event.actor or SYSTEM, event.reason or "", **about, **details)
    notify(transaction, review, kind, **event.model_dump(include={"actor", "reason", "outcome", "expires_at"}))


def notify(transaction: Transaction, review: Review, kind: MessageType, **facts: object) -> None:
    headline = str(facts.get("outcome") or "").capitalize() or _HEADLINES[kind]
    shared = {"status", "blocking", "change_count", "summaries", "categories", "is_special", "leaves_company"}
    transaction.send(
        type=kind,
        title=f"{headline}: {review.title}",
        url=transaction.service.review_url(review.id),
        review_id=review.id,
        superseded_by=review.superseded_by,
        **review.build.model_dump(exclude={"uploaded_at"}),
        **review.model_dump(include=shared),
        **facts,
    )
