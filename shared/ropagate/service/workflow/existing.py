"""The review of the flows that were there before reviews began. It blocks nothing."""

from collections.abc import Sequence

from ropagate.review.changes import Change
from ropagate.review.decisions import Decision, Outcome
from ropagate.review.due import with_activities_seen
from ropagate.review.existing import existing_changes, first_reviewed
from ropagate.service.messages import MessageType
from ropagate.service.queries.inventory import Inventory, inventory_of
from ropagate.service.schemas.reviews import ReviewKind
from ropagate.service.store.audit import name_changes
from ropagate.service.store.project_state import DEFAULT_BRANCH, fingerprints_of, identities_of
from ropagate.service.store.transaction import Transaction
from ropagate.service.workflow.announce import announce
from ropagate.service.workflow.reviews import ask


class OutOfDate(Exception):
    """The flows are no longer as the review shows them."""


def ask_about_existing(
    transaction: Transaction, inventory: Inventory, activities: Sequence[str], actor: str | None = None
) -> str | None:
    """Returns the review that asks about them. It takes the place of those that ask about only some."""
    state, changes = transaction.state, existing_changes(inventory.statuses, activities)
    wanted, others = identities_of(changes), state.open_of(ReviewKind.EXISTING)
    if not changes:
        return None
    if same := next((each for each in others if state.open[each].undecided == wanted), None):
        return same
    review_id = ask(transaction, DEFAULT_BRANCH, inventory.build, changes, [], activities)
    state.note_in_baseline(review_id, dict.fromkeys(wanted, inventory.build.order))
    facts = {"changes": name_changes(fingerprints_of(changes)), "actor": actor}
    announce(transaction, transaction.review(review_id), MessageType.REQUESTED, **facts)
    for other in others:
        scope = transaction.review(other).activities
        if other != review_id and (not activities or (scope and set(scope) <= set(activities))):
            state.retire(other, review_id)
    return review_id


def refresh_existing(transaction: Transaction, inventory: Inventory) -> None:
    """A review that shows flows or obligations as they no longer are makes way for a new one."""
    state, policy = transaction.state, inventory.statuses.analysis.policy
    reviews = state.open_of(ReviewKind.EXISTING)
    present = set(identities_of(existing_changes(inventory.statuses))) if reviews else set()
    for review_id in reviews:
        if review_id in state.stale_reviews or present.issuperset(state.open[review_id].undecided):
            continue
        scope = transaction.review(review_id).activities
        kept = [name for name in scope if name in policy.activities]
        state.retire(review_id, ask_about_existing(transaction, inventory, kept) if kept or not scope else None)


def as_first_review(transaction: Transaction, decision: Decision, changes: Sequence[Change]) -> Decision:
    """With the activities whose first review it completes."""
    statuses = inventory_of(transaction.service, transaction.item.project).statuses
    present = existing_changes(statuses)
    if not set(identities_of(changes)) <= set(identities_of(present)):
        raise OutOfDate
    names = first_reviewed(statuses, changes, present) if decision.outcome is Outcome.APPROVED else ()
    return with_activities_seen(decision.model_copy(update={"reviewed_activities": tuple(sorted(names))}), statuses)
