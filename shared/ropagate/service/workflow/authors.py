"""Who wrote a change. It stays theirs on every review, and no approval of theirs covers it."""

from collections.abc import Iterable

from ropagate.review.changes import Action, Change
from ropagate.service.marker import BranchKind
from ropagate.service.store.decisions import DecisionStore, spellings
from ropagate.service.store.items import Review, StoredBuild
from ropagate.service.store.project_state import is_among
from ropagate.service.store.topics import topics_of_changes
from ropagate.service.store.transaction import Transaction
from ropagate.service.workflow.reviews import recount


def note_author(transaction: Transaction, build: StoredBuild) -> None:
    """Call it before the build speaks for its branch."""
    author, state, decisions = build.ref.commit.author, transaction.state, transaction.decisions
    if not author:
        return
    asked = [each for each in transaction.changes(build.changes) if each.action in (Action.REVIEW, Action.NOTIFY)]
    # Whoever merges a change, or builds on one that was merged, did not write it.
    merged, noticed = state.merged_among(asked), set(state.noticed)
    written = [each for each in asked if each.fingerprint not in merged and not is_among(each, noticed)]
    if build.ref.scope is BranchKind.DEFAULT:
        pulls = state.pull_requests()
        written = [each for each in written if not decisions.branches_about(each.subjects, pulls)]
    decisions.add_author(author, written)
    names = spellings(author)
    if any(each.is_approval and each.decision.reviewer.casefold() in names for each in decisions.about(written)):
        # They approved it before they were known to have written it, so others' builds need another approval too.
        topics = topics_of_changes(written)
        for review_id in state.reviews_about(topics):
            recount(transaction, transaction.review(review_id))
        transaction.outdate_branches(topics)


def written_by(decisions: DecisionStore, name: str, review: Review, changes: Iterable[Change]) -> list[Change]:
    if not review.has_authors_by_change and any(name.casefold() in spellings(each) for each in review.authors):
        return list(changes)
    return [change for change in changes if decisions.is_author(name, change)]
