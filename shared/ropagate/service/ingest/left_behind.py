"""dbt never drops the table of a model that was renamed or deleted, so its personal data stays in the warehouse."""

from collections.abc import Iterable

from ropagate.artifacts.model import NodeKind
from ropagate.privacy.model import Analysis, Table


def left_behind(earlier: Iterable[Table], before: Analysis, after: Analysis) -> tuple[Table, ...]:
    """Those that were left earlier and those that `after` leaves, less any whose relation is managed again."""
    managed = {table.relation.lower() for table in after.tables.values() if not table.is_ephemeral}
    newly = [table for table in before.tables.values() if _holds_personal_data(table) and not _lives_on(table, after)]
    by_relation = {table.relation.lower(): table for table in (*earlier, *newly)}
    return tuple(table for relation, table in by_relation.items() if relation not in managed)


def _holds_personal_data(table: Table) -> bool:
    is_built = table.kind is not NodeKind.SOURCE and not table.is_ephemeral and bool(table.relation)
    return is_built and bool(table.flows or table.shaped_by)


def _lives_on(table: Table, after: Analysis) -> bool:
    """Another database or schema is taken for another target, which leaves nothing behind."""
    successor = after.tables.get(table.unique_id)
    return successor is not None and not successor.is_ephemeral and _identifier(successor) == _identifier(table)


def _identifier(table: Table) -> str:
    return table.relation.rpartition(".")[2].lower()
