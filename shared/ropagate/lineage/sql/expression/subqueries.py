"""A query inside an expression. What picks its rows decides that value, and does not shape the outer rows."""

from collections.abc import Sequence

from sqlglot import exp

from ropagate.lineage.model import Input, Transform
from ropagate.lineage.sql.expression.names import name_parts
from ropagate.lineage.sql.expression.operands import operands_of
from ropagate.lineage.sql.expression.structs import blend
from ropagate.lineage.sql.labels import constants_in, displaced
from ropagate.lineage.sql.query.lists import keeps_those_listed
from ropagate.lineage.sql.query.plain_terms import EQUATION
from ropagate.lineage.sql.rows import Rows
from ropagate.lineage.sql.scope import Effects, MatchDraft, Scope, Subquery, Term
from ropagate.lineage.sql.values import ROWS, Value, compute, of_columns, shape_of


def _run(node: exp.Expr, scope: Scope, keys: Sequence[Value] = ()) -> tuple[Rows, list[Value], tuple[Input, ...]]:
    """`keys` are the values that `in` looks up in its columns."""
    context = scope.context
    earlier, context.subqueries = context.subqueries, []
    context.tied_levels.discard(scope.level + 1)
    with context.apart() as effects:
        rows = context.query(node, inner := scope.inner())
    # A total has its one row, whether or not any matched.
    is_total = inner.aggregates and not (node.args.get("group") or node.args.get("having"))
    is_matched = bool(keys) or (scope.level + 1 in context.tied_levels and not is_total)
    pairs = [(slot.value, key) for slot, key in zip(rows.slots, keys, strict=False)]
    is_bypassed = not (is_matched and keeps_those_listed(node))
    for listed, key in pairs:
        context.add_match(MatchDraft(listed, key, effects, is_optional=is_bypassed))
    ties = {number: each for number, each in effects.matches.items() if each.level == inner.level}
    effects.matches |= {number: each._replace(level=0, is_optional=is_bypassed) for number, each in ties.items()}
    equations = tuple(Term("join", compute(EQUATION, pair), int(is_bypassed)) for pair in pairs)
    if is_bypassed:
        effects.add_bypass()
    if not keys and type(node.parent) is not exp.Exists:  # Its limit only picks the one value.
        effects.cuts = frozenset()
    context.effects.add(effects, with_terms=False)
    earlier.append(Subquery(effects, is_matched, _outline(rows, effects, keys), equations))
    context.subqueries = earlier
    conditions = sorted((term.value for term in effects.terms.values()), key=lambda value: value.shape)
    return rows, conditions, tuple(Input(read, ROWS, Transform.COMPUTED) for read in effects.reads)


def _outline(rows: Rows, effects: Effects, keys: Sequence[Value]) -> int:
    terms = effects.terms.values()
    ways = sorted(shape_of(term.clause, term.value.shape, term.bypasses, *sorted(term.senses)) for term in terms)
    listed = [each for slot in rows.slots if not of_columns(slot.value.inputs) for each in constants_in(slot.value)]
    return shape_of("outline", *ways, *listed, *[key.shape for key in keys])


def scalar(node: exp.Expr, scope: Scope, keys: Sequence[Value] = ()) -> Value:
    rows, conditions, tables = _run(node, scope, keys)
    is_one_column = len(rows.slots) == 1 and rows.row is None
    value = blend("subquery", [rows.slots[0].whole if is_one_column else rows.whole_row()], conditions)
    return displaced(value.with_inputs(value.inputs + tables))


def exists(node: exp.Exists, scope: Scope) -> Value:
    if node.expression:  # Spark's exists(array, x -> ...)
        return compute("exists", [scope.value(node.this), scope.value(node.expression)])
    _, conditions, tables = _run(node.this, scope)
    value = compute("exists", conditions)
    return displaced(value.with_inputs(value.inputs + tables))


def membership(node: exp.In, scope: Scope) -> Value:
    label, operands = operands_of(node)
    is_possible = scope.context.grammar.dialect == "clickhouse" and len(operands) == 2
    parts = name_parts(operands[1], scope.context.grammar) if is_possible else None
    is_table = parts and (parts[-1] in scope.ctes or scope.context.tables.find(parts))
    if parts and is_table and not scope.rows.find(parts[-1]):  # x in some_table
        operands = [node.this, exp.table_(parts[-1], parts[-2] if parts[1:] else None, quoted=True)]
    if len(operands) != 2 or not isinstance(operands[1], exp.Query | exp.Table):
        return compute(f"in{label}", [scope.value(operand) for operand in operands])
    value = scope.value(node.this)
    keys = list(map(scope.value, node.this.expressions)) if isinstance(node.this, exp.Tuple) else [value]
    return compute(f"in{label}", [value, scalar(operands[1], scope, keys)])
