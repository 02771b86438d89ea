"""What a reviewer can do: decide, comment, revoke, override, and answer open items."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from email.utils import parseaddr

from ropagate.digest import digest
from ropagate.errors import UnusableInput
from ropagate.privacy.policy.file import read_obligations
from ropagate.review.answering import answer_item
from ropagate.review.changes import Change
from ropagate.review.decisions import Outcome, Verdict, decide
from ropagate.service.errors import Conflict, Forbidden
from ropagate.service.messages import MessageType
from ropagate.service.ports import Service
from ropagate.service.queries.inventory import holdings_of
from ropagate.service.queries.reviews import find_review
from ropagate.service.schemas import (
    AnswerRequest,
    CommentRequest,
    DecisionRequest,
    Override,
    OverrideRequest,
    Person,
    Request,
    ReviewStatus,
    RevocationRequest,
    Role,
)
from ropagate.service.store.audit import name_changes
from ropagate.service.store.items import Review
from ropagate.service.store.project_state import ActiveOverride, DecisionRecord, Revocation, fingerprints_of
from ropagate.service.store.transaction import Transaction
from ropagate.service.workflow.reviews import announce, conclude, judge_review, recount
from ropagate.service.workflow.update import change_project, settle_lines

_LOOK_AGAIN = "Look at the review again."


def decide_review(service: Service, review_id: str, person: Person, request: DecisionRequest) -> None:
    def step(transaction: Transaction, review: Review) -> None:
        _require_pending(transaction, review)
        if request.version not in (None, review.version):
            raise Conflict("The review has changed since you saw it.", _LOOK_AGAIN)
        if request.outcome is Outcome.APPROVED:
            _refuse_author(review, person, "approve")
        changes = _chosen(judge_review(transaction, review), request.changes)
        decision = decide(
            changes,
            request.outcome,
            reviewer=person.name,
            reason=request.reason,
            now=transaction.now,
            obligations=read_obligations(request.obligations),
            standing=request.standing,
            compatibility=request.compatibility,
        )
        decided, in_baseline = fingerprints_of(changes), transaction.book.open[review.id].landed
        landed = {each: in_baseline[each] for each in decided if each in in_baseline}
        _enter(transaction, DecisionRecord(review_id=review.id, decision=decision, landed=landed))
        conclude(transaction, review.id, quietly=True)
        facts = decision.model_dump(include={"reason", "outcome", "obligations"})
        facts |= {"decision_id": decision.id, "standing": decision.standing, "changes": name_changes(decided)}
        announce(transaction, review, MessageType.DECIDED, actor=person.name, **facts)

    _change_review(service, review_id, person, request, step)


def _enter(transaction: Transaction, ruling: DecisionRecord) -> None:
    book = transaction.book
    book.rulings.append(ruling)
    decided = {change.fingerprint for change in ruling.changes}
    for review_id, review in list(book.open.items()):
        if ruling.decision.standing or not decided.isdisjoint(review.undecided):
            recount(transaction, transaction.review(review_id))
    book.stale_reviews.setdefault(ruling.review_id)


def _chosen(verdict: Verdict, prefixes: Sequence[str]) -> list[Change]:
    if not prefixes:
        return verdict.pending
    chosen = {}
    for prefix in prefixes:
        matches = [each for each in verdict.changes if each.change.fingerprint.startswith(prefix.lower())]
        if len({each.change.fingerprint for each in matches}) != 1:
            fault = "More than one change" if matches else "No change"
            raise UnusableInput(f"{fault} of this review starts with {prefix}.", "Give a change's whole fingerprint.")
        if not matches[0].is_pending:
            raise Conflict(f"The change {prefix} is already decided.", "Revoke that decision first.")
        chosen[matches[0].change.fingerprint] = matches[0].change
    return list(chosen.values())


def comment_on_review(service: Service, review_id: str, person: Person, request: CommentRequest) -> None:
    def step(transaction: Transaction, review: Review) -> None:
        announce(transaction, review, MessageType.COMMENTED, actor=person.name, reason=request.text)

    _change_review(service, review_id, person, request, step)


def revoke_decisions(service: Service, review_id: str, person: Person, request: RevocationRequest) -> None:
    def step(transaction: Transaction, review: Review) -> None:
        book = transaction.book
        rulings = _revocable(transaction, review, request.decision_id)
        for ruling in rulings:
            ruling.revocation = Revocation(at=transaction.now, actor=person.name, reason=request.reason)
        recount(transaction, review)
        for ruling in rulings:
            book.open[review.id].landed |= {key: at for key, at in ruling.landed.items() if key not in ruling.spent}
        was_pending = review.status is ReviewStatus.PENDING
        _reopen_questions(transaction, rulings)
        book.stale_reviews.setdefault(review.id)
        conclude(transaction, review.id, quietly=True)
        ids = [ruling.decision.id for ruling in rulings]
        facts = {"actor": person.name, "reason": request.reason, "decision_id": ids[-1], "decisions": ids}
        announce(transaction, review, MessageType.REVOKED, **facts)
        if review.status is ReviewStatus.PENDING and not was_pending:
            announce(transaction, review, MessageType.REQUESTED)

    _change_review(service, review_id, person, request, step)


def _revocable(transaction: Transaction, review: Review, decision_id: str | None) -> list[DecisionRecord]:
    in_force = [ruling for ruling in transaction.book.rulings if not ruling.revocation]
    own = [each for each in in_force if each.review_id == review.id and decision_id in (None, each.decision.id)]
    if own:
        return own
    used = {judged.decision.id for judged in judge_review(transaction, review).changes if judged.decision}
    elsewhere = sorted({each.review_id for each in in_force if each.decision.id in used} - {review.id})
    remedy = f"Its changes were decided on review {', '.join(elsewhere)}; revoke there." if elsewhere else _LOOK_AGAIN
    raise Conflict("This review has no such decision in force.", remedy)


def _reopen_questions(transaction: Transaction, revoked: Sequence[DecisionRecord]) -> None:
    book = transaction.book
    is_standing = any(ruling.decision.standing for ruling in revoked)
    undecided = {change.fingerprint for ruling in revoked for change in ruling.changes}
    for review_id in list(book.open):
        recount(transaction, transaction.review(review_id))
    for name, line in book.lines.items():
        is_touched = bool(line.fingerprints) and (is_standing or not undecided.isdisjoint(line.fingerprints))
        if is_touched and name not in book.stale_lines:
            book.stale_lines.append(name)
    settle_lines(transaction)


def override_review(service: Service, review_id: str, person: Person, request: OverrideRequest) -> None:
    def step(transaction: Transaction, review: Review) -> None:
        book = transaction.book
        _require_pending(transaction, review)
        if not review.blocking:
            raise Conflict("This review blocks nothing.", "Decide it when there is time.")
        if person.role is not Role.ADMIN:
            _refuse_author(review, person, "override")
        expires_at = transaction.now + timedelta(hours=request.hours)
        override = Override(review_id=review.id, actor=person.name, reason=request.reason, expires_at=expires_at)
        book.passes = [each for each in book.passes_at(transaction.now) if each.override.review_id != review.id]
        book.passes.append(ActiveOverride(override=override, fingerprints=book.open[review.id].undecided))
        announce(transaction, review, MessageType.OVERRIDDEN, **override.model_dump(exclude={"review_id"}))

    _change_review(service, review_id, person, request, step)


def answer_open_items(service: Service, project: str, person: Person, request: AnswerRequest) -> None:
    _require_reviewer(person)
    obligations = read_obligations(request.obligations)
    statuses = holdings_of(service, project).ledger
    signed = {"reviewer": person.name, "reason": request.reason}

    def step(transaction: Transaction) -> None:
        answer = answer_item(statuses, request.activity, request.category, obligations, **signed, now=transaction.now)
        transaction.book.answers.append(answer)
        about = {"activity": answer.activity, "category": answer.category, "obligations": answer.obligations}
        transaction.audit("open_items.answered", person.name, request.reason, **about)

    change_project(service, project, step, _receipt(project, person, request))


def _change_review(
    service: Service, review_id: str, person: Person, request: Request, step: Callable[[Transaction, Review], None]
) -> None:
    # A data protection officer advises without deciding, so a viewer may comment.
    if not isinstance(request, CommentRequest):
        _require_reviewer(person)
    project = find_review(service, review_id).project
    once = _receipt(review_id, person, request)
    change_project(service, project, lambda transaction: step(transaction, transaction.review(review_id)), once)


def _receipt(subject: str, person: Person, request: Request) -> str | None:
    if not request.request_id:
        return None
    return digest([subject, person.name, type(request).__name__, request.model_dump(mode="json")])


def _require_reviewer(person: Person) -> None:
    if person.role is Role.VIEWER:
        raise Forbidden("A viewer may read and comment, but not decide.", "Ask an admin for the reviewer role.")


def _require_pending(transaction: Transaction, review: Review) -> None:
    if review.status is ReviewStatus.PENDING and transaction.book.open[review.id].undecided:
        return
    if review.superseded_by:
        raise Conflict("A later build has superseded this review.", f"Decide review {review.superseded_by} instead.")
    if review.status is ReviewStatus.WITHDRAWN:
        raise Conflict("This review is withdrawn: a later build dropped its changes.", "It reopens if they return.")
    state = "decided" if review.status is ReviewStatus.PENDING else review.status
    raise Conflict(f"This review is already {state}.", "To decide otherwise, revoke the decision first.")


def _refuse_author(review: Review, person: Person, verb: str) -> None:
    names = {spelling.casefold() for author in review.authors for spelling in (author, parseaddr(author)[1])}
    if person.name.casefold() in names:
        raise Forbidden(f"An author cannot {verb} their own change.", "Ask another reviewer.")
