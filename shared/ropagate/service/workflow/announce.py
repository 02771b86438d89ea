"""Tells a review's history, the audit log and the queues what happened."""

from ropagate.service.messages import MessageType
from ropagate.service.store.items import Review, ReviewEventItem
from ropagate.service.store.transaction import SYSTEM, Transaction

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
_OF_THE_REVIEW = {
    *("status", "kind", "activities", "blocking", "superseded_by", "questions", "question_count", "summaries"),
    *("change_count", "approved_count", "rejected_count", "categories", "is_special", "leaves_company"),
}
_OF_THE_EVENT = {"actor", "reason", "outcome", "expires_at", "questions", "question_count", "replaced"}


def announce(transaction: Transaction, review: Review, kind: MessageType, **facts: object) -> None:
    event = ReviewEventItem.model_validate({"type": kind, "at": transaction.now, **facts})
    transaction.put(event.row(review.id, transaction.position))
    details = {name: value for name, value in facts.items() if name not in ("actor", "reason")}
    details |= {} if review.is_of_changes else {"review_kind": review.kind, "activities": review.activities}
    about = {"review_id": review.id, "status": review.status, "build": review.build, **review.inputs.model_dump()}
    transaction.audit(kind, event.actor or SYSTEM, event.reason or "", **about, **details)
    notify(transaction, review, kind, **event.model_dump(include=_OF_THE_EVENT & facts.keys()))


def notify(transaction: Transaction, review: Review, kind: MessageType, **facts: object) -> None:
    headline = str(facts.get("outcome") or "").capitalize() or _HEADLINES[kind]
    transaction.send(
        type=kind,
        title=f"{headline}: {review.title}",
        url=transaction.service.review_url(review.id),
        review_id=review.id,
        is_live=kind is MessageType.BASELINE_HELD or (review.is_of_changes and transaction.is_live(review.id)),
        **review.build.model_dump(exclude={"uploaded_at"}),
        **review.model_dump(include=_OF_THE_REVIEW) | facts,
    )
