"""Evaluates a query: its CTEs, its set operations and whatever is inside them."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import product

from msgspec.structs import replace
from sqlglot import exp

from ropagate.graph import Cycle, parents_first
from ropagate.lineage.dbt.table_names import EPHEMERAL_PREFIX
from ropagate.lineage.sql.query.from_items import column_aliases, values_table
from ropagate.lineage.sql.query.grouping import key_values
from ropagate.lineage.sql.query.joins import read_from
from ropagate.lineage.sql.query.ordering import limit_rows
from ropagate.lineage.sql.query.pivots import pivoted
from ropagate.lineage.sql.query.positions import renamed
from ropagate.lineage.sql.query.selects import select
from ropagate.lineage.sql.query.tables import assume_unknown
from ropagate.lineage.sql.query.unions import first_branch, set_operations
from ropagate.lineage.sql.rows import Rows, Slot, open_end
from ropagate.lineage.sql.scope import Cte, Effects, Scope
from ropagate.lineage.sql.values import Value, compute, merge, pack, shape_of


def query(node: exp.Expr, scope: Scope) -> Rows:
    """`scope` is fresh, and becomes this query's own."""
    if node.args.get("with_"):
        _define_ctes(node.args["with_"], scope)
    if isinstance(node, exp.Select):
        return select(node, scope)
    if isinstance(node, exp.SetOperation):
        rows = set_operations(node, scope)
    elif isinstance(node, exp.Subquery) and not (node.args.get("joins") or node.args.get("pivots")):
        rows = query(node.this, scope.beside())
    elif isinstance(node, exp.Values):
        rows = values_table(node, scope)
    elif isinstance(node, exp.Pivot):
        read_from(node.this, [], scope)
        rows = pivoted(node, scope.rows, scope, scope.sources).rows
    elif isinstance(node, exp.Table | exp.Subquery):
        read_from(node, [], scope)
        rows = scope.rows
    else:
        return _unmodelled(node, scope)
    limit_rows(node, rows.slots, scope.over(rows))
    return rows


def _unmodelled(node: exp.Expr, scope: Scope) -> Rows:
    """SUMMARIZE, DELETE ... RETURNING and the like hold all that they read."""
    parts = [
        part
        for part in node.walk(
            prune=lambda part: part is not node and isinstance(part, exp.Query | exp.Table | exp.With)
        )
        if part is not node and isinstance(part, exp.Query | exp.Table)
    ]
    tables = [query(part, scope.beside()) for part in parts] or [assume_unknown("something", scope.context)]
    values = [value for rows in tables for value in rows.values()]
    return Rows([open_end(scope.context.assume("It has a statement that is not a query.", values))])


def _define_ctes(clause: exp.With, scope: Scope) -> None:
    context = scope.context
    scope.ctes = ctes = dict(scope.ctes)
    may_recur = clause.args.get("recursive") or context.grammar.implicit_recursion
    for cte in _in_reading_order(clause) if clause.args.get("recursive") else clause.expressions:
        name = context.grammar.key(cte.args["alias"].this)
        if cte.args.get("scalar"):
            scope.scalars = {**scope.scalars, name: cte.this}
        elif not (name.lower().startswith(EPHEMERAL_PREFIX) and context.tables.find([name])):
            is_recursive = may_recur and isinstance(cte.this.unnest(), exp.SetOperation) and _reads(cte.this, name)
            ctes[name] = _recursive(cte, name, clause, scope) if is_recursive else _plain(cte, cte.this, scope)


def _in_reading_order(clause: exp.With) -> list[exp.CTE]:
    """After RECURSIVE, a CTE may read one that is written after it."""
    ctes = {cte.alias.lower(): cte for cte in clause.expressions}
    reads = {
        name: [
            other
            for table in cte.find_all(exp.Table)
            if not table.db and (other := table.name.lower()) in ctes and other != name
        ]
        for name, cte in ctes.items()
    }
    places = {name: place for place, name in enumerate(ctes)}
    looks_ahead = any(places[other] > places[name] for name in reads for other in reads[name])
    if looks_ahead and len(ctes) == len(clause.expressions):
        with suppress(Cycle):
            return [ctes[name] for name in parents_first(reads)]
    return list(clause.expressions)


def _reads(body: exp.Expr, name: str) -> bool:
    return any(
        table.name.lower() == name.lower() and table.db.lower() in ("", "recurring")
        for table in body.find_all(exp.Table)
    )


def _plain(cte: exp.CTE, body: exp.Expr, scope: Scope) -> Cte:
    with scope.context.apart() as effects:
        rows = renamed(query(body, scope.beside()), column_aliases(cte, scope), scope.context)
    return Cte(rows, effects)


def _recursive(cte: exp.CTE, name: str, clause: exp.With, scope: Scope) -> Cte:
    """Evaluate it over its own result until nothing new arrives: each round moves a value on by one column."""
    body = cte.this.unnest()
    inner = scope.beside()
    if body.args.get("with_"):
        _define_ctes(body.args["with_"], inner)
    anchor = _plain(cte, first_branch(body), inner).rows
    rows = anchor = _unlabelled(anchor)
    for _ in range(4 * len(anchor.slots) + 20):
        inner = scope.beside()
        inner.ctes = {**scope.ctes, name: Cte(_tracked(rows, clause, inner), Effects())}
        result = _plain(cte, body, inner)
        result = result._replace(rows=_unlabelled(result.rows))
        # The anchor's shapes stand for all rounds, or they would never settle.
        slots = [
            replace(new, value=new.value.with_shape(old.value.shape))
            for old, new in zip(anchor.slots, result.rows.slots, strict=False)
        ]
        if _contents(slots) == _contents(rows.slots):
            result.effects.cuts |= set(product(result.effects.reads, [_direction(body, name)]))
            return Cte(_tracked(result.rows, clause, inner), result.effects)
        rows = Rows(slots, result.rows.spares)
    anything = scope.context.assume("A recursive CTE does not settle.", rows.values())
    return Cte(Rows([replace(slot, value=anything) for slot in rows.slots]), result.effects)


def _direction(body: exp.Expr, name: str) -> int:
    """A digest of its own columns from which each round goes on: to a row's parent, or to its children."""
    own = {table.alias_or_name.lower() for table in body.find_all(exp.Table) if table.name.lower() == name.lower()}
    keys = (column for equation in body.find_all(exp.EQ) for column in equation.find_all(exp.Column))
    return shape_of(f"from {sorted({key.name.lower() for key in keys if key.table.lower() in own})}")


def _unlabelled(rows: Rows) -> Rows:
    """Each round moves values from row to row, and makes other constants."""

    def plain(_: str, value: Value) -> Value:
        return value.with_routes(merge([replace(route, branches=()) for route in value.inputs]), None)

    return rows.mapped(plain, {}).like(Rows())


def _contents(slots: Sequence[Slot]) -> list[object]:
    return [(set(slot.value.inputs), slot.value.fields) for slot in slots]


def _tracked(rows: Rows, clause: exp.With, scope: Scope) -> Rows:
    """Postgres's SEARCH and CYCLE add columns that are made from the keys."""
    added = []
    for option in filter(None, (clause.args.get("search"), clause.args.get("cycle"))):
        keys = option.this if isinstance(option.this, list) else [option.this]
        values = key_values(keys, rows.slots, scope.over(rows), outputs_first=True)
        is_flag = option.text("kind").upper() == "CYCLE"
        added.append(Slot(option.expression.name, compute("cycle", values) if is_flag else pack(*values)))
        added += [Slot(option.text("using"), pack(*values))] if option.args.get("using") else []
    return Rows([*rows.slots, *added], rows.spares) if added else rows
