"""Each review gets its place in the list by date, and what its own decisions say of the outcome and who decided."""

from ropagate.service.schemas.reviews import ReviewStatus
from ropagate.service.store.archive import in_parallel
from ropagate.service.store.items import Review
from ropagate.service.store.transaction import Transaction

# Each is two items of a transaction's hundred.
_AT_ONCE = 45


def migrate(transaction: Transaction) -> bool:
    item, table = transaction.item, transaction.service.table
    after = item.migration_cursor or None
    listings = (
        table.query(Review.listing(status), prefix=f"{item.project}#", after=after, limit=_AT_ONCE + 1, index=True)
        for status in ReviewStatus
    )
    listed = sorted((row.index.sort, Review.of(row).id) for rows in listings for row in rows if row.index)
    # The index may lag, so it gives only their ids.
    for review in in_parallel(transaction.review, {review_id for _, review_id in listed[:_AT_ONCE]}):
        _complete(transaction, review)
        transaction.put_review(review)
    if len(listed) <= _AT_ONCE:
        return True
    item.migration_cursor = listed[_AT_ONCE - 1][0]
    return False


def _complete(transaction: Transaction, review: Review) -> None:
    own = [each for each in transaction.decisions.of_review(review.id) if not each.revocation]
    decided = review.change_count - review.pending_count
    approved = sum(len(each.decision.changes) for each in own if each.is_approval)
    rejected = sum(len(each.decision.changes) for each in own if not each.is_approval)
    if review.status is ReviewStatus.REJECTED and not rejected:
        rejected = decided - approved
    review.approved_count, review.rejected_count = max(decided - rejected, 0), rejected
    review.decided_by = sorted({each.decision.reviewer for each in own})
    review.closed_at = None if review.status is ReviewStatus.PENDING else review.updated_at
