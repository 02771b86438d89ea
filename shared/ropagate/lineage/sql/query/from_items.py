"""One item of a FROM clause."""

from collections.abc import Sequence
from copy import copy

from msgspec.structs import replace
from sqlglot import exp

from ropagate.lineage.sql.expression.function_names import function_name
from ropagate.lineage.sql.expression.names import find_source, name_parts, resolve
from ropagate.lineage.sql.expression.structs import entry_keys, entry_values, unite
from ropagate.lineage.sql.labels import displaced_rows, united_label
from ropagate.lineage.sql.query.pivots import pivoted
from ropagate.lineage.sql.query.positions import by_position, renamed
from ropagate.lineage.sql.query.table_arguments import ADDING_RESULTS
from ropagate.lineage.sql.query.table_functions import table_function
from ropagate.lineage.sql.query.tables import assume_unknown, read_table
from ropagate.lineage.sql.query.unnesting import elements_of, unnest
from ropagate.lineage.sql.rows import FromItem, Rows, Slot, open_end
from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.values import NOTHING, Value, pack

# Other functions make as many rows as their arguments say.
_FIXED_ROWS = ("", "stack", "crosstab", *ADDING_RESULTS)


def read_source(node: exp.Expr, scope: Scope) -> FromItem:
    """`scope` holds what stands to the left of it."""
    if isinstance(node, (exp.Final, exp.Stream)):
        return read_source(node.this, scope)
    if isinstance(node, (exp.AtIndex, exp.Pivot)) and scope.context.grammar.dialect == "redshift":
        return _navigation(node, scope)
    if isinstance(node, exp.Lateral) and isinstance(node.this, exp.Unnest):
        source = _lateral_unnest(node, scope)
    elif isinstance(node, exp.Unnest):
        source = unnest(node, scope)
    elif isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier | exp.Dot) and not _is_call(node.this):
        source = _named(node, scope)
    else:
        names = column_aliases(node, scope)
        source = _aliased(node, _unnamed(node, names, scope), names, scope)
    function = function_name(node.this) if isinstance(node.this, exp.Func) else ""
    if isinstance(node, exp.Unnest) or function not in _FIXED_ROWS:
        scope.context.multiply_rows(source.rows.values())
    for pivot in node.args.get("pivots") or ():
        source = source._replace(rows=displaced_rows(source.rows))
        source = pivoted(pivot, source.rows, scope, [source])
    if scope.context.grammar.case_sensitive and node.alias and any(s.name == source.name for s in scope.sources):
        return source._replace(spelling=scope.context.grammar.spell(node.args["alias"].this))
    return source


def _is_call(node: exp.Expr) -> bool:
    return isinstance(node, exp.Dot) and isinstance(node.expression, exp.Func)


def column_aliases(node: exp.Expr, scope: Scope) -> list[str]:
    alias = node.args.get("alias")
    columns = alias.columns if isinstance(alias, exp.TableAlias) else []
    return [scope.context.grammar.spell(name.this if isinstance(name, exp.ColumnDef) else name) for name in columns]


def _aliased(node: exp.Expr, rows: Rows, names: Sequence[str], scope: Scope) -> FromItem:
    alias = node.alias.lower()
    is_function = not isinstance(node, exp.Values | exp.Query) and not isinstance(node.this, exp.Query)
    if node.args.get("ordinality"):
        rows = Rows([*rows.slots, Slot("ordinality", NOTHING)], rows.spares)
    rows = renamed(rows, names, scope.context)
    if (
        is_function
        and len(rows.slots) == 1
        and not rows.slots[0].holds_fields
        and scope.context.grammar.dialect == "postgres"
    ):
        only = rows.slots[0]  # from f(x) as y: y is both the table and its one value
        rows = Rows(
            [replace(only, name=alias, is_guessed=False) if only.is_guessed and alias else only],
            rows.spares,
            only.whole,
        )
    return FromItem(
        alias or (node.this.name.lower() if is_function and isinstance(node.this, exp.Anonymous) else ""), rows
    )


def _named(table: exp.Table, scope: Scope) -> FromItem:
    grammar = scope.context.grammar
    parts = [grammar.spell(part) for part in table.parts if part.name]
    if table.catalog and not table.db:  # database..table
        parts.insert(1, "")
    if grammar.dialect in ("bigquery", "redshift") and len(parts) > 1 and _is_path(parts, table, scope):
        return elements_of(resolve(parts, scope), table.alias or parts[-1], "", scope)
    rows = renamed(read_table(parts, scope), column_aliases(table, scope), scope.context)
    if any(source.rows is rows for source in scope.sources):  # in a self-join, each side needs columns of its own
        rows = Rows([replace(slot, value=copy(slot.value)) for slot in rows.slots], rows.spares, rows.row).like(rows)
    if alias := table.alias:
        return FromItem(alias.lower(), rows)
    return FromItem(parts[-1].lower(), rows, parts[-2].lower() if len(parts) > 1 else "")


def _is_path(parts: Sequence[str], table: exp.Table, scope: Scope) -> bool:
    """Whether `from a.b` reads an array in something already in scope."""
    if table.parts[0].args.get("quoted") and scope.context.tables.find(parts):
        return False
    return bool(find_source(parts[:1], scope)) or any(level.rows.find(parts[0]) for level in scope.outwards())


def _unnamed(node: exp.Expr, names: Sequence[str], scope: Scope) -> Rows:
    context, inner = scope.context, node.args.get("this")
    if isinstance(node, exp.Values):
        return values_table(node, scope)
    if isinstance(node, exp.Subquery):
        return context.query(node.this, scope.inner(is_sealed=True))
    if isinstance(node, exp.Query):
        return context.query(node, scope.inner(is_sealed=True))
    if functions := node.args.get("rows_from"):
        return Rows([slot for function in functions for slot in read_source(function, scope).rows.slots])
    if isinstance(inner, exp.Query | exp.Values):
        return context.query(inner, scope.inner())
    if isinstance(node, exp.Table | exp.Lateral | exp.TableFromRows) and isinstance(
        inner, exp.Func | exp.Dot | exp.Window | exp.Literal
    ):
        return table_function(inner, names[:-1] if node.args.get("ordinality") and len(names) > 1 else names, scope)
    hidden = assume_unknown("a stage or a table named by a variable", context, is_named=False).values()
    return Rows(
        [open_end(pack(scope.assume_everything("Its FROM clause has syntax that is not understood."), *hidden))]
    )


def values_table(node: exp.Values, scope: Scope) -> Rows:
    dialect = scope.context.grammar.dialect
    prefix, first = {"duckdb": ("col", 0), "databricks": ("col", 1), "trino": ("_col", 0)}.get(dialect, ("column", 1))
    rows = []
    for row in node.expressions:
        cells = row.expressions if isinstance(row, exp.Tuple | exp.Struct) else [row]
        names = [
            cell.alias or scope.context.grammar.fold(f"{prefix}{place}") for place, cell in enumerate(cells, first)
        ]
        rows.append(Rows([Slot(name, scope.value(cell)) for name, cell in zip(names, cells, strict=True)]))

    def listed(values: Sequence[Value]) -> Value:
        value = unite(values)
        return value if value.inputs or value.parts else value.with_routes((), united_label(values, rows, None))

    return by_position(rows, scope.context, listed)


def _lateral_unnest(node: exp.Lateral, scope: Scope) -> FromItem:
    """After LATERAL, the parser hangs the alias and the ordinality on the outer node."""
    inner = node.this
    if node.args.get("alias") and not inner.args.get("alias"):
        inner.set("alias", node.args["alias"].copy())
        columns = inner.args["alias"].columns
        if node.args.get("ordinality"):
            inner.set("offset", columns.pop() if len(columns) > len(inner.expressions) else True)
    return unnest(inner, scope)


def _navigation(node: exp.Expr, scope: Scope) -> FromItem:
    """Redshift's `t.items as item at place` and `unpivot t.document as value at key`."""
    indexed = node.this if isinstance(node, exp.Pivot) else node
    position = indexed.expression.name if isinstance(indexed, exp.AtIndex) else ""
    aliased = indexed.this if isinstance(indexed, exp.AtIndex) else indexed
    path = aliased.unalias()
    parts = (
        [part.name for part in path.parts] if isinstance(path, exp.Table) else name_parts(path, scope.context.grammar)
    )
    subject = resolve(parts, scope) if parts else scope.value(path)
    if not isinstance(node, exp.Pivot):
        return elements_of(subject, aliased.alias, position, scope)
    value = entry_values(subject)
    slots = [Slot(aliased.alias, value), *([Slot(position, entry_keys(subject))] if position else [])]
    return FromItem(aliased.alias.lower(), Rows(slots, row=value))
