"""What a reviewer can do: decide, comment, revoke, override, and answer open items."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial

from ropagate.digest import digest
from ropagate.errors import UnusableInput
from ropagate.privacy.policy.file import read_obligations
from ropagate.review.activity_names import require_activities
from ropagate.review.answering import AnswerEffect, answer_item, effect_of
from ropagate.review.changes import Change
from ropagate.review.deciding import decide
from ropagate.review.decisions import Decision, Outcome
from ropagate.review.questions import pick, question_id
from ropagate.review.verdict import Judged
from ropagate.service.errors import AlreadyYours, Conflict, Forbidden, NotFound
from ropagate.service.messages import MAX_SUMMARIES, MessageType
from ropagate.service.ports import Service
from ropagate.service.queries.inventory import default_build, inventory_of
from ropagate.service.queries.projects import find_project
from ropagate.service.queries.reviews import find_review
from ropagate.service.schemas.common import Person, Role
from ropagate.service.schemas.judgement import Override
from ropagate.service.schemas.requests import (
    ActivityReviewRequest,
    AnswerRequest,
    CommentRequest,
    DecisionRequest,
    DroppedRequest,
    ExistingRequest,
    OverrideRequest,
    Request,
    RevocationRequest,
)
from ropagate.service.schemas.reviews import ReviewKind, ReviewStatus
from ropagate.service.store.archive import LeftBehind, fetch_document
from ropagate.service.store.audit import name_changes, name_terms
from ropagate.service.store.commit import transact
from ropagate.service.store.decision_record import DecisionRecord
from ropagate.service.store.items import Review
from ropagate.service.store.project_state import DroppedTable, fingerprints_of
from ropagate.service.store.topics import topics_of_decision
from ropagate.service.store.transaction import Transaction
from ropagate.service.wording import moment, question_facts, replacements, summarise
from ropagate.service.workflow import calendar, existing
from ropagate.service.workflow.announce import announce
from ropagate.service.workflow.authors import written_by
from ropagate.service.workflow.reviews import conclude, judge_review, recount, undecided
from ropagate.service.workflow.revocation import reopen
from ropagate.service.workflow.update import change_project
from ropagate.text import listing

_LOOK_AGAIN = "Look at the review again."


def decide_review(service: Service, review_id: str, person: Person, request: DecisionRequest) -> None:
    try:
        _change_review(service, review_id, person, request, partial(_decide, person=person, request=request))
    except existing.OutOfDate:
        change_project(service, find_review(service, review_id).project, calendar.keep_calendar)
        successor = find_review(service, review_id).superseded_by
        remedy = f"Decide review {successor} instead." if successor else "Nothing of it is left to review."
        raise Conflict("These flows have changed since the review was opened.", remedy) from None


def _decide(transaction: Transaction, review: Review, person: Person, request: DecisionRequest) -> None:
    answers = judge_review(transaction, review)
    changes = _chosen(transaction, review, answers, person, request)
    _refuse_what_the_kind_lacks(review, request)
    if request.outcome is Outcome.APPROVED:
        _refuse_author(transaction, review, changes, person, "approve")
    fingerprints = set(fingerprints_of(changes))
    decision = decide(
        changes,
        request.outcome,
        reviewer=person.name,
        reason=request.reason,
        now=transaction.now,
        obligations=read_obligations(request.obligations),
        standing=request.standing,
        left_open=[change for change in undecided(answers) if change.fingerprint not in fingerprints],
        compatibility=request.compatibility,
    )
    if review.kind is ReviewKind.EXISTING:
        decision = existing.as_first_review(transaction, decision, changes)
    elif review.kind is ReviewKind.DUE:
        decision = calendar.as_regular_review(transaction, decision, review.activities[0], request.renews)
    _enter(transaction, review, decision, changes)
    calendar.follow_review(transaction, review, decision)


def _refuse_what_the_kind_lacks(review: Review, request: DecisionRequest) -> None:
    is_approval = request.outcome is Outcome.APPROVED
    if review.kind is ReviewKind.FORBIDDEN and is_approval:
        raise Conflict("This breaks a rule of the policy, so nobody can approve it.", "Reject it, or comment.")
    if review.kind is ReviewKind.DUE and (not is_approval or request.obligations or request.standing):
        remedy = "Comment on it, revoke the decisions that no longer hold, or answer open items. Then complete it."
        raise UnusableInput("A regular review decides no flow: it is only completed, by approving it.", remedy)
    if review.kind is ReviewKind.EXISTING and request.standing:
        remedy = "Approve these once, and give a standing approval when a new flow is asked about."
        raise UnusableInput("A review of existing flows cannot give a standing approval.", remedy)
    if review.kind is not ReviewKind.DUE and request.renews:
        raise UnusableInput("Only an activity's regular review renews standing approvals.", "Leave out `renews`.")


def review_existing(service: Service, project: str, person: Person, request: ExistingRequest) -> str | None:
    """The id of the review that asks about the unreviewed flows, if there are any. Asking twice opens it once."""
    _require_reviewer(person)
    find_project(service, project)
    opened: list[str | None] = []

    def step(transaction: Transaction) -> None:
        inventory = inventory_of(service, project)
        opened.append(existing.ask_about_existing(transaction, inventory, sorted(set(request.activities)), person.name))

    change_project(service, project, step)
    return opened[-1]


def review_activity(service: Service, project: str, person: Person, request: ActivityReviewRequest) -> None:
    """Completes an activity's regular review, also before it falls due."""
    _require_reviewer(person)
    find_project(service, project)
    approval = DecisionRequest(outcome=Outcome.APPROVED, reason=request.reason, renews=request.renews)

    def step(transaction: Transaction) -> None:
        inventory = inventory_of(service, project)
        require_activities(inventory.statuses.analysis.policy, [request.activity])
        if request.version is not None:
            calendar.require_as_seen(inventory, request.activity, request.version, person.name)
        _decide(transaction, calendar.review_to_complete(transaction, inventory, request.activity), person, approval)

    change_project(service, project, step, _receipt(project, person, request))


def _chosen(
    transaction: Transaction, review: Review, answers: Sequence[Judged], person: Person, request: DecisionRequest
) -> list[Change]:
    """The undecided changes that the request names, if they are still as the reviewer saw them."""
    changes = [each.change for each in answers]
    named = {change.fingerprint for change in pick(changes, request.changes, request.questions)}
    chosen = [change for change in undecided(answers) if change.fingerprint in named]
    if not chosen:
        _recognise_own([each.decision for each in answers if each.change.fingerprint in named], person, request)
    _require_pending(transaction, review)
    one_by_one = pick(changes, request.changes) if request.changes else []
    if not chosen or not set(fingerprints_of(one_by_one)) <= set(fingerprints_of(chosen)):
        deciders = (each.decision.reviewer for each in answers if each.decision and each.change.fingerprint in named)
        raise Conflict(f"That is already decided, by {listing(deciders)}.", "Revoke that decision first.")
    if request.version not in (None, review.version) and _has_changed(review, changes, request):
        raise Conflict("The review has changed since you saw it.", _LOOK_AGAIN)
    return chosen


def _has_changed(review: Review, changes: Sequence[Change], request: DecisionRequest) -> bool:
    """Another's answer to another question does not count."""
    seen = request.version or 0
    if not (request.changes or request.questions) or not 0 < seen < review.version:
        return True
    questions = {question_id(change) for change in pick(changes, (), request.questions) if request.questions}
    return any(since > seen for each, (_, since) in review.progress.items() if each in questions)


def _recognise_own(decisions: Sequence[Decision | None], person: Person, request: DecisionRequest) -> None:
    """Her first reply may have been lost, and she may have edited the request since."""
    latest = max(filter(None, decisions), key=lambda each: each.decided_at, default=None)
    if latest and (latest.reviewer, latest.outcome) == (person.name, request.outcome):
        raise AlreadyYours(
            f"You {latest.outcome} this at {moment(latest.decided_at)}, and that is saved as decision {latest.id}, "
            f"with the reason: {latest.reason}",
            "To add to it, comment. To change it, revoke it and decide again.",
        )


def _enter(transaction: Transaction, review: Review, decision: Decision, changes: Sequence[Change]) -> None:
    is_approval = decision.outcome is Outcome.APPROVED
    record = DecisionRecord(
        review_id=review.id,
        decision=decision,
        questions=summarise(changes, "approved" if is_approval else "rejected"),
        lapses_at=transaction.now + timedelta(days=transaction.item.decision_days) if is_approval else None,
    )
    transaction.decisions.add(record)
    for review_id in dict.fromkeys([review.id, *transaction.state.reviews_about(topics_of_decision(record))]):
        recount(transaction, transaction.review(review_id))
    conclude(transaction, review.id, quietly=True)
    announce(
        transaction,
        review,
        MessageType.DECIDED,
        actor=decision.reviewer,
        decision_id=decision.id,
        changes=name_changes(fingerprints_of(changes)),
        change_count=len(changes),
        replaced=replacements(decision)[:MAX_SUMMARIES],
        **decision.model_dump(include={"reason", "outcome", "obligations"}),
        **question_facts(record.questions),
        **name_terms("standing", decision.standing),
        **decision.model_dump(include={"compatibility", "reviewed_activities", "renews"}, exclude_defaults=True),
    )


def comment_on_review(service: Service, review_id: str, person: Person, request: CommentRequest) -> None:
    """A data protection officer advises without deciding, so a viewer may comment."""

    def step(transaction: Transaction) -> None:
        review = transaction.review(review_id)
        announce(transaction, review, MessageType.COMMENTED, actor=person.name, reason=request.text)

    transact(service, find_review(service, review_id).project, step, _receipt(review_id, person, request))


def revoke_decisions(service: Service, review_id: str, person: Person, request: RevocationRequest) -> None:
    def step(transaction: Transaction, review: Review) -> None:
        records = _revocable(transaction, review, person, request.decision_id)
        rejected = {each.fingerprint for record in records if not record.is_approval for each in record.changes}
        changes = [change for change in transaction.changes(review.changes) if change.fingerprint in rejected]
        _refuse_author(transaction, review, changes, person, "revoke the rejection of")
        for record in records:
            record.revoke(transaction.now, person.name, request.reason)
            transaction.decisions.save(record)
        transaction.item.calendar_of = ""
        was_pending = review.status is ReviewStatus.PENDING
        reopen(transaction, review, records)
        conclude(transaction, review.id, quietly=True)
        ids = [record.decision.id for record in records]
        facts = {"actor": person.name, "reason": request.reason, "decision_id": ids[-1], "decisions": ids}
        announce(transaction, review, MessageType.REVOKED, **facts)
        if review.status is ReviewStatus.PENDING and not was_pending:
            announce(transaction, review, MessageType.REQUESTED)

    _change_review(service, review_id, person, request, step)


def _revocable(
    transaction: Transaction, review: Review, person: Person, decision_id: str | None
) -> list[DecisionRecord]:
    decisions = transaction.decisions
    named = [each for each in decisions.of_review(review.id) if decision_id in (None, each.decision.id)]
    if in_force := [each for each in named if not each.revocation]:
        return in_force
    used = (decisions.record_of(each.decision) for each in judge_review(transaction, review) if each.decision)
    if elsewhere := sorted({each.review_id for each in used} - {review.id}) if not named else []:
        remedy = f"Its changes were decided on review {', '.join(elsewhere)}; revoke there."
        raise Conflict("This review has no such decision in force.", remedy)
    latest = max((each.revocation for each in named if each.revocation), key=lambda each: each.at, default=None)
    if latest and latest.actor == person.name:
        raise AlreadyYours(f"You revoked this at {moment(latest.at)}, and that is saved.", _LOOK_AGAIN)
    cause = f"{latest.actor} has already revoked this." if latest else "This review has no such decision in force."
    raise Conflict(cause, _LOOK_AGAIN)


def override_review(service: Service, review_id: str, person: Person, request: OverrideRequest) -> None:
    def step(transaction: Transaction, review: Review) -> None:
        _require_pending(transaction, review)
        if review.kind is ReviewKind.FORBIDDEN:
            raise Conflict("This breaks a rule of the policy, and no override lifts that.", "Reject it, or comment.")
        if not review.blocking:
            raise Conflict("This review blocks nothing.", "Decide it when there is time.")
        if person.role is not Role.ADMIN:
            _refuse_author(transaction, review, undecided(judge_review(transaction, review)), person, "override")
        expires_at = transaction.now + timedelta(hours=request.hours)
        override = Override(review_id=review.id, actor=person.name, reason=request.reason, expires_at=expires_at)
        transaction.state.add_override(override, transaction.now)
        review.last_override = override
        transaction.save(review)
        announce(transaction, review, MessageType.OVERRIDDEN, **override.model_dump(exclude={"review_id"}))

    _change_review(service, review_id, person, request, step)


def answer_open_items(service: Service, project: str, person: Person, request: AnswerRequest) -> AnswerEffect | None:
    _require_reviewer(person)
    obligations = read_obligations(request.obligations)
    statuses = inventory_of(service, project).statuses
    signed = {"reviewer": person.name, "reason": request.reason}
    effects: list[AnswerEffect] = []

    def step(transaction: Transaction) -> None:
        answer = answer_item(statuses, request.activity, request.category, obligations, **signed, now=transaction.now)
        transaction.state.add_answer(answer)
        transaction.item.calendar_of = ""
        effects.append(effect_of(statuses, answer))
        about = {"activity": answer.activity, "category": answer.category, "obligations": answer.obligations}
        transaction.audit("open_items.answered", person.name, request.reason, **about)

    change_project(service, project, step, _receipt(project, person, request))
    return effects[-1] if effects else None


def confirm_dropped(service: Service, project: str, person: Person, request: DroppedRequest) -> None:
    """ropagate cannot look into the warehouse, so it takes a reviewer's word. Saying it twice changes nothing."""
    _require_reviewer(person)
    build = default_build(service, find_project(service, project), None)
    left = fetch_document(service.bucket, build.left_behind, LeftBehind)
    table = next((each for each in left.tables if each.relation.lower() == request.relation.strip().lower()), None)
    if table is None:
        raise NotFound(
            "No table of that name is left behind.", "Give its whole name in the warehouse, as `where` does."
        )
    relation, left_by = left.identity(table)

    def step(transaction: Transaction) -> None:
        if (relation, left_by) not in {(each.relation, each.left_by) for each in transaction.state.dropped}:
            transaction.state.dropped.append(
                DroppedTable(relation=relation, left_by=left_by, confirmed_at=transaction.now)
            )
            transaction.audit("table.dropped", person.name, request.reason, relation=relation)

    change_project(service, project, step, _receipt(project, person, request))


def _change_review(
    service: Service, review_id: str, person: Person, request: Request, step: Callable[[Transaction, Review], None]
) -> None:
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
    if review.status is ReviewStatus.PENDING and transaction.state.open[review.id].undecided:
        return
    if review.superseded_by:
        raise Conflict("A later build has superseded this review.", f"Decide review {review.superseded_by} instead.")
    if review.status is ReviewStatus.WITHDRAWN:
        raise Conflict("This review is withdrawn: a later build dropped its changes.", "It reopens if they return.")
    state = "decided" if review.status is ReviewStatus.PENDING else review.status
    raise Conflict(f"This review is already {state}.", "To decide otherwise, revoke the decision first.")


def _refuse_author(
    transaction: Transaction, review: Review, changes: Sequence[Change], person: Person, verb: str
) -> None:
    if own := written_by(transaction.decisions, person.name, review, changes):
        which = f" Yours are in question {listing(map(question_id, own))}." if len(own) < len(changes) else ""
        raise Forbidden(f"An author cannot {verb} their own change.{which}", "Ask another reviewer.")
