"""The flows that were there before reviews began, as changes that a reviewer can decide."""

from collections.abc import Sequence
from dataclasses import replace

from ropagate.privacy.model import FORM_RANK, LINKED, Form
from ropagate.privacy.obligations import merged
from ropagate.privacy.rules import breaches
from ropagate.review.activity_names import require_activities
from ropagate.review.align.pair import Pair
from ropagate.review.changes import Action, Cause, Change, ChangeKind
from ropagate.review.due import last_reviews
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
    found: dict[tuple[str, str], list[Alike]] = {}
    for alike in filter(_is_open, (*statuses.groups, *statuses.linked)):
        table, flows = alike.group.table, [flow for flow in alike.group.flows if flow.key not in forbidden]
        if flows and (not activities or not set(activities).isdisjoint(table.activities)):
            allowed = alike._replace(group=alike.group._replace(flows=flows))
            found.setdefault((table.unique_id, alike.group.category), []).append(allowed)
    changes = [_change(pair, groups) for groups in found.values()]
    return sorted(changes, key=lambda change: FORM_RANK[change.form or Form.PSEUDONYMISED])


def _is_open(alike: Alike) -> bool:
    """An approval that left a gap, as format 1 allowed, is given again."""
    return alike.status is FlowStatus.NOT_REVIEWED or (alike.status is FlowStatus.APPROVED and not alike.is_reviewed)


def _change(pair: Pair, groups: Sequence[Alike]) -> Change:
    table, category = groups[0].group.table, groups[0].group.category
    flows = [flow for alike in groups for flow in alike.group.flows]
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
        # An approval that no longer suffices must not answer for the question that this raises.
        sorted({*(flow.key for flow in flows), *(alike.decision.id for alike in groups if alike.decision)}),
        summary,
        table,
        flows=held,
        categories=[category],
        bindings=merged(binding for alike in groups for binding in alike.group.bindings),
        cause=Cause("existing", f"Nobody has reviewed these uses by {activities} yet.", table.file),
    )
    return replace(change, flows=tuple(flow.key for flow in flows))


def first_reviewed(statuses: FlowStatuses, decided: Sequence[Change], existing: Sequence[Change]) -> set[str]:
    """The activities whose first review is done by deciding these. A later straggler does not put off the next."""
    fingerprints = {change.fingerprint for change in decided}
    left = {name for change in existing if change.fingerprint not in fingerprints for name in change.activities}
    return {name for change in decided for name in change.activities} - left - last_reviews(statuses).keys()
