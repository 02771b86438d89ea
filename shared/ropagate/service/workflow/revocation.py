"""Asks again whatever relied on a decision that was taken back: builds that wait, and flows that are live."""

from collections.abc import Sequence
from contextlib import suppress

from ropagate.review.changes import Action, Change
from ropagate.service.errors import Expired
from ropagate.service.ports import Key
from ropagate.service.store.decision_record import DecisionRecord
from ropagate.service.store.items import Review, StoredBuild, default_builds
from ropagate.service.store.project_state import DEFAULT_BRANCH
from ropagate.service.store.topics import topics_of_decision
from ropagate.service.store.transaction import Transaction
from ropagate.service.workflow.reviews import announce_request, ask, recount
from ropagate.service.workflow.update import reconcile_stale_branches


def reopen(transaction: Transaction, review: Review, revoked: Sequence[DecisionRecord]) -> None:
    state = transaction.state
    topics = {topic for record in revoked for topic in topics_of_decision(record)}
    topics.update(*(transaction.decisions.renewed_topics(record.decision) for record in revoked))
    live = {identity: order for record in revoked for identity, order in record.in_baseline().items()}
    state.forget_rejections(each.identity for record in revoked if not record.is_approval for each in record.changes)
    for review_id in dict.fromkeys([review.id, *state.reviews_about(topics)]):
        recount(transaction, transaction.review(review_id))
        state.note_in_baseline(
            review_id, {each: live[each] for each in state.open[review_id].undecided if each in live}
        )
    _ask_about_covered(transaction, revoked)
    transaction.outdate_branches(topics)
    reconcile_stale_branches(transaction)


def _ask_about_covered(transaction: Transaction, revoked: Sequence[DecisionRecord]) -> None:
    """What came into the baseline under a standing approval may never have had a review, so it gets one now."""
    state, project = transaction.state, transaction.item.project
    asked = {identity for each in state.open.values() for identity in each.undecided if identity in each.landed}
    orders = set()
    for record in revoked:
        live = record.in_baseline()
        orders |= {live[name] for each in record.covered if (name := each.identity) in live and name not in asked}
    changes: dict[str, tuple[Change, StoredBuild]] = {}
    for order in sorted(orders):
        if build := StoredBuild.at(transaction.service.table, Key(default_builds(project), order)):
            with suppress(Expired):
                changes |= {each.identity: (each, build) for each in _covered_in(transaction, build, revoked)}
    unasked = [changes[identity] for identity in changes if identity not in asked]
    if unasked:
        news, last = (
            [change for change, _ in unasked],
            max((build for _, build in unasked), key=lambda each: each.order),
        )
        review_id = ask(transaction, DEFAULT_BRANCH, last, news, [])
        state.note_in_baseline(review_id, {change.identity: build.order for change, build in unasked})
        announce_request(transaction, review_id, news)


def _covered_in(transaction: Transaction, build: StoredBuild, revoked: Sequence[DecisionRecord]) -> list[Change]:
    changes = [change for change in transaction.changes(build.changes) if change.action is Action.REVIEW]
    live = [change for change in changes if any(record.has_in_baseline(change) for record in revoked)]
    return transaction.decisions.judge(live, build.sequence, transaction.now).pending
