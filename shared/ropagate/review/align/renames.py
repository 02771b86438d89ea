"""Recognises a model or column that has only changed its name: same origins, logic and activities."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from ropagate.lineage.model import ColumnRef
from ropagate.privacy.flows.source_columns import SourceColumns
from ropagate.privacy.model import Analysis, ColumnFacts, Flow, Form, Origin, Table
from ropagate.review.align.pair import Pair
from ropagate.review.changes import Action, Change, ChangeKind

# In a table's likeness to another, beside one each for its columns' names and its parents.
_WEIGHT_OF_CONTENTS = 2


@dataclass(slots=True)
class Renames:
    nodes: dict[str, str] = field(default_factory=dict)
    # By the old node, and the old name in lower case.
    columns: dict[tuple[str, str], str] = field(default_factory=dict)

    def node(self, old: str) -> str:
        return self.nodes.get(old, old)

    def column(self, node: str, old: str) -> ColumnRef:
        return ColumnRef(self.node(node), self.columns.get((node, old.lower()), old))

    def origin(self, old: Origin) -> Origin:
        column, dot, path = old.column.partition(".")
        if (old.node, old.column.lower()) in self.columns:
            column, dot, path = old.column, "", ""
        node, name = self.column(old.node, column)
        return Origin(node, name + dot + path, old.category)

    def former_column(self, node: str, column: str) -> ColumnRef:
        uid = next((old for old, new in self.nodes.items() if new == node), node)
        names = (old for (owner, old), new in self.columns.items() if (owner, new.lower()) == (uid, column.lower()))
        return ColumnRef(uid, next(names, column))

    def flow(self, old: Flow) -> Flow:
        node, column = self.column(old.node, old.column)
        return old._replace(
            node=node,
            column=column,
            origin=self.origin(old.origin),
            via=old.via and self.column(*old.via),
            feeders=tuple(self.column(*each) for each in old.feeders),
        )


def find_renames(before: Analysis, after: Analysis, old_roots: SourceColumns, roots: SourceColumns) -> Renames:
    """Goes down the head's tables, so that a renamed origin is known by the time its flows are compared."""
    renames = Renames()
    gone = _Gone(table for uid, table in before.tables.items() if uid not in after.tables)
    for uid, table in after.tables.items():
        earlier = before.tables.get(uid) or gone.claim(table, renames)
        if earlier is None:
            continue
        if earlier.unique_id != uid:
            renames.nodes[earlier.unique_id] = uid
        if not table.is_external and not earlier.columns.keys() <= table.columns.keys():
            renames.columns |= _renamed_columns(earlier, table, renames)
            renames.columns |= _renamed_origins(earlier, table, renames, old_roots, roots)
    return renames


class _Gone:
    """The base's tables that the head lacks, and that no new table has been taken for yet."""

    def __init__(self, tables: Iterable[Table]) -> None:
        self._tables = {table.unique_id: table for table in tables}
        self._by_parents: dict[frozenset[str], list[str]] = defaultdict(list)
        for uid, table in self._tables.items():
            self._by_parents[frozenset(table.reads) - {uid}].append(uid)
        self._former_ids: dict[str, str] = {}

    def claim(self, table: Table, renames: Renames) -> Table | None:
        """The table's former self. Those with its parents are tried first, as no other can beat a good one of them."""
        parents = frozenset(self._former_ids.get(uid, uid) for uid in table.reads) - {table.unique_id}
        score, uid = self._likeliest(self._by_parents[parents], table, renames)
        holds_data = any(column.flows or column.ended for column in table.columns.values())
        if score <= 1 + _WEIGHT_OF_CONTENTS * holds_data:
            score, uid = self._likeliest(self._tables, table, renames)
        if not score:
            return None
        self._former_ids[table.unique_id] = uid
        return self._tables.pop(uid)

    def _likeliest(self, candidates: Iterable[str], table: Table, renames: Renames) -> tuple[float, str]:
        scored = (
            (_likeness(earlier, table, renames), earlier.unique_id)
            for earlier in filter(None, map(self._tables.get, candidates))
            if (earlier.kind, earlier.is_ephemeral, earlier.activities)
            == (table.kind, table.is_ephemeral, table.activities)
        )
        return max(scored, default=(0, ""))


def _likeness(earlier: Table, table: Table, renames: Renames) -> float:
    """Zero unless the new table can pass for the old one. Whatever else differs is then still a change."""
    if table.is_external:
        return _is_same_table(earlier, table)
    if table.storage.is_wider_than(earlier.storage) or not set(earlier.filters) <= set(table.filters):
        return 0
    old_names, names = ({name.lower() for name in each.columns} for each in (earlier, table))
    shared_names = len(old_names & names) / max(len(old_names | names), 1)
    same_parents = {renames.node(uid) for uid in earlier.reads if uid != earlier.unique_id} == (
        set(table.reads) - {table.unique_id}
    )
    if shared_names <= 0.5 and not (table.reads and same_parents and len(names) == len(old_names)):
        return 0
    old_contents = {_contents(column, renames) for column in earlier.columns.values()} - {frozenset()}
    contents = {_contents(column, Renames()) for column in table.columns.values()} - {frozenset()}
    shared_contents = len(old_contents & contents) / max(len(old_contents | contents), 1)
    if shared_names <= 0.5 and contents and not shared_contents:
        return 0
    return shared_names + same_parents + _WEIGHT_OF_CONTENTS * shared_contents


def _is_same_table(earlier: Table, table: Table) -> bool:
    """Schemas differ between targets. But if the source's name and its schema both differ, so does the system."""
    old, new = (each.relation.lower().split(".") for each in (earlier, table))
    is_same_source = earlier.name.partition(".")[0] == table.name.partition(".")[0]
    return old[-1] == new[-1] and (is_same_source or old[-2:] == new[-2:])


def _contents(column: ColumnFacts, renames: Renames) -> frozenset[tuple[object, ...]]:
    return frozenset(
        (
            renames.origin(flow.origin).folded if flow.via else (flow.category, column.recipe),
            flow.form,
            "" if flow.form is Form.RAW else flow.whole_logic,
        )
        for flow in (*column.flows, *column.ended)
    )


def _renamed_columns(earlier: Table, table: Table, renames: Renames) -> dict[tuple[str, str], str]:
    old_names, names = ({name.lower() for name in each.columns} for each in (earlier, table))
    vacated: dict[frozenset[tuple[object, ...]], list[str]] = {}
    for name, column in earlier.columns.items():
        if name.lower() not in names and (contents := _contents(column, renames)):
            vacated.setdefault(contents, []).append(name.lower())
    found = {}
    for name, column in table.columns.items():
        if name.lower() not in old_names and (candidates := vacated.get(_contents(column, Renames()))):
            found[earlier.unique_id, candidates.pop(0)] = name
    return found


def _renamed_origins(
    earlier: Table, table: Table, renames: Renames, old_roots: SourceColumns, roots: SourceColumns
) -> dict[tuple[str, str], str]:
    """A column in which a flow starts may be renamed and leave its mark behind, so it is known by its inputs."""
    old_uid = earlier.unique_id
    old_names, names = ({name.lower() for name in each.columns} for each in (earlier, table))
    taken = {new for (owner, _), new in renames.columns.items() if owner == old_uid}
    fresh = [name for name in table.columns if name.lower() not in old_names and name not in taken]
    found = {}
    for name in dict.fromkeys(flow.column.lower() for flow in earlier.flows if not flow.via):
        if name in names or (old_uid, name) in renames.columns or not (inputs := old_roots.of(old_uid, name)):
            continue
        if successor := next((each for each in fresh if roots.of(table.unique_id, each) == inputs), None):
            found[old_uid, name] = successor
            fresh.remove(successor)
    return found


def renamed(before: Analysis, renames: Renames) -> Analysis:
    if not renames.nodes and not renames.columns:
        return before
    return replace(
        before,
        tables={renames.node(uid): _renamed_table(table, renames) for uid, table in before.tables.items()},
        blind_spots=tuple(
            replace(spot, node=renames.node(spot.node), reads=tuple(map(renames.node, spot.reads)))
            for spot in before.blind_spots
        ),
    )


def _renamed_table(table: Table, renames: Renames) -> Table:
    table = table.with_tested(renames.origin)
    columns = (
        replace(
            column,
            name=renames.column(table.unique_id, column.name).column,
            flows=tuple(map(renames.flow, column.flows)),
            ended=tuple(map(renames.flow, column.ended)),
        )
        for column in table.columns.values()
    )
    return replace(
        table,
        unique_id=renames.node(table.unique_id),
        columns={column.name: column for column in columns},
        reads=tuple(map(renames.node, table.reads)),
        senses=tuple((renames.node(uid), sense) for uid, sense in table.senses),
        bypasses=tuple((renames.node(uid), number) for uid, number in table.bypasses),
    )


def rename_changes(pair: Pair, before: Analysis, renames: Renames) -> Iterator[Change]:
    """`before` still has the old names."""
    if not renames.nodes and not renames.columns:
        return
    new_keys = _new_keys(before, renames)
    for uid, earlier in before.tables.items():
        table = pair.after.tables.get(renames.node(uid))
        if table is None or table.is_ephemeral:
            continue
        moved = {flow: new for flow in earlier.flows if (new := renames.flow(flow)).key != flow.key}
        names = [f"{earlier.name} is now called {table.name}"] if table.unique_id != uid else []
        names += dict.fromkeys(
            f"{table.name}.{old.column} is now called {new.column}"
            for old, new in moved.items()
            if old.column != new.column
        )
        if names and (moved or pair.categories_in(table)):
            summary = "; ".join(names) + "."
            categories = {flow.category for flow in moved}
            change = pair.change(ChangeKind.RENAMED, Action.RECORD, summary, summary, table, categories=categories)
            yield replace(change, renamed_flows=tuple(new_keys.get(uid, {}).items()))


def _new_keys(before: Analysis, renames: Renames) -> dict[str, dict[str, str]]:
    """By the old node at either end of a flow."""
    found: dict[str, dict[str, str]] = {}
    for flow in before.uses():
        if (key := renames.flow(flow).key) != flow.key:
            for uid in (flow.node, flow.origin.node):
                found.setdefault(uid, {})[flow.key] = key
    return found
