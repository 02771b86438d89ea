"""Moves the baseline forward once decisions cover a default-branch build, and spends the approvals it leaves behind."""

from collections.abc import Iterable

from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.review.decisions import DecidedChange, Outcome, Verdict
from ropagate.service.messages import MessageType
from ropagate.service.ports import Key, Row
from ropagate.service.store.archive import fetch_analysis
from ropagate.service.store.audit import name_changes
from ropagate.service.store.items import StoredBuild, baselines
from ropagate.service.store.project_state import (
    DecisionRecord,
    Spending,
    fingerprints_of,
    new_flow_keys,
    under_new_names,
)
from ropagate.service.store.transaction import Transaction
from ropagate.service.workflow.reviews import announce

_MAX_HELD = 10


def offer(transaction: Transaction, build: StoredBuild) -> None:
    """A default-branch build that is newer than the baseline waits until decisions cover it."""
    head, book = transaction.head, transaction.book
    if not head.newest or build.order > head.newest.order:
        head.newest = build
    if not head.baseline or build.order > head.baseline.order:
        book.held = sorted([*book.held, build], key=lambda each: each.order)[-_MAX_HELD:]


def advance(transaction: Transaction) -> None:
    """Move to the newest covered build.

    Later builds were compared with an earlier baseline. That stays true of the new one only if they carry all of its
    changes, so otherwise the baseline waits for them.
    """
    later: list[set[str]] = []
    for build in reversed(transaction.book.held):
        changes = transaction.changes(build.changes)
        verdict = transaction.book.judge(changes, build.sequence, transaction.now)
        fingerprints = set(fingerprints_of(changes))
        if verdict.passes and all(fingerprints <= each for each in later):
            _move(transaction, build, verdict)
            break
        later.append(fingerprints)
    _alarm(transaction)


def _move(transaction: Transaction, build: StoredBuild, verdict: Verdict) -> None:
    head, book = transaction.head, transaction.book
    decisions = sorted({judged.decision.id for judged in verdict.changes if judged.decision})
    transaction.audit(
        "baseline.moved",
        reason="Decisions cover all of its changes." if head.baseline else "The first default-branch build.",
        build=build.ref,
        previous_build=head.baseline and head.baseline.ref,
        decisions=decisions,
        **build.stamp.model_dump(),
    )
    head.baseline = build
    book.held = [each for each in book.held if each.order > build.order]
    transaction.put(Row(Key(baselines(head.project), build.order), build.model_dump_json()))
    changes = [judged.change for judged in verdict.changes]
    _follow_renames(transaction, build, changes)
    _spend_on_dropped_flows(transaction, build, changes)
    rulings = book.rulings_by_id()
    for judged in verdict.changes:
        if judged.decision:
            _land(rulings[judged.decision.id], DecidedChange.of(judged.change), build)


def _land(ruling: DecisionRecord, change: DecidedChange, baseline: StoredBuild) -> None:
    fingerprint = change.fingerprint
    if fingerprint not in ruling.landed and fingerprint not in ruling.decided:
        ruling.covered.append(change)
    # Only a standing approval or a rename lets in again what it was spent on.
    if ruling.spent.pop(fingerprint, None) or fingerprint not in ruling.landed:
        ruling.landed[fingerprint] = baseline.order


def _follow_renames(transaction: Transaction, baseline: StoredBuild, changes: Iterable[Change]) -> None:
    new_keys = new_flow_keys(changes)
    for ruling in transaction.book.rulings if new_keys else ():
        in_baseline = ruling.landed.keys() - ruling.spent.keys()
        for change in under_new_names([each for each in ruling.changes if each.fingerprint in in_baseline], new_keys):
            _land(ruling, change, baseline)


def _approvals(transaction: Transaction) -> list[DecisionRecord]:
    rulings = transaction.book.rulings
    return [each for each in rulings if each.landed and each.decision.outcome is Outcome.APPROVED]


def _spend_on_dropped_flows(transaction: Transaction, baseline: StoredBuild, changes: Iterable[Change]) -> None:
    thinned = tuple(f"{change.node}|" for change in changes if change.kind is ChangeKind.FLOW_REMOVED)
    at_stake = [
        (ruling, change)
        for ruling in (_approvals(transaction) if thinned else ())
        for change in ruling.changes
        if change.flows and all(flow.startswith(thinned) for flow in change.flows)
    ]
    if at_stake:
        kept = {flow.key for flow in fetch_analysis(transaction.service.bucket, baseline.analysis).uses()}
        for ruling, change in at_stake:
            if kept.isdisjoint(change.flows):
                _spend(transaction, ruling, [change.fingerprint], baseline)


def spend_on_returning(transaction: Transaction, base: StoredBuild, changes: Iterable[Change]) -> None:
    """A change that entered the baseline, and is a change again against a later one, was dropped in between.

    This finds what no removed flow shows: an exposure, a grant or a wider form that went and now comes back.
    """
    baseline = transaction.head.baseline
    asked = {change.fingerprint for change in changes if change.action is not Action.RECORD}
    if asked and baseline and base.order <= baseline.order:
        for ruling in _approvals(transaction):
            _spend(transaction, ruling, asked.intersection(ruling.landed), base)


def _spend(
    transaction: Transaction, ruling: DecisionRecord, fingerprints: Iterable[str], dropped_by: StoredBuild
) -> None:
    for fingerprint in sorted(fingerprints):
        if fingerprint in ruling.landed and ruling.landed[fingerprint] <= dropped_by.order:
            ruling.spent.setdefault(fingerprint, Spending(order=dropped_by.order, sequence=transaction.sequence))


def _alarm(transaction: Transaction) -> None:
    book = transaction.book
    newest = book.held[-1] if book.held else None
    verdict = (
        book.judge(transaction.changes(newest.changes), newest.sequence, transaction.now) if newest else Verdict(())
    )
    told, book.alarmed = set(book.alarmed), fingerprints_of(verdict.rejected)
    news = [each for each in verdict.changes if each.is_rejected and each.change.fingerprint not in told]
    if newest and news and news[0].decision:
        review = transaction.review(book.rulings_by_id()[news[0].decision.id].review_id)
        about = review.model_copy(update={"build": newest.ref, "stamp": newest.stamp})
        changes = name_changes(fingerprints_of(each.change for each in news))
        announce(transaction, about, MessageType.BASELINE_HELD, changes=changes)
