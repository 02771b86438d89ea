"""Who wrote a change. It stays theirs on every review, and no approval of theirs covers it."""

from collections.abc import Iterable

from ropagate.review.changes import Action, Change
from ropagate.service.marker import BranchKind
from ropagate.service.store.decisions import DecisionStore, spellings
from ropagate.service.store.items import Review, StoredBuild
from ropagate.service.store.project_state import DEFAULT_BRANCH, fingerprints_of, is_among
from ropagate.service.store.topics import brief, topics_of_changes
from ropagate.service.store.transaction import Transaction
from ropagate.service.workflow.reviews import recount


def note_author(transaction: Transaction, build: StoredBuild) -> None:
    """Call it before the build speaks for its branch."""
    author, state, decisions = build.ref.commit.author, transaction.state, transaction.decisions
    if not author:
        return
    # Whoever merges a change, or builds on one that was merged, did not write it.
    is_merge = build.ref.scope is BranchKind.DEFAULT
    known = {
        each for name, branch in state.branches.items() if is_merge or name == DEFAULT_BRANCH for each in branch.topics
    }
    noticed = set(state.noticed)
    written = [
        change
        for change in transaction.changes(build.changes)
        if change.action in (Action.REVIEW, Action.NOTIFY)
        if known.isdisjoint(brief([change.fingerprint])) and not is_among(change, noticed)
    ]
    decisions.add_author(author, fingerprints_of(written))
    names = spellings(author)
    if any(each.is_approval and each.decision.reviewer.casefold() in names for each in decisions.about(written)):
        # They approved it before they were known to have written it, so others' builds need another approval too.
        topics = topics_of_changes(written)
        for review_id in state.reviews_about(topics):
            recount(transaction, transaction.review(review_id))
        state.outdate_branches(topics)


def written_by(decisions: DecisionStore, name: str, review: Review, changes: Iterable[Change]) -> list[Change]:
    if not review.has_authors_by_change and any(name.casefold() in spellings(each) for each in review.authors):
        return list(changes)
    return [change for change in changes if decisions.is_author(name, change)]
