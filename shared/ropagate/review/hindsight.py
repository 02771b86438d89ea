"""Analyses the base with the marks that the head adds, so that flows which were there all along are not new."""

from dataclasses import dataclass, replace

from ropagate.lineage.model import Cache, ColumnRef, Transform
from ropagate.privacy.analyse import Analyser
from ropagate.privacy.model import Analysis, Origin
from ropagate.privacy.placement import Mark, TracedColumns, shared_with_twins
from ropagate.privacy.tracing import Tracing, names_read, trace_marks
from ropagate.review.roots import Roots
from ropagate.review.state import State


@dataclass(frozen=True, slots=True)
class Hindsight:
    tracing: Tracing
    analysis: Analysis
    # The head's origins that are new marks on columns which the base had.
    added: tuple[Origin, ...]
    # Columns whose claim of anonymity the head withdraws.
    unclaimed: tuple[ColumnRef, ...]


def with_hindsight(base: State, head: Analyser, cache: Cache) -> Hindsight:
    tracing = trace_marks(base.project, base.rules, cache, incremental_code=base.incremental_code)
    plain = Analyser(tracing)
    known = {origin.folded for origin in plain.spread.origins}
    added = _on_existing_columns(
        [mark for mark in head.spread.origins.values() if mark.origin.folded not in known], tracing, head.tracing
    )
    unclaimed = _withdrawn_claims(plain, head)
    if not added and not unclaimed:
        return Hindsight(tracing, plain.analysis(), (), ())
    index = TracedColumns(tracing.lineage)
    if any(index.find(*mark.column) is None for mark in added):
        names: dict[str, set[str]] = {}
        for mark in added:
            names.setdefault(mark.column.node, set()).add(mark.column.column)
        tracing = trace_marks(base.project, base.rules, cache, None, names, base.incremental_code)
    analysis = Analyser(_annotated(tracing, added, unclaimed)).analysis()
    return Hindsight(tracing, analysis, tuple(mark.origin for mark in added), unclaimed)


def _on_existing_columns(marks: list[Mark], base: Tracing, head: Tracing) -> list[Mark]:
    if not marks:
        return []
    index = TracedColumns(base.lineage)
    read = names_read(base.lineage)
    old_roots, roots = Roots(base), Roots(head)

    def existed(node: str, column: str) -> bool:
        if node not in base.lineage.relations:
            return False
        # Without a catalog, nothing says that a source lacked the column.
        is_open = not base.project.nodes[node].has_query and node not in base.project.catalog
        return is_open or bool(index.find(node, column)) or column.lower() in map(str.lower, read.get(node, ()))

    def held_the_same(node: str, column: str) -> bool:
        """A column that is filled from elsewhere now is new in all but name."""
        return not base.project.nodes[node].has_query or roots.of(node, column) <= old_roots.of(node, column)

    def only_gained_logic(node: str, column: str) -> bool:
        """A mark below an ephemeral model stops in it once logic moves there."""
        earlier = index.find(node, column)
        was_copy = earlier is not None and [each.transform for each in earlier.inputs] == [Transform.COPIED]
        said = head.placement.of_columns.get(ColumnRef(node, column))
        return was_copy and head.project.nodes[node].is_ephemeral and not (said and said.categories)

    return [
        mark
        for mark in marks
        if existed(*mark.column) and held_the_same(*mark.column) and not only_gained_logic(*mark.column)
    ]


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
