"""Columns that a model no longer writes. Its table keeps them, values and all, unless it is built anew."""

from collections.abc import Iterable, Mapping

from ropagate.artifacts.model import CatalogEntry
from ropagate.graph import reach
from ropagate.lineage.model import UNLISTED
from ropagate.privacy.handles.model import DroppedColumn
from ropagate.privacy.marks.guess import guess_category
from ropagate.privacy.model import Analysis, Storage, Table

# What dbt adds to a snapshot under settings that may since have changed.
_BOOKKEEPING = "dbt_"


def keeps_old_rows(table: Table) -> bool:
    return not table.is_external and table.storage in (Storage.KEPT, Storage.PERMANENT)


def dropped_columns(analysis: Analysis, table: Table, entry: CatalogEntry | None) -> tuple[DroppedColumn, ...]:
    """Each is taken to hold what its namesakes upstream hold, or else what its name suggests."""
    if not entry or not keeps_old_rows(table) or UNLISTED in table.columns:
        return ()
    written = {name.lower() for name in table.columns}
    names = [name for name in entry.columns if name.lower().partition(".")[0] not in written]
    names = [name for name in names if not name.lower().startswith(_BOOKKEEPING)]
    above = tables_above(analysis, table) if names else []
    dropped = []
    for name in names:
        namesakes = [
            column for each in above for column in each.columns.values() if column.name.lower() == name.lower()
        ]
        categories = {flow.category for column in namesakes for flow in column.flows}
        guess = None if namesakes else guess_category(name, table.name, entry.columns[name])
        if categories or guess or (not namesakes and any(each.flows for each in above)):
            dropped.append(DroppedColumn(name, entry.columns[name], (guess,) if guess else tuple(sorted(categories))))
    return tuple(dropped)


def tables_above(analysis: Analysis, table: Table) -> list[Table]:
    reads: Mapping[str, Iterable[str]] = {uid: each.reads for uid, each in analysis.tables.items()}
    return [analysis.tables[uid] for uid in sorted(reach(table.reads, reads) & set(reads) - {table.unique_id})]
