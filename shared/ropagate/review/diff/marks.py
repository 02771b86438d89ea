"""Marks that came or went."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from ropagate.lineage.model import UNLISTED, ColumnRef
from ropagate.privacy.category_names import UNSPECIFIED
from ropagate.privacy.model import Analysis, Flow, Form, Origin
from ropagate.review.align.pair import Pair, column_of, flows_by_origin
from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.review.wording import column_named, data_named, origin_named
from ropagate.text import counted, listing

# The categories of the nodes that are marked as a whole.
Flags = Mapping[str, Collection[str]]


def mark_changes(
    pair: Pair, added: Collection[Origin], flags: Flags, written: Collection[ColumnRef]
) -> Iterator[Change]:
    old, new = pair.origins
    yield from _removals(pair, flows_by_origin(pair.before, old - new), flags, written)
    newly_marked = {origin.folded for origin in added}
    before, after = flows_by_origin(pair.before, newly_marked), flows_by_origin(pair.after, newly_marked | (new - old))
    marks: dict[Origin, list[Flow]] = defaultdict(list)
    for origin, flows in after.items():
        is_in_new_source = origin not in newly_marked and pair.after.tables[origin.node].is_external
        if origin in newly_marked if origin in old else is_in_new_source:
            existing = {flow.key for flow in before.get(origin, ())}
            marks[_as_written(flows)] += [flow for flow in flows if flow.key in existing or not flow.via]
    yield from (_added(pair, origin, flows) for origin, flows in marks.items())


def _is_from_flag(flows: list[Flow]) -> bool:
    return all(flow.form is Form.ASSUMED for flow in flows if not flow.via)


def _as_written(flows: list[Flow]) -> Origin:
    """A flag on a node is one mark without a column, however many columns the catalog lists."""
    origin = flows[0].origin
    return origin._replace(column="") if _is_from_flag(flows) else origin


def _named(analysis: Analysis, origin: Origin) -> str:
    return origin_named(analysis, origin) if origin.column else analysis.tables[origin.node].name


def _removals(
    pair: Pair, lost: Mapping[Origin, list[Flow]], flags: Flags, written: Collection[ColumnRef]
) -> Iterator[Change]:
    successors = {was: now for now, was in pair.moves.items()}
    unmarked: dict[Origin, list[Flow]] = defaultdict(list)
    for origin, flows in lost.items():
        is_flag_kept = _is_from_flag(flows) and _keeps_flag(pair, origin, flags)
        if is_flag_kept and not _is_all_assumed(pair, origin.node):
            continue  # The flag has given way to columns that are known to be personal.
        mark = flows[0].origin if is_flag_kept else _as_written(flows)
        unmarked[mark] += [flow for flow in flows if _stays_unmarked(pair, flow)]
    for mark, flows in unmarked.items():
        if successor := successors.get(mark.folded):
            yield from _moved(pair, mark, successor, [each for each in flows if not _is_ephemeral(pair, each)])
        elif flows:
            yield _removed(pair, mark, flows, _marked_copy(pair, lost.get(mark.folded, []), written))


def _marked_copy(pair: Pair, flows: list[Flow], written: Collection[ColumnRef]) -> str:
    """Whoever deleted it may not know that it also marked what it copied."""
    first = next((flow for flow in flows if ColumnRef(flow.node, flow.column.lower()) in written), None)
    return column_named(pair.before, first.node, first.column) if first and first.via else ""


def _keeps_flag(pair: Pair, origin: Origin, flags: Flags) -> bool:
    if origin.node not in flags:
        return False
    held = {flow.category for flow in pair.after.tables[origin.node].flows}
    return origin.category in (UNSPECIFIED, *flags[origin.node], *held)


def _is_all_assumed(pair: Pair, node: str) -> bool:
    return all(flow.form is Form.ASSUMED and not flow.via for flow in pair.after.tables[node].flows)


def _is_ephemeral(pair: Pair, flow: Flow) -> bool:
    return pair.after.tables[flow.node].is_ephemeral


def _stays_unmarked(pair: Pair, flow: Flow) -> bool:
    table = pair.after.tables.get(flow.node)
    column = column_of(table, flow.column) or column_of(table, UNLISTED)
    if column is None:
        return False
    held = [each for each in (*column.flows, *column.ended) if flow.category in (each.category, UNSPECIFIED)]
    if flow.via or (flow.category == UNSPECIFIED and flow.origin.column == flow.column):
        return not held
    # In a struct, a field's mark is kept by one on the whole, but not by its neighbour's.
    field = f"{flow.origin.column.lower()}."
    return not any(each.via or field.startswith(f"{each.origin.column.lower()}.") for each in held)


def _removed(pair: Pair, origin: Origin, unmarked: list[Flow], marked_copy: str = "") -> Change:
    others = [column_named(pair.before, flow.node, flow.column) for flow in unmarked if flow.via]
    consequence = f", so that data would drop out of sight in {listing(others, 3)}" if others else ""
    consequence += f"; its mark was on the copy {marked_copy}" if marked_copy else ""
    data = data_named(pair.before, [origin.category])
    return pair.change(
        ChangeKind.MARK_REMOVED,
        Action.REVIEW,
        origin.folded,
        f"{_named(pair.before, origin)} is no longer marked as holding {data}{consequence}.",
        pair.after.tables.get(origin.node) or pair.before.tables[origin.node],
        column=origin.column,
        categories=[origin.category],
    )


def _moved(pair: Pair, origin: Origin, successor: Origin, unmarked: list[Flow]) -> Iterator[Change]:
    """No mark was deleted. That stops no one while all that drops out of sight is on the way to the mark."""
    column = column_of(pair.before.tables.get(successor.node), successor.column)
    arrivals = [flow for flow in column.flows if flow.origin == origin] if column else []
    on_the_way = {(hop.node, hop.column) for flow in arrivals for hop in pair.before.path(flow)}
    if any((flow.node, flow.column) not in on_the_way for flow in unmarked):
        yield _removed(pair, origin, unmarked)
    elif unmarked:
        name = origin_named(pair.before, origin)
        yield pair.change(
            ChangeKind.MARK_REMOVED,
            Action.NOTIFY,
            [origin.folded, successor],
            f"The mark on {origin_named(pair.after, successor)} no longer covers {name}, as it is no plain copy now: "
            f"give {name} gdpr_category: {origin.category}.",
            pair.after.tables.get(origin.node),
            column=origin.column,
            categories=[origin.category],
        )


def _added(pair: Pair, origin: Origin, flows: list[Flow]) -> Change:
    counted_flows = [flow for flow in flows if not _is_ephemeral(pair, flow)]
    reach = len({(flow.node, flow.column) for flow in counted_flows if flow.via})
    consequence = f"; it already reaches {counted(reach, 'other column')}" if reach else ""
    data = data_named(pair.after, [origin.category])
    return pair.change(
        ChangeKind.MARK_ADDED,
        Action.NOTIFY,
        origin.folded,
        f"{_named(pair.after, origin)} is now marked as holding {data}{consequence}.",
        pair.after.tables[origin.node],
        column=origin.column,
        flows=counted_flows,
        categories=[origin.category],
    )
