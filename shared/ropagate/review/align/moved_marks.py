"""Recognises a mark that stayed as written while a change of SQL moved its origin along the path.

Wrapping a marked copy in `lower()` brings the origin down to it. Moving `lower()` into an ephemeral model takes it up.
"""

from dataclasses import replace

from ropagate.lineage.model import ColumnRef
from ropagate.privacy.flows.source_columns import SourceColumns
from ropagate.privacy.flows.tracing import Tracing
from ropagate.privacy.model import Analysis, Flow, Form, Origin
from ropagate.review.align.pair import column_of, origins_in
from ropagate.review.align.renames import Renames


def find_moves(
    before: Analysis, after: Analysis, base: Tracing, head: Tracing, renames: Renames
) -> dict[Origin, Origin]:
    """From each origin of the head that only moved, to where it was. `before` has the head's names."""
    old, new = origins_in(before), origins_in(after)
    lost, found = old - new, new - old
    if not lost or not found:
        return {}
    written = written_marks(base, renames)
    upward = [(flow.origin.folded, was) for was in lost for flow in _copies_in(after, was)]
    downward = [
        (now, flow.origin.folded)
        for now in found
        for flow in _copies_in(before, now)
        if not _skips_written_mark(before, flow, written)
    ]
    old_roots, roots = SourceColumns(base), SourceColumns(head)
    return {
        now: was
        for now, was in sorted((*upward, *downward))
        if now in found and was in lost
        if old_roots.of(*renames.former_column(was.node, was.column)) == roots.of(now.node, now.column)
    }


def written_marks(base: Tracing, renames: Renames) -> set[ColumnRef]:
    """The base's columns that bear a mark themselves, by the head's names in lower case."""
    return {_folded(renames.column(*ref)) for ref, said in base.placement.of_columns.items() if said.categories}


def with_moved_conditions(before: Analysis, moves: dict[Origin, Origin]) -> Analysis:
    """Conditions are compared by origin, so those of the base must name it as the head does."""
    successors = {was: now for now, was in moves.items()}
    tables = {
        uid: table.with_tested(lambda origin: successors.get(origin.folded, origin))
        for uid, table in (before.tables.items() if moves else ())
    }
    return replace(before, tables={**before.tables, **tables})


def _copies_in(analysis: Analysis, place: Origin) -> list[Flow]:
    column = column_of(analysis.tables.get(place.node), place.column)
    flows = column.flows if column else ()
    return [flow for flow in flows if flow.via and flow.form is Form.RAW and flow.category == place.category]


def _skips_written_mark(before: Analysis, flow: Flow, written: set[ColumnRef]) -> bool:
    """A mark further up has not moved, but been deleted, unless it was on an ephemeral model."""
    return any(
        _folded(ColumnRef(hop.node, hop.column)) in written and not before.tables[hop.node].is_ephemeral
        for hop in before.path(flow)[:-1]
    )


def _folded(ref: ColumnRef) -> ColumnRef:
    return ColumnRef(ref.node, ref.column.lower())
