"""The flows that were there before reviews began, as changes that a reviewer can decide."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ropagate.privacy.model import LINKED, Flow, Table
from ropagate.privacy.rules import breaches
from ropagate.review.activity_names import require_activities
from ropagate.review.align.pair import Pair
from ropagate.review.changes import Action, Cause, Change, ChangeKind
from ropagate.review.flow_status import Alike, FlowStatus, FlowStatuses
from ropagate.review.wording import data_named
from ropagate.text import listing


def existing_changes(statuses: FlowStatuses, activities: Sequence[str] = ()) -> list[Change]:
    """One for each table and category. They make one question for each activity and sensitivity.

    What breaks a rule is left out, as nobody can approve it.
    """
    analysis = statuses.analysis
    require_activities(analysis.policy, activities)
    pair = Pair(analysis, analysis)
    forbidden = {breach.flow.key for breach in breaches(analysis)}
    return [
        _change(pair, table, category, flows)
        for table in analysis.tables.values()
        if not table.is_ephemeral and (not activities or not set(activities).isdisjoint(table.activities))
        for category, flows in _by_category(flow for flow in _unreviewed(statuses, table) if flow.key not in forbidden)
    ]


def _unreviewed(statuses: FlowStatuses, table: Table) -> Iterator[Flow]:
    flows = [flow for alike in statuses.groups_in(table) if _is_open(alike) for flow in alike.group.flows]
    yield from flows
    linked = table.linked_flow
    if linked and linked not in flows and statuses.entry(linked).status is FlowStatus.NOT_REVIEWED:
        yield linked


def _is_open(alike: Alike) -> bool:
    """An approval that left a gap, as format 1 allowed, is given again."""
    return alike.status is FlowStatus.NOT_REVIEWED or (alike.status is FlowStatus.APPROVED and not alike.is_reviewed)


def _by_category(flows: Iterator[Flow]) -> list[tuple[str, list[Flow]]]:
    found: dict[str, list[Flow]] = {}
    for flow in flows:
        found.setdefault(flow.category, []).append(flow)
    return sorted(found.items())


def _change(pair: Pair, table: Table, category: str, flows: list[Flow]) -> Change:
    held, data = [flow for flow in flows if flow.column], data_named(pair.after, [category])
    if held:
        summary = f"{table.name} holds {data} in {listing(flow.column for flow in held)}."
    elif category == LINKED and table.linked:
        summary = f"{table.name} has rows about people, whom {listing(table.linked, 3)} can lead back to."
    else:
        summary = f"{table.name} has its rows picked or grouped by {data}."
    activities = f"the activity {listing(table.activities)}" if table.activities else "tables that are in no activity"
    change = pair.change(
        ChangeKind.EXISTING,
        Action.REVIEW,
        sorted(flow.key for flow in flows),
        summary,
        table,
        flows=held,
        categories=[category],
        bindings=pair.bindings(table, held, [category]),
        cause=Cause("existing", f"Nobody has reviewed these uses by {activities} yet.", table.file),
    )
    return replace(change, flows=tuple(flow.key for flow in flows))


def wholly_reviewed(decided: Sequence[Change], existing: Sequence[Change]) -> set[str]:
    """The activities in which deciding these leaves none of the existing changes open."""
    fingerprints = {change.fingerprint for change in decided}
    left = {name for change in existing if change.fingerprint not in fingerprints for name in change.activities}
    return {name for change in decided for name in change.activities} - left
