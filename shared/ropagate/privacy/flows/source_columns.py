"""What a column is made from, marked or not. Flows cannot say so of a column in which they start."""

from ropagate.lineage.model import UNLISTED, ColumnRef, Transform
from ropagate.privacy.flows.placement import TracedColumns
from ropagate.privacy.flows.tracing import Tracing


class SourceColumns:
    def __init__(self, tracing: Tracing) -> None:
        self._nodes = tracing.project.nodes
        self._index = TracedColumns(tracing.lineage)
        self._known: dict[ColumnRef, frozenset[tuple[str, str]]] = {}

    def of(self, node: str, column: str) -> frozenset[tuple[str, str]]:
        """The tables and columns where its values start, by names that outlast the renaming of a source."""
        pending = [start := ColumnRef(node, column)]
        seen, roots = set(pending), set[tuple[str, str]]()
        while pending:
            here = pending.pop()
            if here in self._known:
                roots |= self._known[here]
            elif (earlier := self._inputs(here)) is None:
                roots.add((self._nodes[here.node].name.lower(), here.column.lower()))
            else:
                pending += earlier - seen
                seen |= earlier
        return self._known.setdefault(start, frozenset(roots))

    def _inputs(self, here: ColumnRef) -> set[ColumnRef] | None:
        """None where nothing more is known: in a source or seed, and in code that cannot be traced."""
        column = self._index.find(*here) or self._index.find(here.node, UNLISTED)
        if not self._nodes[here.node].has_query or column is None:
            return None
        if any(each.transform is Transform.UNTRACED for each in column.inputs):
            return None
        passes_name_on = column.name == UNLISTED
        return {
            ColumnRef(each.node, here.column if passes_name_on and each.column == UNLISTED else each.column)
            for each in column.inputs
        }
