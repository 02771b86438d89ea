"""What earlier builds left in the warehouse. dbt drops no table whose model is gone, renamed or moved."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ropagate.artifacts.model import NodeKind
from ropagate.lineage.model import UNLISTED
from ropagate.privacy.category_names import UNSPECIFIED
from ropagate.privacy.handles.dropped import keeps_old_rows
from ropagate.privacy.handles.model import DroppedColumn, Handle, KeyKind
from ropagate.privacy.model import Analysis, ColumnFacts, Flow, Form, Origin, Table
from ropagate.reports.inventory import categories_in, category_of, is_personal


def left_behind(earlier: Iterable[Table], before: Analysis, after: Analysis) -> tuple[Table, ...]:
    """Those that were left earlier and those that `after` leaves, less any whose relation is managed again."""
    managed = {table.relation.lower() for table in after.tables.values()}
    built = [table for table in before.tables.values() if table.relation and not table.is_external]
    pairs = [(table, after.tables[table.unique_id]) for table in built if table.unique_id in after.tables]
    staying = {old.unique_id for old, new in pairs if _is_same_table(old, new)} if _is_other_target(pairs) else set()
    newly = [table for table in built if is_personal(table) and table.unique_id not in staying]
    by_relation = {table.relation.lower(): table for table in (*earlier, *newly)}
    return tuple(table for relation, table in by_relation.items() if relation not in managed)


def with_history(before: Analysis, after: Analysis) -> Analysis:
    """With what only an earlier build knows: what a dropped column held, and when a retention test last ran."""
    tables = dict(after.tables)
    for uid, new in after.tables.items():
        old = before.tables.get(uid)
        if old and new.handle and old.relation.lower() == new.relation.lower():
            run, last = new.handle.retention_run, old.handle.retention_run if old.handle else None
            run = last if run and last and run.digest == last.digest and last.ran_at > run.ran_at else run
            handle = replace(new.handle, retention_run=run)
            if keeps_old_rows(new):
                handle = replace(handle, dropped=(*_dropped(old, new, handle), *_blanked(old, new, after)))
                handle = _with_old_pointers(old, new, handle)
            tables[uid] = replace(new, handle=handle)
    return replace(after, tables=tables)


def _dropped(old: Table, new: Table, handle: Handle) -> tuple[DroppedColumn, ...]:
    listed = {column.name.lower(): column for column in handle.dropped}
    written = {name.lower() for name in new.columns}
    # Only a catalog can show that a full refresh has removed it.
    may_remain = not handle.is_catalogued and UNLISTED not in written
    for column in _personal_columns(old):
        name = column.name.lower()
        if name in listed or (may_remain and name not in (*written, UNLISTED)):
            listed[name] = column
    return tuple(listed.values())


def _blanked(old: Table, new: Table, after: Analysis) -> Iterator[DroppedColumn]:
    """Columns that are still written, without a category that old rows keep. A mark taken back was never true."""
    written = {name.lower(): each for name, each in new.columns.items() if each.anonymised is None}
    held = {each.name.lower(): set(each.categories) for each in old.handle.dropped} if old.handle else {}
    for flow in old.flows:
        if flow.form not in (Form.ASSUMED, Form.AGGREGATED) and not _is_unmarked(flow.origin, after):
            held.setdefault(flow.column.lower(), set()).add(flow.category)
    for name, column in written.items():
        if lost := held.get(name, set()) - {flow.category for flow in column.flows}:
            yield DroppedColumn(column.name, column.data_type, tuple(sorted(lost)))


def _is_unmarked(origin: Origin, analysis: Analysis) -> bool:
    table = analysis.tables.get(origin.node)
    column = table.columns.get(origin.column) if table else None
    return column is not None and all(flow.category != origin.category for flow in column.flows)


def _with_old_pointers(old: Table, new: Table, handle: Handle) -> Handle:
    """Old rows are still found by an identifier that the model now drops, blanks, masks or hashes."""
    stored = {name.lower() for name in (*new.columns, *(each.name for each in handle.dropped))}
    clear = {(flow.column.lower(), flow.category) for flow in new.flows if flow.form is Form.RAW}
    clear |= {(each.column.lower(), each.domain) for each in handle.pointers}
    kept = tuple(
        replace(each, first_in="")
        for each in (old.handle.pointers if old.handle else ())
        if each.kind is KeyKind.IDENTIFIER and each.column.lower() in stored
        if (each.column.lower(), each.domain) not in clear
    )
    crossed = handle.crossed_pointers and (*handle.crossed_pointers, *kept)
    return replace(handle, pointers=(*handle.pointers, *kept), crossed_pointers=crossed)


def as_stored(analysis: Analysis, left: Iterable[Table] = ()) -> Analysis:
    """With the tables and columns that only the warehouse still has, so that every report shows them alike."""
    tables = {uid: _with_old_columns(table) for uid, table in analysis.tables.items()}
    categories = dict(analysis.categories)
    for table in sorted(left, key=lambda each: each.relation):
        uid = f"{table.unique_id}@{table.relation}" if table.unique_id in tables else table.unique_id
        tables[uid] = _with_old_columns(_detached(analysis, table, uid))
        categories |= {each: category_of(analysis, each) for each in categories_in(tables[uid])}
    return replace(analysis, tables=tables, categories=categories)


def _detached(analysis: Analysis, table: Table, uid: str) -> Table:
    """Nothing feeds it any more, and what it names of its own build may be gone."""

    def detach(flow: Flow) -> Flow:
        origin = flow.origin if flow.origin.node in analysis.tables else Origin(uid, flow.column, flow.category)
        return Flow(uid, flow.column, origin, flow.form)

    columns = {
        name: replace(column, flows=tuple(dict.fromkeys(map(detach, column.flows))), ended=())
        for name, column in table.columns.items()
    }
    # One that was left before handles were stored can be listed, but not searched.
    handle = table.handle or Handle("", ("", "", table.relation))
    return replace(
        table,
        unique_id=uid,
        columns=columns,
        conditions=(),
        reads=(),
        bypasses=(),
        exposures=(),
        activities=tuple(name for name in table.activities if name in analysis.policy.activities),
        handle=replace(handle, is_left_behind=True),
    )


def _with_old_columns(table: Table) -> Table:
    if not (table.handle and table.handle.dropped):
        return table
    uid, columns = table.unique_id, dict(table.columns)
    for old in table.handle.dropped:
        categories = old.categories or (UNSPECIFIED,)
        flows = (Flow(uid, old.name, Origin(uid, old.name, category), Form.ASSUMED) for category in categories)
        column = columns.get(old.name) or ColumnFacts(old.name, old.data_type)
        columns[old.name] = replace(column, flows=tuple(dict.fromkeys((*column.flows, *flows))))
    return replace(table, columns=columns)


def _personal_columns(table: Table) -> list[DroppedColumn]:
    written = [
        DroppedColumn(column.name, column.data_type, tuple(sorted({flow.category for flow in column.flows})))
        for column in table.columns.values()
    ]
    return [column for column in (*(table.handle.dropped if table.handle else ()), *written) if column.categories]


def _is_other_target(pairs: list[tuple[Table, Table]]) -> bool:
    """Then every model has another database or schema. A snapshot may have the same on all targets."""
    models = [(old, new) for old, new in pairs if new.kind is NodeKind.MODEL and new.relation]
    return all(_place(old) != _place(new) for old, new in models or pairs)


def _is_same_table(old: Table, new: Table) -> bool:
    is_moved = old.handle and new.handle and old.handle.placed_in != new.handle.placed_in
    return not is_moved and old.relation.rpartition(".")[2].lower() == new.relation.rpartition(".")[2].lower()


def _place(table: Table) -> str:
    return table.relation.rpartition(".")[0].lower()
