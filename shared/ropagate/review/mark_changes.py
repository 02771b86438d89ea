"""Marks and claims that came or went, and new source columns that look as if they need one."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from ropagate.artifacts.model import NodeKind, Project
from ropagate.lineage.model import UNLISTED, ColumnRef
from ropagate.privacy.category_names import UNSPECIFIED
from ropagate.privacy.model import Analysis, ColumnFacts, Flow, Form, Origin, Table
from ropagate.privacy.names import guess_category
from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.review.flow_changes import is_made_differently, meaning_of
from ropagate.review.pair import Pair
from ropagate.review.wording import column_named, counted, data_named, listing, origin_named


def mark_changes(
    pair: Pair, added: Collection[Origin], unclaimed: Collection[ColumnRef], flagged: Collection[str]
) -> Iterator[Change]:
    """`flagged` are the head's nodes that are marked as a whole."""
    before, after = _by_origin(pair.before), _by_origin(pair.after)
    for origin, flows in before.items():
        is_now_precise = origin.node in flagged and all(flow.form is Form.ASSUMED for flow in flows)
        if origin not in after and not is_now_precise and (change := _removed(pair, flows)):
            yield change
    newly_marked = {origin.folded for origin in added}
    existing = {flow.key for origin in newly_marked for flow in before.get(origin, ())}
    for origin, flows in after.items():
        is_in_new_source = origin not in newly_marked and pair.after.tables[origin.node].is_external
        if origin in newly_marked if origin in before else is_in_new_source:
            yield _added(pair, flows[0].origin, [flow for flow in flows if flow.key in existing or not flow.via])
    yield from (_unclaimed(pair, column) for column in unclaimed)
    for uid, table in pair.after.tables.items():
        for column in table.columns.values():
            if column.ended or (column.not_personal and column.flows):
                yield from _claims(pair, table, column, _column(pair.before.tables.get(uid), column.name))


def unmarked_columns(pair: Pair, base: Project, head: Project) -> Iterator[Change]:
    for uid, entry in head.catalog.items():
        table, earlier = pair.after.tables.get(uid), base.catalog.get(uid)
        if not table or table.kind is not NodeKind.SOURCE or not earlier or not earlier.columns:
            continue
        known = {name.lower() for name in earlier.columns}
        for name in (name for name in entry.columns if name.lower() not in known):
            column = _column(table, name)
            category = guess_category(name, head.nodes[uid].name, entry.columns[name])
            if category and not (column and (column.flows or column.ended or column.not_personal)):
                yield pair.change(
                    ChangeKind.UNMARKED_COLUMN,
                    Action.REVIEW,
                    name.lower(),
                    f"{table.name} has a new column, {name}, that looks like {data_named(pair.after, [category])} "
                    f"but has no mark: give it gdpr_category: {category}, or pii: false.",
                    table,
                    column=name,
                    categories=[category],
                )


def _by_origin(analysis: Analysis) -> dict[Origin, list[Flow]]:
    flows: dict[Origin, list[Flow]] = defaultdict(list)
    for table in analysis.tables.values():
        for column in table.columns.values():
            for flow in (*column.flows, *column.ended):
                flows[flow.origin.folded].append(flow)
    return flows


def _column(table: Table | None, name: str) -> ColumnFacts | None:
    if table is None:
        return None
    folded = name.lower()
    return table.columns.get(name) or next(
        (each for each in table.columns.values() if each.name.lower() == folded), None
    )


def _removed(pair: Pair, flows: list[Flow]) -> Change | None:
    unmarked = [flow for flow in flows if _stays_unmarked(pair, flow)]
    if not unmarked:
        return None
    origin = flows[0].origin
    data = data_named(pair.before, [origin.category])
    others = [column_named(pair.before, flow.node, flow.column) for flow in unmarked if flow.via]
    consequence = f", so it would drop out of sight in {listing(others, 3)}" if others else ""
    return pair.change(
        ChangeKind.MARK_REMOVED,
        Action.REVIEW,
        origin.folded,
        f"{origin_named(pair.before, origin)} is no longer marked as {data}{consequence}.",
        pair.after.tables.get(origin.node) or pair.before.tables[origin.node],
        column=origin.column,
        categories=[origin.category],
    )


def _stays_unmarked(pair: Pair, flow: Flow) -> bool:
    table = pair.after.tables.get(flow.node)
    column = _column(table, flow.column) or _column(table, UNLISTED)
    if column is None:
        return False
    held = (*column.flows, *column.ended)
    if flow.category == UNSPECIFIED:
        return not held
    # A field of a struct can lose its mark while its neighbour keeps the same one.
    lost_field = flow.via is None and "." in flow.origin.column and all(each.via is None for each in held)
    return lost_field or all(each.category != flow.category for each in held)


def _added(pair: Pair, origin: Origin, flows: list[Flow]) -> Change:
    counted_flows = [flow for flow in flows if not pair.after.tables[flow.node].is_ephemeral]
    reach = len({(flow.node, flow.column) for flow in counted_flows if flow.via})
    consequence = f"; it already reaches {counted(reach, 'other column')}" if reach else ""
    data = data_named(pair.after, [origin.category])
    return pair.change(
        ChangeKind.MARK_ADDED,
        Action.NOTIFY,
        origin.folded,
        f"{origin_named(pair.after, origin)} is now marked as {data}{consequence}.",
        pair.after.tables[origin.node],
        column=origin.column,
        flows=counted_flows,
        categories=[origin.category],
    )


def _unclaimed(pair: Pair, ref: ColumnRef) -> Change:
    table = pair.after.tables[ref.node]
    column = _column(table, ref.column)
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
        flows = [flow for flow in column.ended if _reveals_more(before.get(flow.key), flow)]
        claim = f"is claimed to be anonymous (“{column.anonymised}”), which ends the flow of"
    else:
        flows = [] if earlier and earlier.not_personal else list(column.flows)
        claim = "is declared not personal, but holds"
    if flows:
        sources = listing(origin_named(pair.after, flow.origin) for flow in flows)
        data = data_named(pair.after, {flow.category for flow in flows})
        yield pair.change(
            ChangeKind.CLAIM_ADDED,
            Action.REVIEW,
            [bool(column.ended), [meaning_of(flow) for flow in flows]],
            f"{table.name}.{column.name} {claim} {data} from {sources}.",
            table,
            column=column.name,
            flows=flows,
        )


def _reveals_more(was: Flow | None, flow: Flow) -> bool:
    return (
        was is None or flow.form.is_wider_than(was.form) or (flow.form is was.form and is_made_differently(was, flow))
    )
