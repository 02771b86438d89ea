"""Format 1 kept every decision in the project's state. They move to pages, and the rest gets its present names."""

from collections.abc import Iterator
from typing import Any

import msgspec
from isal import igzip

from ropagate.service.store.archive import fetch, fetch_analysis, fetch_changes
from ropagate.service.store.decision_record import DecisionRecord
from ropagate.service.store.project_state import DEFAULT_BRANCH, ProjectState
from ropagate.service.store.topics import ANY_STANDING, brief, topics_of_changes
from ropagate.service.store.transaction import Transaction


class _Format1(msgspec.Struct):
    # Parsed one at a time, as all together may not fit in memory.
    rulings: list[msgspec.Raw]
    answers: list[Any]
    passes: list[Any]
    lines: dict[str, Any]
    open: dict[str, Any]
    held: list[Any]
    noticed: list[str]
    alarmed: list[str]
    stale_lines: list[str]
    stale_reviews: dict[str, str | None]


def migrate(transaction: Transaction) -> bool:
    item = transaction.item
    if not item.state:
        return True
    old = msgspec.json.decode(igzip.decompress(fetch(transaction.service.bucket, item.state)), type=_Format1)
    rejections: list[DecisionRecord] = []

    def records() -> Iterator[DecisionRecord]:
        for record in (DecisionRecord.model_validate_json(bytes(text)) for text in old.rulings):
            if not record.is_approval and not record.revocation:
                rejections.append(record)
            yield record

    transaction.decisions.add_all(records())
    rejected_on = {each.fingerprint: record.review_id for record in rejections for each in record.changes}
    in_baseline = _rejected_in_baseline(transaction, rejections)
    transaction.state = ProjectState.model_validate(
        {
            "answers": old.answers,
            "overrides": [each | {"identities": each["fingerprints"]} for each in old.passes],
            "branches": {name: _branch(transaction, name, each) for name, each in old.lines.items()},
            "open": {each: _open_review(transaction, each, entry) for each, entry in old.open.items()},
            "held": old.held,
            "rejected_in_baseline": in_baseline,
            "noticed": old.noticed,
            "alarms": {fingerprint: rejected_on.get(fingerprint) for fingerprint in old.alarmed} | in_baseline,
            "stale_branches": old.stale_lines,
            "stale_reviews": old.stale_reviews,
        }
    )
    return True


def _branch(transaction: Transaction, name: str, line: dict[str, Any]) -> dict[str, Any]:
    fingerprints = line["fingerprints"]
    if name != DEFAULT_BRANCH:
        transaction.decisions.note_branch(name, fingerprints)
    topics = [ANY_STANDING, *(fingerprints if name == DEFAULT_BRANCH else ())]
    return line | {"has_changes": bool(fingerprints), "topics": brief(topics) if fingerprints else []}


def _open_review(transaction: Transaction, review_id: str, entry: dict[str, Any]) -> dict[str, Any]:
    review = transaction.review(review_id)
    changes, undecided = fetch_changes(transaction.service.bucket, review.changes), set(entry["undecided"])
    for author in review.authors:
        transaction.decisions.add_author(author, (each for each in changes if each.fingerprint in undecided))
    return entry | {"topics": brief(topics_of_changes(changes))}


def _rejected_in_baseline(transaction: Transaction, rejections: list[DecisionRecord]) -> dict[str, str]:
    """Format 1 did not note when a rejected flow was dropped, so the baseline is asked."""
    landed = [(each, record) for record in rejections for each in record.changes if each.fingerprint in record.landed]
    baseline = transaction.item.baseline
    if not landed or not baseline:
        return {}
    kept = {flow.key for flow in fetch_analysis(transaction.service.bucket, baseline.analysis).uses()}
    return {each.fingerprint: record.review_id for each, record in landed if not kept.isdisjoint(each.flows)}
