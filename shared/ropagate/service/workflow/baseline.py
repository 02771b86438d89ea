"""Moves the baseline forward once decisions cover a default-branch build, and spends the approvals it leaves behind."""

from collections.abc import Iterable, Sequence

from ropagate.digest import digest
from ropagate.privacy.model import Analysis
from ropagate.privacy.uses import readers_of
from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.review.decisions import DecidedChange
from ropagate.review.verdict import Verdict
from ropagate.service.ports import Key, Row
from ropagate.service.store.archive import fetch_analysis
from ropagate.service.store.decision_record import DecisionRecord, new_flow_keys
from ropagate.service.store.items import StoredBuild, baselines
from ropagate.service.store.project_state import fingerprints_of
from ropagate.service.store.transaction import Transaction

_MAX_LISTED_DECISIONS = 5000


def offer(transaction: Transaction, build: StoredBuild) -> None:
    """A default-branch build that is newer than the baseline waits until decisions cover it."""
    item = transaction.item
    if not item.newest or build.order > item.newest.order:
        item.newest = build
    if not item.baseline or build.order > item.baseline.order:
        transaction.state.hold(build)


def advance(transaction: Transaction) -> None:
    """Move to the newest covered build.

    Later builds were compared with an earlier baseline. That stays true of the new one only if they carry all of its
    changes, so otherwise the baseline waits for them.
    """
    later: list[set[str]] = []
    for build in reversed(transaction.state.held):
        verdict = transaction.verdict(build)
        fingerprints = set(fingerprints_of(transaction.changes(build.changes)))
        if verdict.passes and all(fingerprints <= each for each in later):
            _move(transaction, build, verdict)
            return
        _keep_from_lapsing(transaction, verdict)
        later.append(fingerprints)


def _keep_from_lapsing(transaction: Transaction, verdict: Verdict) -> None:
    """What was merged in time stays approved, however long other changes hold the baseline."""
    decisions = transaction.decisions
    decided = [(decisions.record_of(each.decision), each.change) for each in verdict.changes if each.decision]
    _save(transaction, [record for record, change in decided if record.note_merged(change)])


def _save(transaction: Transaction, records: Iterable[DecisionRecord]) -> None:
    for record in {record.decision.id: record for record in records}.values():
        transaction.decisions.save(record)


def _move(transaction: Transaction, build: StoredBuild, verdict: Verdict) -> None:
    item = transaction.item
    transaction.audit(
        "baseline.moved",
        reason="Decisions cover all of its changes." if item.baseline else "The first default-branch build.",
        build=build.ref,
        previous_build=item.baseline and item.baseline.ref,
        decisions=sorted({each.decision.id for each in verdict.changes if each.decision})[:_MAX_LISTED_DECISIONS],
        **build.inputs.model_dump(),
    )
    item.baseline = build
    transaction.state.release_through(build)
    transaction.put(Row(Key(baselines(item.project), build.order), build.model_dump_json()))
    changes = transaction.changes(build.changes)
    _follow_renames(transaction, build, changes)
    _spend_on_dropped_flows(transaction, build, changes)
    _spend_on_dropped_recipients(transaction, build, changes)
    _land(transaction, build, verdict)


def _land(transaction: Transaction, baseline: StoredBuild, verdict: Verdict) -> None:
    """Also for an approval of the same change in a narrower use, so that it is spent with the flow."""
    decisions, now = transaction.decisions, transaction.now
    decided = [(each.change, each.decision) for each in verdict.changes if each.decision]
    approvals = [each for each in decisions.about(change for change, _ in decided) if each.is_approval]
    landed = [(decisions.record_of(decision), change) for change, decision in decided]
    by_fingerprint = {change.fingerprint: change for change, _ in decided}
    landed += [
        (record, change)
        for record in approvals
        for each in (record.decision.changes if not record.revocation else ())
        if (change := by_fingerprint.get(each.fingerprint)) and not record.has_run_out(change, now)
    ]
    for record, change in landed:
        record.land(change, baseline.order)
    _save(transaction, (record for record, _ in landed))


def _follow_renames(transaction: Transaction, baseline: StoredBuild, changes: Iterable[Change]) -> None:
    new_keys = new_flow_keys(changes)
    for record in transaction.decisions.landed_in({key.partition("|")[0] for key in new_keys}):
        record.follow_renames(new_keys, baseline.order)
        transaction.decisions.save(record)


def _spend_on_dropped_flows(transaction: Transaction, baseline: StoredBuild, changes: Iterable[Change]) -> None:
    thinned = {change.node for change in changes if change.kind is ChangeKind.FLOW_REMOVED}
    records = transaction.decisions.landed_in(thinned)
    kept = _keys_in(fetch_analysis(transaction.service.bucket, baseline.analysis)) if records else ()
    for record in records:
        at_stake = (each for each in record.changes if each.flows and _nodes_of(each) <= thinned)
        _spend(transaction, record, [each for each in at_stake if not any(key in kept for key in each.flows)], baseline)


def _keys_in(analysis: Analysis) -> set[str]:
    linked = filter(None, (table.linked_flow for table in analysis.tables.values()))
    return {flow.key for flow in (*analysis.uses(), *linked)}


def _spend_on_dropped_recipients(transaction: Transaction, baseline: StoredBuild, changes: Iterable[Change]) -> None:
    nodes = {change.node for change in changes if change.kind is ChangeKind.RECIPIENT_REMOVED}
    for record in transaction.decisions.landed_in(nodes):
        analysis = fetch_analysis(transaction.service.bucket, baseline.analysis)
        kept = {node: readers_of(analysis, analysis.tables[node]) for node in nodes}
        dropped = [
            each
            for each in record.changes
            for node in _nodes_of(each) & nodes
            for reader in (each.parts.use.recipients if each.parts else ())
            if reader not in kept[node] and each.subject in _subjects_of_adding(node, reader)
        ]
        _spend(transaction, record, dropped, baseline)


def _subjects_of_adding(node: str, reader: str) -> list[str]:
    """A new exposure is named by its id alone, and one that was pointed elsewhere with its type and host."""
    return [digest([ChangeKind.RECIPIENT_ADDED, node, name]) for name in (reader, reader.partition(" ")[0])]


def _nodes_of(change: DecidedChange) -> set[str]:
    return {key.partition("|")[0] for key in change.flows}


def spend_on_returning(transaction: Transaction, base: StoredBuild, changes: Sequence[Change]) -> None:
    """A change that entered the baseline, and is a change again against a later one, was dropped in between.

    This finds what no removed flow shows: stored data or a wider form that went and now comes back.
    """
    baseline = transaction.item.baseline
    asked = [change for change in changes if change.action in (Action.REVIEW, Action.NOTIFY)]
    if baseline and base.order <= baseline.order:
        for record in transaction.decisions.about(asked):
            if record.landed:
                _spend(transaction, record, [each for change in asked for each in record.entries_for(change)], base)


def _spend(transaction: Transaction, record: DecisionRecord, changes: list[DecidedChange], by: StoredBuild) -> None:
    if gone := record.spend(changes, by.order, transaction.sequence):
        transaction.decisions.save(record)
        transaction.state.note_dropped(set(gone))
