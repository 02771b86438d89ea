"""SQL that labels each column with its personal data. It only adds, under names of its own, so it can run twice."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ropagate.errors import UnusableInput
from ropagate.lineage.model import UNLISTED
from ropagate.privacy.handles.model import Access, Handle
from ropagate.privacy.model import Table
from ropagate.reports.exports.model import Exported, ExportInput, categories_to_tag
from ropagate.reports.sql import Dialect, comment, dialect_of

# Postgres and BigQuery have no tags that SQL can set, so there the label follows the column's own description.
_LABEL = r" ?\[gdpr: [^]]*\]"
_POSTGRES_FUNCTION = f"""\
create or replace function pg_temp.ropagate_label(relation regclass, name text, label text) returns void as $$
begin
    execute format('comment on column %s.%I is %L', relation, name, (
        select ltrim(regexp_replace(coalesce(col_description(attrelid, attnum), ''), $re${_LABEL}$re$, '') || label)
        from pg_attribute where attrelid = relation and attname = name
    ));
end
$$ language plpgsql"""


class Labelled(NamedTuple):
    table: Table
    handle: Handle
    column: str
    categories: list[str]


def export(given: ExportInput) -> Exported:
    sql = dialect_of(given.adapter)
    if sql.name not in _WRITERS:
        raise UnusableInput(
            f"There is no warehouse-tags export for {sql.name}.", f"Give --dialect one of: {', '.join(_WRITERS)}."
        )
    columns: dict[tuple[str, str], Labelled] = {}
    unnamed = []
    for table in given.analysis.tables.values():
        if not table.handle or table.handle.access in (Access.OTHER_PROJECT, Access.FILE):
            continue
        for column in table.columns.values():
            categories, stored = categories_to_tag(column), table.handle.stored_name(column.name)
            if categories and column.name == UNLISTED:
                unnamed.append(table.name)
            elif categories and stored:
                columns.setdefault((table.relation.lower(), stored), Labelled(table, table.handle, stored, categories))
    statements = _WRITERS[sql.name](sql, list(columns.values()), given.namespace) if columns else ()
    heading = comment("Labels for personal data. dbt loses them when it replaces a table, so run this after each run.")
    notes = [f"{name} has personal data in columns that only catalog.json can name." for name in unnamed]
    return Exported("\n".join([heading, *(f"{each};" for each in statements), ""]), tuple(notes))


def _tag(category: str) -> str:
    """One tag for each category, with a value that never changes, as a masking policy may hang on either."""
    return "ropagate_" + re.sub(r"\W", "_", category)


def _snowflake(sql: Dialect, columns: list[Labelled], namespace: str) -> Iterator[str]:
    database = next((each for each in columns if not each.table.is_external), columns[0]).handle.name[0]
    parts = [part[1:-1] if part.startswith('"') else part.upper() for part in namespace.split(".")]
    schema = sql.relation(parts if namespace else (database, "ROPAGATE"))
    if not namespace:
        yield f"create schema if not exists {schema}"
    tags = {name: f"{schema}.{sql.quoted(_tag(name).upper())}" for each in columns for name in each.categories}
    yield from (f"create tag if not exists {tag}" for tag in sorted(tags.values()))
    for table, handle, column, categories in columns:
        kind = {"materialized_view": "materialized view", "dynamic_table": "dynamic table"}.get(table.materialized)
        kind = kind or ("view" if handle.access is Access.VIEW else "table")
        values = ", ".join(f"{tags[name]} = {sql.literal(name)}" for name in categories)
        yield f"alter {kind} {sql.relation(handle.name)} modify column {sql.quoted(column)} set tag {values}"


def _databricks(sql: Dialect, columns: list[Labelled], _: str) -> Iterator[str]:
    for _table, handle, column, categories in columns:
        values = ", ".join(f"{sql.literal(_tag(name))} = {sql.literal(name)}" for name in categories)
        yield f"alter table {sql.relation(handle.name)} alter column {sql.quoted(column)} set tags ({values})"


def _bigquery(sql: Dialect, columns: list[Labelled], _: str) -> Iterator[str]:
    for _table, handle, column, categories in columns:
        if handle.access is Access.REFRESHED:  # The columns of a materialised view cannot be altered.
            continue
        kind = "view" if handle.access is Access.VIEW else "table"
        start = (
            f"alter {kind} {sql.relation(handle.name)} alter column {sql.quoted(column)} set options (description = "
        )
        text = (
            f"ltrim(regexp_replace(ifnull(max(description), ''), r'{_LABEL}', '') || {sql.literal(_label(categories))})"
        )
        yield (
            f"execute immediate (\n    select {sql.literal(start)}\n        || format('%T)', {text})\n"
            f"    from {sql.relation(handle.name[:2])}.INFORMATION_SCHEMA.COLUMN_FIELD_PATHS\n"
            f"    where table_name = {sql.literal(handle.name[2])} and field_path = {sql.literal(column)}\n)"
        )


def _postgres(sql: Dialect, columns: list[Labelled], _: str) -> Iterator[str]:
    yield _POSTGRES_FUNCTION
    for _table, handle, column, categories in columns:
        arguments = ", ".join(map(sql.literal, (sql.relation(handle.name[1:]), column, _label(categories))))
        yield f"select pg_temp.ropagate_label({arguments})"


def _label(categories: list[str]) -> str:
    return f" [gdpr: {', '.join(categories)}]"


_WRITERS: dict[str, Callable[[Dialect, list[Labelled], str], Iterator[str]]] = {
    "snowflake": _snowflake,
    "databricks": _databricks,
    "bigquery": _bigquery,
    "postgres": _postgres,
}
