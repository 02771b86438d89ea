"""Keeps the open reviews equal to what the newest build of each branch asks, with no question put twice."""

from collections.abc import Iterable
from datetime import timedelta

from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.service.marker import BranchKind
from ropagate.service.ports import Key
from ropagate.service.schemas import BuildRef
from ropagate.service.store.items import StoredBuild, default_builds
from ropagate.service.store.project_state import DEFAULT_LINE, Branch, ProjectState, fingerprints_of
from ropagate.service.store.transaction import Transaction
from ropagate.service.workflow.reviews import add_authors, as_questions, ask

_LATE = "late "
# Nothing tells the service that a pull request was closed.
_FORGET_DECIDED_AFTER = timedelta(days=90)
_FORGET_EMPTY_AFTER = timedelta(days=7)


def follow(transaction: Transaction, build: StoredBuild) -> list[str]:
    """Let a new build speak for its branch. Returns the reviews that it waits for or gave rise to."""
    book = transaction.book
    _forget_idle_lines(transaction)
    name = _line_name(book, build.ref)
    current = book.lines.get(name)
    if current and build.order < current.build.order:
        if not _may_be_the_tip(transaction, build, current.build):
            return []
        name = _LATE + name
    inherited = [book.lines.pop(each).reviews for each in (name, _LATE + name) if each in book.lines]
    blocking = [change for change in transaction.changes(build.changes) if change.action is Action.REVIEW]
    line = Branch(
        build=build, fingerprints=fingerprints_of(blocking), reviews=[each for ids in inherited for each in ids]
    )
    if name == DEFAULT_LINE:
        _adopt_merged_lines(book, line)
    book.lines[name] = line
    reconcile(transaction, name)
    return line.reviews + (_raise_notice(transaction, build) if name == DEFAULT_LINE else [])


def base_before_lookalike(transaction: Transaction, ref: BuildRef, changes: Iterable[Change]) -> StoredBuild | None:
    """The base of the branch's last build, if what then was new now passes for a rename.

    A branch that is behind lacks what was merged meanwhile. If its own work looks alike, it seems to rename that.
    """
    renamed = _nodes_with(ChangeKind.RENAMED, changes)
    line = transaction.book.lines.get(_line_name(transaction.book, ref))
    if not renamed or not line or not line.fingerprints:
        return None
    earlier = transaction.changes(line.build.changes)
    if renamed.isdisjoint(_nodes_with(ChangeKind.FLOW_ADDED, earlier) - _nodes_with(ChangeKind.RENAMED, earlier)):
        return None
    return StoredBuild.at(
        transaction.service.table, Key(default_builds(transaction.head.project), line.build.base_order)
    )


def _nodes_with(kind: ChangeKind, changes: Iterable[Change]) -> set[str]:
    return {change.node for change in changes if change.kind is kind}


def _line_name(book: ProjectState, ref: BuildRef) -> str:
    commit = ref.commit
    if ref.scope is BranchKind.DEFAULT:
        return DEFAULT_LINE
    if not commit.branch:
        return f"pull {commit.pull_request}" if commit.pull_request else f"build {ref.build}"
    # Forks can give two pull requests one branch name.
    name, numbered = f"branch {commit.branch}", f"pull {commit.pull_request} of {commit.branch}"
    other = book.lines[name].build.ref.commit.pull_request if name in book.lines else None
    is_another = numbered in book.lines or (commit.pull_request and other and other != commit.pull_request)
    return numbered if is_another else name


def _may_be_the_tip(transaction: Transaction, older: StoredBuild, newer: StoredBuild) -> bool:
    """After a forced push or a wrong clock, an older commit is the tip. It may then ask, but it closes nothing."""
    if older.ref.uploaded_at < newer.ref.uploaded_at:
        return False
    return older.ref.scope is BranchKind.BRANCH or newer.effective_at > transaction.now


def _adopt_merged_lines(book: ProjectState, default: Branch) -> None:
    """A pull request whose changes are all on the default branch was merged, and will not speak again."""
    merged = set(default.fingerprints)
    for line in book.lines.values():
        if line.fingerprints and merged.issuperset(line.fingerprints):
            default.reviews += line.reviews
            line.fingerprints, line.reviews = [], []


def _forget_idle_lines(transaction: Transaction) -> None:
    book = transaction.book
    for name, line in list(book.lines.items()):
        patience = _FORGET_DECIDED_AFTER if line.fingerprints else _FORGET_EMPTY_AFTER
        is_waiting = name in book.stale_lines or any(review_id in book.open for review_id in line.reviews)
        if name != DEFAULT_LINE and not is_waiting and transaction.now - line.build.received_at > patience:
            del book.lines[name]


def reconcile(transaction: Transaction, name: str) -> None:
    book = transaction.book
    line = book.lines[name]
    changes = transaction.changes(line.build.changes) if line.fingerprints else ()
    pending = book.judge(changes, line.build.sequence, transaction.now).pending
    wanted = set(fingerprints_of(pending))
    before = [review_id for review_id in dict.fromkeys(line.reviews) if review_id in book.open]
    asking = _reviews_that_ask(book, wanted, before)
    if asking is None:
        continued = [each for each in before if name != DEFAULT_LINE or wanted & set(book.open[each].undecided)]
        authors = [author for each in continued for author in transaction.review(each).authors]
        line.reviews = [ask(transaction, name, line.build, pending, authors + _author_of(line.build))]
    else:
        line.reviews = asking
        for review_id in asking:
            _join(transaction, name, review_id)
    for review_id in before:
        if review_id not in line.reviews:
            book.stale_reviews[review_id] = next(iter(line.reviews), None)


def _reviews_that_ask(book: ProjectState, wanted: set[str], own: list[str]) -> list[str] | None:
    """Open reviews that together ask about these changes and nothing else, or None."""
    fitting = [each for each, review in book.open.items() if review.blocking and wanted.issuperset(review.undecided)]
    chosen, unasked = [], set(wanted)
    for review_id in sorted(fitting, key=lambda each: (-len(book.open[each].undecided), each not in own)):
        if not unasked.isdisjoint(book.open[review_id].undecided):
            chosen.append(review_id)
            unasked.difference_update(book.open[review_id].undecided)
    return None if unasked else chosen


def _join(transaction: Transaction, name: str, review_id: str) -> None:
    """A review names the build that raised it, until its changes reach the default branch."""
    build, review = transaction.book.lines[name].build, transaction.review(review_id)
    if review.line in (name, DEFAULT_LINE) or transaction.is_full:
        return
    if name == DEFAULT_LINE:
        # Whoever merged the changes did not write them.
        review.line, review.build, review.stamp = name, build.ref, build.stamp
    else:
        add_authors(review, _author_of(build))
    transaction.save(review)


def _raise_notice(transaction: Transaction, build: StoredBuild) -> list[str]:
    book = transaction.book
    notices = [change for change in transaction.changes(build.changes) if change.action is Action.NOTIFY]
    told = {*book.noticed, *(fingerprint for review in book.open.values() for fingerprint in review.undecided)}
    book.noticed = fingerprints_of(notices)
    undecided = set(fingerprints_of(book.judge(as_questions(notices), build.sequence, transaction.now).pending)) - told
    news = [change for change in notices if change.fingerprint in undecided]
    if not news:
        return []
    review_id = ask(transaction, DEFAULT_LINE, build, news, _author_of(build))
    book.open[review_id].landed = dict.fromkeys(fingerprints_of(news), build.order)
    return [review_id]


def _author_of(build: StoredBuild) -> list[str]:
    return [build.ref.commit.author] if build.ref.commit.author else []
