"""Builds a scope from a FROM clause, left to right."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace
from sqlglot import exp

from ropagate.lineage.sql.expression.structs import element, unite
from ropagate.lineage.sql.query.from_items import column_aliases, read_source
from ropagate.lineage.sql.query.pivots import pivoted
from ropagate.lineage.sql.query.positions import renamed
from ropagate.lineage.sql.rows import FromItem, Rows, Slot
from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.values import Value, compute

# The alias of each step of a pipe, through which the aliases of earlier steps stay visible.
PIPE_STEP = "__pipe__"

# `(select * from a) union ...` and `(a join b on ...)` both parse as a Subquery.
_JOINABLE = (exp.Table, exp.Unnest, exp.Lateral, exp.TableFromRows)


def read_from(first: exp.Expr, joins: Sequence[exp.Expr], scope: Scope) -> None:
    scope.rows, scope.sources = _operand(first, scope)
    for join in joins:
        _join(join, scope)


def _operand(node: exp.Expr, scope: Scope) -> tuple[Rows, list[FromItem]]:
    """One side of a join, which may itself be a join."""
    if isinstance(node, exp.Subquery) and _is_bracketed_join(node.this):
        rows, sources = _operand(node.this, scope)
        if node.alias:
            rows = renamed(rows, column_aliases(node, scope), scope.context)
            sources = [FromItem(node.alias.lower(), rows)]
        for pivot in node.args.get("pivots") or ():
            sources = [pivoted(pivot, rows, scope, sources)]
            rows = sources[0].rows
    else:
        source = read_source(node, scope)
        rows, sources = source.rows, [*source.rows.sources, source] if source.name == PIPE_STEP else [source]
    if not node.args.get("joins") and not node.args.get("laterals"):
        return rows, sources
    nested = scope.inner()
    nested.rows, nested.sources = rows, sources
    for join in [*(node.args.get("joins") or ()), *(node.args.get("laterals") or ())]:
        _join(join, nested)
    return nested.rows, nested.sources


def _is_bracketed_join(node: exp.Expr) -> bool:
    if isinstance(node, exp.Subquery):
        return bool(node.alias or node.args.get("joins")) or _is_bracketed_join(node.this)
    return isinstance(node, _JOINABLE)


def _join(join: exp.Expr, scope: Scope) -> None:
    kind = join.text("kind").upper()
    if kind == "ARRAY":
        _array_join([join.this, *join.expressions], scope)
        return
    context, left, side = scope.context, scope.rows, join.text("side").upper()
    with context.apart() as effects:
        right, sources = _operand(join.this if isinstance(join, exp.Join) else join, scope)
        scope.sources = [*scope.sources, *sources]
        scope.rows = _merged(left, right, _shared_names(join, left, right, scope), join, scope)
        for key in ("on", "match_condition", "nearest"):
            add_conditions("join", join.args.get(key), scope)
    if kind in ("SEMI", "ANTI"):
        if context.grammar.dialect != "clickhouse":
            scope.rows = right if side == "RIGHT" else left
    else:
        if side in ("LEFT", "FULL"):
            effects.add_bypass()
        if side in ("RIGHT", "FULL"):
            context.effects.add_bypass()
    context.effects.add(effects)
    for pivot in join.args.get("pivots") or ():
        scope.sources = [pivoted(pivot, scope.rows, scope, scope.sources)]
        scope.rows = scope.sources[0].rows


def _shared_names(join: exp.Expr, left: Rows, right: Rows, scope: Scope) -> list[str]:
    if join.text("method").upper() != "NATURAL":
        return [
            scope.context.grammar.spell(name.this if isinstance(name, exp.Column) else name)
            for name in join.args.get("using") or ()
        ]
    for one, other in ((left, right), (right, left)):
        if other.open_ends:  # any column may be a key
            for slot in one.slots:
                scope.context.shape_rows("join", compute("eq", [slot.whole, *other.unlisted(slot.name)]))
    return [slot.name for slot in left.slots if not slot.is_open and right.find(slot.name)]


def _merged(left: Rows, right: Rows, names: Sequence[str], join: exp.Expr, scope: Scope) -> Rows:
    spares = list(dict.fromkeys([*left.spares, *right.spares]))
    if not names:
        return Rows([*left.slots, *right.slots], spares)
    keys = {name.lower(): _key(name, left, right, join, scope) for name in names}
    others = [slot for slot in right.slots if slot.name.lower() not in keys]
    if scope.context.grammar.dialect in ("duckdb", "clickhouse"):  # keys stay where the left side has them
        placed = [
            replace(keys[slot.name.lower()], is_loose=slot.is_loose) if slot.name.lower() in keys else slot
            for slot in left.slots
        ]
        unplaced = [replace(key, is_loose=True) for key in keys.values() if not left.find(key.name)]
        return Rows([*placed, *unplaced, *others], spares)
    return Rows([*keys.values(), *[slot for slot in left.slots if slot.name.lower() not in keys], *others], spares)


def _key(name: str, left: Rows, right: Rows, join: exp.Expr, scope: Scope) -> Slot:
    def side_of(rows: Rows) -> Value:
        return (
            rows.column(name)
            or scope.aliases.get(scope.context.grammar.alias_key(name))
            or scope.context.assume("One side of a join lacks its USING column.", rows.values())
        )

    sides = {"LEFT": side_of(left), "RIGHT": side_of(right)}
    scope.context.shape_rows("join", compute("eq this expression", sides.values()))
    return Slot(name, sides.get(join.text("side").upper()) or unite(list(sides.values())))


def _array_join(arrays: Iterable[exp.Expr], scope: Scope) -> None:
    """ClickHouse: an array's name, or its alias, stands for one element from here on."""
    elements = {}
    for array in arrays:
        value = element(scope.value(array.unalias()))
        scope.context.multiply_rows([value])
        if array.alias:
            elements[array.alias.lower()] = value
        else:
            slots = [replace(slot, value=value) if slot.name == array.name else slot for slot in scope.rows.slots]
            scope.rows = Rows(slots, scope.rows.spares)
    scope.bindings = {**scope.bindings, **elements}


def add_conditions(clause: str, condition: exp.Expr | None, scope: Scope) -> None:
    """Each term of the condition shapes the rows."""
    pending = [condition] if condition else []
    while pending:
        term = pending.pop()
        if type(term) is exp.Paren:
            pending.append(term.this)
        elif type(term) is exp.And:
            pending += [term.expression, term.this]
        else:
            outer_uses = len(scope.correlated)
            value = scope.value(term)
            if len(scope.correlated) > outer_uses:
                scope.correlated.append(value)
            scope.context.shape_rows(clause, value)
