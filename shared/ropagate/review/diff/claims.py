"""Claims that a column is anonymous or not personal."""

from collections.abc import Collection, Iterator

from ropagate.lineage.model import ColumnRef
from ropagate.privacy.model import ColumnFacts, Flow, Table
from ropagate.review.align.pair import Pair, column_of
from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.review.diff.flows import is_made_differently, meaning_of
from ropagate.review.wording import data_named, origin_named
from ropagate.text import listing


def claim_changes(pair: Pair, unclaimed: Collection[ColumnRef]) -> Iterator[Change]:
    yield from (_unclaimed(pair, column) for column in unclaimed)
    for uid, table in pair.after.tables.items():
        for column in table.columns.values():
            if column.ended or (column.not_personal and column.flows):
                yield from _claims(pair, table, column, column_of(pair.before.tables.get(uid), column.name))


def _unclaimed(pair: Pair, ref: ColumnRef) -> Change:
    table = pair.after.tables[ref.node]
    column = column_of(table, ref.column)
    return pair.change(
        ChangeKind.MARK_ADDED,
        Action.NOTIFY,
        [ref.column.lower(), "claim withdrawn"],
        f"{table.name}.{ref.column} is no longer claimed to be anonymous.",
        table,
        column=ref.column,
        flows=column.flows if column else (),
    )


def _claims(pair: Pair, table: Table, column: ColumnFacts, earlier: ColumnFacts | None) -> Iterator[Change]:
    if column.ended:
        # A claim was reviewed for what the column then was, so it is asked again when the column changes.
        before = {flow.key: flow for flow in earlier.ended} if earlier else {}
        flows = [flow for flow in column.ended if _reveals_more(before.get(pair.former_key(flow)), flow)]
        said = "to hold no personal data" if column.denies_trace else "to be anonymous"
        claim = f"is claimed {said} (“{column.anonymised}”), which ends the flow of"
    else:
        flows = [] if earlier and earlier.not_personal else list(column.flows)
        claim = "is declared not personal, but holds"
    if flows:
        sources = listing(origin_named(pair.after, flow.origin) for flow in flows)
        data = data_named(pair.after, {flow.category for flow in flows})
        yield pair.change(
            ChangeKind.CLAIM_ADDED,
            Action.REVIEW,
            [bool(column.ended), sorted(map(meaning_of, flows))],
            f"{table.name}.{column.name} {claim} {data} from {sources}.",
            table,
            column=column.name,
            flows=flows,
        )


def _reveals_more(was: Flow | None, flow: Flow) -> bool:
    return (
        was is None or flow.form.is_wider_than(was.form) or (flow.form is was.form and is_made_differently(was, flow))
    )
