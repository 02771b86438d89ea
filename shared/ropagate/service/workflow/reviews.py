"""A review's life: it opens when a build asks, and closes when it is decided or nothing waits for it any more."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ropagate.digest import digest
from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.review.decisions import Outcome
from ropagate.review.questions import question_id
from ropagate.review.stored import dump_changes
from ropagate.review.verdict import Judged
from ropagate.service.messages import MAX_SUMMARIES, MessageType
from ropagate.service.schemas.reviews import ReviewKind, ReviewStatus
from ropagate.service.store.archive import reviews_prefix, store
from ropagate.service.store.audit import name_changes
from ropagate.service.store.decisions import DecisionStore
from ropagate.service.store.items import Review, StoredBuild
from ropagate.service.store.project_state import fingerprints_of, identities_of
from ropagate.service.store.transaction import Transaction
from ropagate.service.wording import MAX_SENTENCE, question_facts, summarise
from ropagate.service.workflow.announce import announce
from ropagate.text import counted

_MAX_NAMES = 100
_KINDS = {ChangeKind.EXISTING: ReviewKind.EXISTING, ChangeKind.REVIEW_DUE: ReviewKind.DUE}


def as_blocking(changes: Iterable[Change]) -> list[Change]:
    """Inside its review, a change that blocks nothing wants an answer like any other."""
    return [change if change.action is Action.REVIEW else replace(change, action=Action.REVIEW) for change in changes]


def answers_to(decisions: DecisionStore, review: Review, changes: Sequence[Change]) -> list[Judged]:
    """The review's changes, each with the decision on it."""
    verdict = decisions.judge(as_blocking(changes), review.sequence, review.asked_at or review.requested_at)
    return [replace(judged, change=change) for judged, change in zip(verdict.changes, changes, strict=True)]


def judge_review(transaction: Transaction, review: Review) -> list[Judged]:
    return answers_to(transaction.decisions, review, transaction.changes(review.changes))


def undecided(answers: Iterable[Judged]) -> list[Change]:
    return [each.change for each in answers if not each.decision]


def ask(
    transaction: Transaction,
    branch: str,
    build: StoredBuild,
    changes: Sequence[Change],
    authors: list[str],
    activities: Sequence[str] = (),
) -> str:
    """Open the review of exactly these changes. One that was closed opens again, with its history."""
    project, review_id = transaction.item.project, _review_id(transaction, changes)
    earlier = transaction.find_review(review_id)
    version = earlier.version + 1 if earlier else 1
    review = Review(
        id=review_id,
        project=project,
        status=ReviewStatus.PENDING,
        version=version,
        activities=list(activities),
        build=build.ref,
        authors=earlier.authors if earlier else [],
        has_authors_by_change=earlier.has_authors_by_change if earlier else True,
        last_override=earlier.last_override if earlier else None,
        requested_at=transaction.now,
        asked_at=transaction.now,
        updated_at=transaction.now,
        changes=store(transaction.service.bucket, reviews_prefix(project) + review_id, dump_changes(changes)),
        branch=branch,
        sequence=build.sequence,
        inputs=build.inputs,
        progress={each: (count, version) for each, count in Counter(map(question_id, changes)).items() if earlier},
        **_describe(changes),
    )
    add_authors(review, authors)
    transaction.state.note_undecided(review_id, changes, changes, blocking=review.blocking, kind=review.kind)
    transaction.save(review)
    return review_id


def reword(transaction: Transaction, review: Review, changes: Sequence[Change]) -> None:
    """The same changes in other sentences. Nobody is told again."""
    key = store(transaction.service.bucket, reviews_prefix(review.project) + review.id, dump_changes(changes))
    transaction.save(review.model_copy(update={"changes": key, "version": review.version + 1, **_describe(changes)}))


def announce_request(transaction: Transaction, review_id: str, changes: Iterable[Change]) -> None:
    """Apart from `ask`, as the message says whether the changes are live, and the caller notes that in between."""
    review = transaction.review(review_id)
    announce(transaction, review, MessageType.REQUESTED, changes=name_changes(fingerprints_of(changes)))


def _review_id(transaction: Transaction, changes: Sequence[Change]) -> str:
    """Once an approval is spent or has lapsed, the same changes are a new question."""
    now, records = transaction.now, transaction.decisions.about(changes)
    ended = [record.decision.id for record in records if any(record.has_run_out(change, now) for change in changes)]
    return digest([transaction.item.project, identities_of(changes), ended])[:16]


def add_authors(review: Review, authors: Iterable[str]) -> None:
    review.authors = list(dict.fromkeys([*review.authors, *authors]))[:_MAX_NAMES]


def _describe(changes: Sequence[Change]) -> dict[str, Any]:
    gravest = sorted(changes, key=lambda change: (not change.is_special, not change.leaves_company))
    questions = summarise(gravest, "pending")
    first = changes[0]
    kind = ReviewKind.FORBIDDEN if first.action is Action.FORBID else _KINDS.get(first.kind, ReviewKind.CHANGES)
    return {
        "kind": kind,
        "blocking": first.action is not Action.NOTIFY and kind is not ReviewKind.EXISTING,
        "title": questions[0].summary + (f" {counted(len(questions), 'question')} in all." if questions[1:] else ""),
        **question_facts(questions),
        "summaries": [change.summary[:MAX_SENTENCE] for change in gravest[:MAX_SUMMARIES]],
        "tables": list(dict.fromkeys(change.table for change in gravest if change.table))[:_MAX_NAMES],
        "change_count": len(changes),
        "pending_count": len(changes),
        "categories": sorted({category for change in changes for category in change.categories}),
        "is_special": any(change.is_special for change in changes),
        "leaves_company": any(change.leaves_company for change in changes),
    }


def recount(transaction: Transaction, review: Review) -> None:
    """Note what is undecided after the decisions changed. `conclude` draws the consequences."""
    state, answers = transaction.state, judge_review(transaction, review)
    entry = state.open.get(review.id)
    before = set(entry.undecided) if entry else None
    if entry and entry.landed:
        _hand_over(transaction, [each for each in answers if each.change.identity in (before or ())], entry.landed)
    state.note_undecided(
        review.id, [each.change for each in answers], undecided(answers), blocking=review.blocking, kind=review.kind
    )
    if set(state.open[review.id].undecided) != before:
        state.outdate_review(review.id)


def _hand_over(transaction: Transaction, answers: Sequence[Judged], landed: dict[str, str]) -> None:
    """A decision on a change that is in the baseline already answers for it from now on."""
    decisions, taken = transaction.decisions, {}
    for each in answers:
        if each.decision and (order := landed.get(each.change.identity)):
            record = taken[each.decision.id] = decisions.record_of(each.decision)
            record.land(each.change, order)
            if each.is_rejected and each.change.action is Action.REVIEW:
                transaction.state.note_rejected_in_baseline(each.change.identity, record.review_id)
    revoked = [each for each in decisions.about(each.change for each in answers) if each.revocation] if taken else []
    for record in taken.values():
        for earlier in revoked:
            record.take_over_renames(earlier)
        decisions.save(record)


def conclude(transaction: Transaction, review_id: str, *, quietly: bool = False) -> None:
    """Bring a stale review's item in line with the state, and say so if its status changed."""
    state, review = transaction.state, transaction.review(review_id)
    successor = state.take_stale_review(review_id)
    if review_id not in state.open:
        return
    before = review.model_copy()
    _tally(transaction, review)
    review.status = _status(transaction, review, successor)
    is_pending = review.status is ReviewStatus.PENDING
    if not is_pending:
        state.close_review(review_id)
    if review == before:
        return
    review.version += 1
    review.superseded_by = successor if review.status is ReviewStatus.SUPERSEDED else None
    review.closed_at = None if is_pending else transaction.now
    if is_pending and before.status is not ReviewStatus.PENDING:
        review.requested_at, review.reminded_at = transaction.now, None
    transaction.save(review)
    if review.status is not before.status and not quietly:
        _announce_status(transaction, review)


def _tally(transaction: Transaction, review: Review) -> None:
    answers = judge_review(transaction, review)
    records = {each.decision.id: transaction.decisions.record_of(each.decision) for each in answers if each.decision}
    review.pending_count = len(undecided(answers))
    review.rejected_count = sum(each.is_rejected for each in answers)
    review.approved_count = len(answers) - review.pending_count - review.rejected_count
    review.decided_by = sorted({each.decision.reviewer for each in records.values()})[:_MAX_NAMES]
    review.decided_on = sorted({each.review_id for each in records.values()} - {review.id})[:_MAX_NAMES]
    waiting = Counter(map(question_id, undecided(answers)))
    rejected = {question_id(each.change) for each in answers if each.is_rejected}
    questions, progress = summarise((each.change for each in answers), "pending"), dict(review.progress)
    for each in questions:
        each.status = "pending" if waiting[each.id] else "rejected" if each.id in rejected else "approved"
        if progress.get(each.id, (each.change_count, 0))[0] != waiting[each.id]:
            progress[each.id] = (waiting[each.id], review.version + 1)
    review.questions = sorted(questions, key=lambda each: each.status != "pending")[:MAX_SUMMARIES]
    review.question_count, review.progress = len(questions), progress


def _status(transaction: Transaction, review: Review, successor: str | None) -> ReviewStatus:
    if not review.pending_count:
        return ReviewStatus.REJECTED if review.rejected_count else ReviewStatus.APPROVED
    if transaction.state.is_awaited(review.id):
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
