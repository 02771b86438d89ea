"""The nodes that are already traced, as the next one sees them."""

from collections.abc import Iterable, Mapping, Sequence

from ropagate.artifacts.model import Node, NodeKind, Project
from ropagate.lineage.cache.keys import key_of
from ropagate.lineage.dbt.columns import rows_of, unlisted_of
from ropagate.lineage.dbt.table_names import TableNames
from ropagate.lineage.model import UNLISTED, Column, Input, Relation, Transform
from ropagate.lineage.sql.rows import Rows

_UNKNOWN = Relation((Column(UNLISTED, is_loose=True),))


class NotYetTraced(Exception):
    """The SQL names a node that it does not declare, and whose turn has not come."""

    def __init__(self, node: str) -> None:
        super().__init__(node)
        self.node = node


class Upstream:
    def __init__(self, project: Project, earlier: Mapping[str, Relation]) -> None:
        """`earlier` is the last round's result, which stands in for a node that a cycle leads back to."""
        self.relations: dict[str, Relation] = {}
        # The nodes that have been started and not finished, each waiting for the next.
        self.waiting: dict[str, None] = {}
        self.cycles: dict[tuple[str, ...], None] = {}
        self._nodes, self._catalog, self._earlier = project.nodes, project.catalog, earlier
        self._rows: dict[str, Rows] = {}
        self._constants: dict[str, set[str]] = {}
        self._outlines: dict[str, str] = {}
        self._joint_outlines: dict[tuple[str, ...], str] = {}

    def add(self, node: str, relation: Relation) -> None:
        self.relations[node] = relation
        self._rows.pop(node, None)
        if self._outlines.pop(node, None):
            self._joint_outlines.clear()

    def columns(self, node: str) -> Sequence[Column]:
        return self.relation(node).columns

    def relation(self, node: str) -> Relation:
        if node in self.relations:
            return self.relations[node]
        if node not in self.waiting:
            raise NotYetTraced(node)
        waiting = list(self.waiting)
        self.cycles[tuple(waiting[waiting.index(node) :])] = None
        return self._earlier.get(node, _UNKNOWN)

    def rows(self, node: str) -> Rows:
        if node not in self._rows:
            self._rows[node] = rows_of(node, self.columns(node), is_ephemeral=self._nodes[node].is_ephemeral)
            self._rows[node].pinned = self.relation(node).pinned
            self._constants[node] = {column.name for column in self.columns(node) if column.is_constant}
        return self._rows[node]

    def is_constant(self, node: str, column: str) -> bool:
        """For a node whose rows have been read."""
        return column in self._constants.get(node, ())

    def is_blank(self, node: str) -> bool:
        return self.relation(node).layout.is_blank

    def everything(self, nodes: Iterable[str]) -> tuple[Input, ...]:
        """What a blind spot over these nodes is assumed to hold."""
        return tuple(Input(node, column.name, Transform.UNTRACED) for node in nodes for column in self.columns(node))

    def outline(self, node: str) -> str:
        """A digest of all that a reader of the node can depend on."""
        if node not in self._outlines:
            columns, shapes, is_blank = self.relation(node).layout
            inlined = self._nodes[node].is_ephemeral and shapes
            listed = list(self._catalog[node].columns) if node in self._catalog else None
            self._outlines[node] = key_of([columns, inlined, is_blank, listed, self._nodes[node].has_query])
        return self._outlines[node]

    def joint_outline(self, nodes: tuple[str, ...]) -> str:
        """Many sources can declare a table that many nodes write."""
        if nodes not in self._joint_outlines:
            self._joint_outlines[nodes] = key_of([(node, self.outline(node)) for node in nodes])
        return self._joint_outlines[nodes]


class ReadersView:
    """The project for one node's SQL. It notes each name that is looked up, as the result depends on the answers."""

    def __init__(self, reader: Node, project: Project, names: TableNames, upstream: Upstream) -> None:
        self.reader = reader
        self.found: dict[tuple[str, ...], Sequence[str]] = {}
        self.unaccounted: Sequence[str] = ()
        # An incremental model's own table, which is at first wholly unknown.
        self.own_rows = Rows([unlisted_of(reader.unique_id)])
        self._nodes, self._names, self._upstream = project.nodes, names, upstream

    def find(self, name: Sequence[str]) -> Sequence[str]:
        key = tuple(name)
        if key not in self.found:
            self.found[key] = self._names.find(name, self.reader)
        return self.found[key]

    def rows(self, node: str) -> Rows:
        return self.own_rows if node == self.reader.unique_id else self._upstream.rows(node)

    def suspects(self) -> Sequence[str]:
        return self.unaccounted

    def named(self) -> set[str]:
        """The nodes that the SQL has been found to name."""
        return {node for nodes in self.found.values() for node in nodes}

    def parents(self) -> Sequence[str]:
        return self._names.parents(self.reader)

    def is_constant(self, node: str, column: str) -> bool:
        return self._upstream.is_constant(node, column)

    def union_name(self, number: int) -> str:
        return f"{self.reader.unique_id} {number}"

    def behind_function(self, name: str) -> Sequence[str]:
        parents = [self._nodes[parent] for parent in self.reader.parents if parent in self._nodes]
        functions = [parent for parent in parents if parent.kind is NodeKind.FUNCTION]
        called = [function for function in functions if name in _spellings(function)]
        return [node for function in called for node in self._names.parents(function)]

    def is_blank(self, node: str) -> bool:
        return node == self.reader.unique_id or self._upstream.is_blank(node)


def _spellings(function: Node) -> list[str]:
    names = [function.name, function.relation.identifier if function.relation else ""]
    return [name.lower().replace("_", "") for name in names]
