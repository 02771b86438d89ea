"""Keeps the open reviews equal to what the newest build of each branch asks, with no question put twice."""

from collections.abc import Iterable, Sequence

from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.review.decisions import DecidedChange, Outcome
from ropagate.service.marker import BranchKind
from ropagate.service.ports import Key
from ropagate.service.schemas.builds import BuildRef
from ropagate.service.store.items import StoredBuild, default_builds
from ropagate.service.store.project_state import DEFAULT_BRANCH, ProjectState, identities_of, is_among
from ropagate.service.store.transaction import Transaction
from ropagate.service.workflow.authors import note_author
from ropagate.service.workflow.reviews import add_authors, announce_request, as_blocking, ask

_LATE = "late "


def follow(transaction: Transaction, build: StoredBuild) -> list[str]:
    """Let a new build speak for its branch. Returns the reviews that it waits for or gave rise to."""
    state = transaction.state
    note_author(transaction, build)
    state.forget_idle_branches(transaction.now)
    name = _branch_name(state, build.ref)
    current = state.branches.get(name)
    if current and build.order < current.build.order:
        if not _may_be_the_tip(transaction, build, current.build):
            return []
        name = _LATE + name
    changes = _blocking(transaction, build)
    state.move_branch(name, build, changes, replaces=(name, _LATE + name))
    if name == DEFAULT_BRANCH:
        _adopt_merged_branches(transaction, changes)
    else:
        transaction.decisions.note_branch(name, (subject for change in changes for subject in change.subjects))
    reconcile(transaction, name)
    others = _raise_notice(transaction, build) if name == DEFAULT_BRANCH else _show_breaches(transaction, name)
    return state.branches[name].reviews + others


def _show_breaches(transaction: Transaction, name: str) -> list[str]:
    """A review shows the rules that its build breaks. A pull request that waits for none gets one for that alone."""
    state, decisions = transaction.state, transaction.decisions
    build = state.branches[name].build
    forbidden = [change for change in transaction.changes(build.changes) if change.action is Action.FORBID]
    if not forbidden or state.branches[name].reviews:
        return []
    answers = decisions.judge(as_blocking(forbidden), build.sequence, transaction.now).changes
    news = [change for change, judged in zip(forbidden, answers, strict=True) if judged.is_pending]
    alike = (each for each, review in state.open.items() if review.undecided == identities_of(news))
    if not news:
        review_id = next(decisions.record_of(each.decision).review_id for each in answers if each.decision)
    elif not (review_id := next(alike, "")):
        review_id = ask(transaction, name, build, news, _author_of(build))
        announce_request(transaction, review_id, news)
    state.note_breach(name, review_id)
    return [review_id]


def _blocking(transaction: Transaction, build: StoredBuild) -> list[Change]:
    return [change for change in transaction.changes(build.changes) if change.action is Action.REVIEW]


def base_before_lookalike(transaction: Transaction, ref: BuildRef, changes: Iterable[Change]) -> StoredBuild | None:
    """The base of the branch's last build, if what then was new now passes for a rename.

    A branch that is behind lacks what was merged meanwhile. If its own work looks alike, it seems to rename that.
    """
    renamed = _nodes_with(ChangeKind.RENAMED, changes)
    branch = transaction.state.branches.get(_branch_name(transaction.state, ref))
    if not renamed or not branch or not branch.has_changes:
        return None
    earlier = transaction.changes(branch.build.changes)
    if renamed.isdisjoint(_nodes_with(ChangeKind.FLOW_ADDED, earlier) - _nodes_with(ChangeKind.RENAMED, earlier)):
        return None
    return StoredBuild.at(
        transaction.service.table, Key(default_builds(transaction.item.project), branch.build.base_order)
    )


def _nodes_with(kind: ChangeKind, changes: Iterable[Change]) -> set[str]:
    return {change.node for change in changes if change.kind is kind}


def _branch_name(state: ProjectState, ref: BuildRef) -> str:
    commit = ref.commit
    if ref.scope is BranchKind.DEFAULT:
        return DEFAULT_BRANCH
    if not commit.branch:
        return f"pull {commit.pull_request}" if commit.pull_request else f"build {ref.build}"
    # Forks can give two pull requests one branch name.
    name, numbered = f"branch {commit.branch}", f"pull {commit.pull_request} of {commit.branch}"
    other = state.branches[name].build.ref.commit.pull_request if name in state.branches else None
    is_another = numbered in state.branches or (commit.pull_request and other and other != commit.pull_request)
    return numbered if is_another else name


def _may_be_the_tip(transaction: Transaction, older: StoredBuild, newer: StoredBuild) -> bool:
    """After a forced push or a wrong clock, an older commit is the tip. It may then ask, but it closes nothing."""
    if older.ref.uploaded_at < newer.ref.uploaded_at:
        return False
    return older.ref.scope is BranchKind.BRANCH or newer.effective_at > transaction.now


def _adopt_merged_branches(transaction: Transaction, changes: Sequence[Change]) -> None:
    """A pull request whose changes are all on the default branch was merged, and will not speak again."""
    state = transaction.state
    merged = {change.fingerprint: DecidedChange.of(change) for change in changes}

    def is_merged(change: Change) -> bool:
        # What was merged meanwhile may have widened its use.
        return change.fingerprint in merged and merged[change.fingerprint].speaks_for(change, Outcome.APPROVED)

    for name in transaction.decisions.branches_about(merged, state.pull_requests()):
        if all(map(is_merged, _blocking(transaction, state.branches[name].build))):
            state.note_merged(name)


def reconcile(transaction: Transaction, name: str) -> None:
    state = transaction.state
    branch = state.branches[name]
    pending = transaction.verdict(branch.build).pending if branch.has_changes else []
    before = [review_id for review_id in dict.fromkeys(branch.reviews) if review_id in state.open]
    asking = _reviews_that_ask(state, pending, before)
    if asking is not None:
        state.wait_for(name, asking)
        for review_id in asking:
            _join(transaction, name, review_id)
        return
    wanted = _identities_by_name(pending).keys()
    continued = [each for each in before if name != DEFAULT_BRANCH or wanted & state.open[each].undecided]
    authors = [author for each in continued for author in transaction.review(each).authors]
    review_id = ask(transaction, name, branch.build, pending, authors + _author_of(branch.build))
    state.wait_for(name, [review_id])
    announce_request(transaction, review_id, pending)


def _identities_by_name(changes: Iterable[Change]) -> dict[str, str]:
    """A review of format 1 knows its changes by their fingerprints."""
    identities = {change.fingerprint: change.identity for change in changes}
    return identities | {identity: identity for identity in identities.values()}


def _reviews_that_ask(state: ProjectState, pending: Sequence[Change], own: list[str]) -> list[str] | None:
    """Open reviews that together ask about these changes and nothing else, or None."""
    wanted = _identities_by_name(pending)
    fitting = {
        review_id: {wanted[name] for name in review.undecided}
        for review_id, review in state.open.items()
        if review.blocking and all(name in wanted for name in review.undecided)
    }
    chosen, unasked = [], set(wanted.values())
    for review_id in sorted(fitting, key=lambda each: (-len(fitting[each]), each not in own)):
        if not unasked.isdisjoint(fitting[review_id]):
            chosen.append(review_id)
            unasked -= fitting[review_id]
    return None if unasked else chosen


def _join(transaction: Transaction, name: str, review_id: str) -> None:
    """A review names the build that raised it, until its changes reach the default branch."""
    build, review = transaction.state.branches[name].build, transaction.review(review_id)
    if review.branch == DEFAULT_BRANCH or transaction.is_full:
        return
    if name == DEFAULT_BRANCH:
        review.branch, review.build, review.inputs = name, build.ref, build.inputs
        transaction.save(review)
    elif set(_author_of(build)) - set(review.authors):
        add_authors(review, _author_of(build))
        transaction.save(review)


def _raise_notice(transaction: Transaction, build: StoredBuild) -> list[str]:
    state = transaction.state
    notices = [change for change in transaction.changes(build.changes) if change.action is Action.NOTIFY]
    told = {*state.noticed, *(identity for review in state.open.values() for identity in review.undecided)}
    state.note_notices(notices)
    untold = [change for change in notices if not is_among(change, told)]
    answers = transaction.decisions.judge(as_blocking(untold), build.sequence, transaction.now).changes
    news = [change for change, judged in zip(untold, answers, strict=True) if judged.is_pending]
    if not news:
        return []
    review_id = ask(transaction, DEFAULT_BRANCH, build, news, _author_of(build))
    state.note_in_baseline(review_id, dict.fromkeys(identities_of(news), build.order))
    announce_request(transaction, review_id, news)
    return [review_id]


def _author_of(build: StoredBuild) -> list[str]:
    return [build.ref.commit.author] if build.ref.commit.author else []
