"""Flows that another project's merge brought or widened. What was approved before then does not speak for them."""

from collections.abc import Collection, Iterable

from ropagate.privacy.model import Analysis
from ropagate.review.changes import Change
from ropagate.service.store.decision_record import new_flow_keys
from ropagate.service.store.transaction import Transaction


def brought_flows(before: Analysis, after: Analysis, own: Iterable[Change] = ()) -> frozenset[str]:
    """`own` are the changes of the project's own build, if the two analyses are of different builds."""
    own = list(own)
    renamed, asked = new_flow_keys(own), {key for change in own for key in change.flows}
    forms = {renamed.get(flow.key, flow.key): flow.form for flow in before.uses()}
    return frozenset(
        flow.key
        for flow in after.uses()
        if (after.tables[flow.origin.node].upstream or not flow.column) and flow.key not in asked
        if flow.key not in forms or flow.form.is_wider_than(forms[flow.key])
    )


def note_links(transaction: Transaction, projects: Collection[str], brought: Collection[str]) -> None:
    """The log names the other projects, and nothing of their builds: this project's CI role can read it."""
    reason = "What it reads from other projects, or what they read from it, has changed."
    transaction.audit("links.followed", reason=reason, projects=sorted(projects), new_flows=len(brought))
    newest, decisions = transaction.item.newest, transaction.decisions
    records = decisions.landed_in({key.partition("|")[0] for key in brought})
    records += decisions.about(transaction.changes(newest.changes)) if newest and brought else []
    decided = {key for record in records for change in record.changes for key in change.flows}
    transaction.state.note_brought(decided.intersection(brought), transaction.sequence, transaction.now)
