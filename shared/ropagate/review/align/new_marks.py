"""Analyses the base with the marks that the head adds, so that flows which were there all along are not new."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ropagate.lineage.model import ColumnRef, Transform
from ropagate.privacy.analyse import Analyser
from ropagate.privacy.flows.placement import Mark, TracedColumns, shared_with_twins
from ropagate.privacy.flows.source_columns import SourceColumns
from ropagate.privacy.flows.tracing import Names, Tracing, names_read
from ropagate.privacy.model import Analysis, Origin
from ropagate.review.align.renames import find_renames


@dataclass(frozen=True, slots=True)
class RemarkedBase:
    tracing: Tracing
    analysis: Analysis
    # The head's origins that are new marks on columns which the base had.
    added: tuple[Origin, ...]
    # Columns whose claim of anonymity the head withdraws.
    unclaimed: tuple[ColumnRef, ...]


def with_new_marks(
    tracing: Tracing, head: Analyser, after: Analysis, retrace: Callable[[Names], Tracing]
) -> RemarkedBase:
    """`tracing` is the base's, and `retrace` makes it again with more columns known. `after` is the head's analysis."""
    plain = Analyser(tracing)
    added = _on_existing_columns(_new_marks(plain, head, after), tracing, head.tracing)
    unclaimed = _withdrawn_claims(plain, head)
    if not added and not unclaimed:
        return RemarkedBase(tracing, plain.analysis, (), ())
    marks = list(added.values())
    index = TracedColumns(tracing.lineage)
    if any(index.find(*mark.column) is None for mark in marks):
        names: dict[str, set[str]] = {}
        for mark in marks:
            names.setdefault(mark.column.node, set()).add(mark.column.column)
        tracing = retrace(names)
    analysis = Analyser(_annotated(tracing, marks, unclaimed)).analysis
    return RemarkedBase(tracing, analysis, tuple(mark.origin for mark in added), unclaimed)


def _new_marks(base: Analyser, head: Analyser, after: Analysis) -> dict[Mark, Mark]:
    """Each mark that only the head has, to the same on the base's node, which may have had another name."""
    nodes = base.tracing.lineage.relations.keys()
    former: dict[str, str] = {}
    if nodes - after.tables.keys() and any(origin.node not in nodes for origin in head.spread.origins):
        renames = find_renames(base.analysis, after, SourceColumns(base.tracing), SourceColumns(head.tracing))
        former = {new: old for old, new in renames.nodes.items()}
    known = {origin.folded for origin in base.spread.origins}
    marks = {}
    for origin, mark in head.spread.origins.items():
        earlier = origin._replace(node=former.get(origin.node, origin.node))
        if earlier.folded not in known:
            marks[mark] = mark._replace(column=mark.column._replace(node=earlier.node), origin=earlier)
    return marks


def _on_existing_columns(marks: dict[Mark, Mark], base: Tracing, head: Tracing) -> dict[Mark, Mark]:
    if not marks:
        return {}
    index = TracedColumns(base.lineage)
    read = names_read(base.lineage)
    old_roots, roots = SourceColumns(base), SourceColumns(head)

    def existed(node: str, column: str) -> bool:
        if node not in base.lineage.relations:
            return False
        # Without a catalog, nothing says that a source lacked the column.
        is_open = not base.project.nodes[node].has_query and node not in base.project.catalog
        return is_open or bool(index.find(node, column)) or column.lower() in map(str.lower, read.get(node, ()))

    def held_the_same(now: ColumnRef, was: ColumnRef) -> bool:
        """A column that is filled from elsewhere now is new in all but name."""
        return not base.project.nodes[was.node].has_query or roots.of(*now) <= old_roots.of(*was)

    def only_gained_logic(now: ColumnRef, was: ColumnRef) -> bool:
        """A mark below an ephemeral model stops in it once logic moves there."""
        earlier, said = index.find(*was), head.placement.of_columns.get(now)
        was_copy = earlier is not None and [each.transform for each in earlier.inputs] == [Transform.COPIED]
        return was_copy and head.project.nodes[now.node].is_ephemeral and not (said and said.categories)

    return {
        now: was
        for now, was in marks.items()
        if existed(*was.column)
        and held_the_same(now.column, was.column)
        and not only_gained_logic(now.column, was.column)
    }


def _withdrawn_claims(base: Analyser, head: Analyser) -> tuple[ColumnRef, ...]:
    index = TracedColumns(head.tracing.lineage)
    return tuple(
        ref
        for ref in base.spread.ended
        if (column := index.find(*ref)) and ColumnRef(ref.node, column.name) not in head.spread.ended
    )


def _annotated(base: Tracing, added: list[Mark], unclaimed: tuple[ColumnRef, ...]) -> Tracing:
    index = TracedColumns(base.lineage)
    marks = [
        mark._replace(column=ColumnRef(mark.column.node, column.name))
        for mark in added
        if (column := index.find(*mark.column))
    ]
    placement = base.placement
    of_columns = placement.of_columns | {
        ref: replace(placement.of_columns[ref], anonymised=None) for ref in unclaimed if ref in placement.of_columns
    }
    all_marks = [*placement.marks, *marks, *shared_with_twins(marks, base.lineage, index)]
    return replace(base, placement=replace(placement, marks=all_marks, of_columns=of_columns))
