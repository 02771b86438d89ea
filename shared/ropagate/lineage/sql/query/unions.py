"""UNION, INTERSECT and EXCEPT."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from sqlglot import exp

from ropagate.lineage.sql.expression.structs import unite
from ropagate.lineage.sql.labels import NULL_LABEL, displaced_rows, in_branch, tells_apart, united_label
from ropagate.lineage.sql.query.lists import use_as_list
from ropagate.lineage.sql.query.parts import flag_of, is_constant
from ropagate.lineage.sql.query.positions import Uniter, by_name, by_position
from ropagate.lineage.sql.query.sieves import fill_sieve, may_sift, sifting
from ropagate.lineage.sql.rows import Rows, Slot
from ropagate.lineage.sql.scope import Context, Effects, Scope
from ropagate.lineage.sql.values import Value, pack


class _Branch(NamedTuple):
    rows: Rows
    effects: Effects
    # It has one row for a whole table, so its constants are about nobody.
    is_total: bool = False


def _spine(node: exp.SetOperation) -> list[exp.SetOperation]:
    """The operations of a chain, first to last. Chains are too long to recurse along."""
    spine = [node]
    while isinstance(left := spine[-1].this, exp.SetOperation) and not left.args.get("with_"):
        spine.append(left)
    return spine[::-1]


def first_branch(node: exp.SetOperation) -> exp.Expr:
    first: exp.Expr = _spine(node)[0].this
    return first


def set_operations(node: exp.SetOperation, scope: Scope) -> Rows:
    context, spine = scope.context, _spine(node)
    result = _branch(spine[0].this, scope)
    for (kind, _), run in groupby(spine, lambda operation: (operation.key, operation.args.get("by_name"))):
        operations = list(run)
        branches = [result, *[_branch(operation.expression, scope) for operation in operations]]
        for each in branches[1:] if kind == "except" else ():
            use_as_list(each.effects)
        with context.apart() as effects:
            for group in [branches] if kind == "union" else [[each] for each in branches]:
                effects.add_union([each.effects for each in group])
            if kind == "union":
                united = _union(branches, operations[-1], context)
            else:
                united = _side_by_side([displaced_rows(each.rows) for each in branches], operations[-1], context)
            if kind != "union" or any(operation.args.get("distinct") for operation in operations):
                for slot in united.slots:
                    context.shape_rows("distinct" if kind == "union" else kind, slot.whole)
        result = _Branch(result.rows if kind == "except" else united, effects)
    context.effects.add(result.effects)
    return result.rows


def _branch(node: exp.Expr, scope: Scope) -> _Branch:
    inner = scope.beside()
    with scope.context.apart() as effects:
        rows = scope.context.query(node, inner)
    if may_sift(effects):
        sifted = sifting(node, scope.context)
        rows = rows.mapped(lambda _, value: sifted(value), {})
        fill_sieve(node, effects, scope.context)
    return _Branch(rows, effects, bool(inner.aggregates) and not node.args.get("group"))


def _union(branches: Sequence[_Branch], operation: exp.SetOperation, context: Context) -> Rows:
    tables = [each.rows for each in branches]
    name = None
    if _is_labelled(tables, bool(operation.args.get("by_name"))):
        name = context.unions.setdefault(id(operation), context.tables.union_name(len(context.unions)))
        tables = [_in_branch(rows, name, place) for place, rows in enumerate(tables)]

    def join(values: Sequence[Value]) -> Value:
        value = unite(values)
        if not any(each.label for each in values):
            return value
        inputs = value.inputs
        is_flag = _is_flag(values, context) and not all(each.is_total for each in branches)
        if is_flag and (marker := flag_of(operation, [each.effects for each in branches], context)):
            inputs += (marker,) if marker not in inputs else ()
        return value.with_routes(inputs, united_label(values, tables, name))

    rows = _side_by_side(tables, operation, context, join)
    rows.unions = frozenset(filter(None, [name])).union(*[each.unions for each in tables])
    return rows


def _in_branch(rows: Rows, union: str, place: int) -> Rows:
    return rows.mapped(lambda _, value: in_branch(value, union, place), {})


def _is_labelled(tables: Sequence[Rows], is_by_name: bool) -> bool:
    columns: dict[object, dict[int, Value]] = {}
    for branch, rows in enumerate(tables):
        for place, slot in enumerate(rows.slots):
            if slot.value.label and slot.value.label.constants not in (None, NULL_LABEL.constants):
                columns.setdefault(slot.name.lower() if is_by_name else place, {})[branch] = slot.value
    return any(
        len(values) < len(tables) or tells_apart([each.label and each.label.constants for each in values.values()])
        for values in columns.values()
    )


def _is_flag(values: Sequence[Value], context: Context) -> bool:
    sets = [value.label.constants if value.label else None for value in values]
    return tells_apart(sets) and all(is_constant(value, context) for value in values)


def _side_by_side(tables: Sequence[Rows], operation: exp.SetOperation, context: Context, join: Uniter = unite) -> Rows:
    if not operation.args.get("by_name"):
        return by_position(tables, context, join)
    rows = by_name(tables, join)
    # BigQuery's ON (...), INNER and LEFT keep only some of the names.
    if listed := operation.args.get("on"):
        return Rows([Slot(name.name, rows.column(name.name) or pack(*rows.values())) for name in listed])
    side, kind = operation.text("side").upper(), operation.text("kind").upper()
    required = tables if kind == "INNER" else tables[:1] if side == "LEFT" else []
    kept = [slot for slot in rows.slots if all(table.find(slot.name) or table.open_ends for table in required)]
    return Rows(kept, rows.spares)
