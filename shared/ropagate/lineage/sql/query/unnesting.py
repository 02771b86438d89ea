"""UNNEST in FROM, which means something different in every warehouse."""

from collections.abc import Sequence

from sqlglot import exp

from ropagate.lineage.sql.expression.structs import element, entry_keys, entry_values, is_closed
from ropagate.lineage.sql.query.table_functions import spread_struct
from ropagate.lineage.sql.rows import FromItem, Rows, Slot, field_slots, open_end, value_table
from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.values import NOTHING, Value, pack


def unnest(node: exp.Unnest, scope: Scope) -> FromItem:
    grammar, alias = scope.context.grammar, node.args.get("alias")
    names = [grammar.spell(column) for column in node.args["alias"].columns] if alias else []
    arrays = [scope.value(array).with_node(node) for array in node.expressions]
    offset = node.args.get("offset")
    position = grammar.spell(offset) if isinstance(offset, exp.Expr) else "ordinality" if offset else ""
    if grammar.dialect == "bigquery" or (grammar.dialect == "redshift" and not node.alias):
        return elements_of(arrays[0], names[0] if names else "", position, scope)
    slots = _columns(arrays, names, node.alias, scope)
    slots += [Slot(position, NOTHING)] if position else []
    if grammar.dialect == "postgres" and len(slots) == 1:
        return FromItem(node.alias.lower() or "unnest", Rows(slots, row=slots[0].value))
    return FromItem(node.alias.lower() or "unnest", Rows(slots, [open_end(pack(*arrays))]))


def elements_of(array: Value, name: str, position: str, scope: Scope) -> FromItem:
    """An array as a table whose rows are its elements, as in BigQuery and Redshift."""
    row = element(array)
    spreads = scope.context.grammar.dialect == "bigquery" and (array.fields or not array.depth)
    slots = value_table(row, name).slots if spreads else [Slot(name or "f0_", row, is_guessed=not name)]
    return FromItem(name.lower(), Rows([*slots, Slot(position, NOTHING)] if position else slots, row=row))


def _columns(arrays: Sequence[Value], names: Sequence[str], table: str, scope: Scope) -> list[Slot]:
    dialect = scope.context.grammar.dialect
    if dialect == "duckdb" or len(names) == len(arrays):
        slots = [Slot("unnest", element(array)) for array in arrays]
    elif names:
        slots = _spread(arrays, names)
    else:
        slots = [slot for array in arrays for slot in _unnamed(array, table or "unnest")]
    if not names:
        return slots
    if len(slots) < len(names) or any(slot.is_loose for slot in slots):
        return [Slot(name, pack(*arrays)) for name in names]
    if dialect != "duckdb" and len(names) == 1 and len(slots[0].value.fields) == 1:  # an array of one-field rows
        return [Slot(names[0], pack(slots[0].value))]
    return [*[Slot(name, slot.value) for name, slot in zip(names, slots, strict=False)], *slots[len(names) :]]


def _spread(arrays: Sequence[Value], names: Sequence[str]) -> list[Slot]:
    """There are more names than arrays. If only one array's width is not known, it takes those left over."""
    columns = [_unnamed(array, "") for array in arrays]
    unknown = [
        place for place, array in enumerate(arrays) if not is_closed(array) and (array.fields or not array.depth)
    ]
    width = len(names) - sum(map(len, columns)) + 1
    if len(unknown) == 1 and width > 1:
        columns[unknown[0]] = _several(arrays[unknown[0]], names[:width])
    return [slot for slots in columns for slot in slots]


def _several(array: Value, names: Sequence[str]) -> list[Slot]:
    """A map gives keys and values; an array of rows, their fields."""
    if len(names) == 2 and not array.depth:
        return [Slot(names[0], entry_keys(array)), Slot(names[1], entry_values(array))]
    return spread_struct(element(array), names)


def _unnamed(array: Value, name: str) -> list[Slot]:
    if not is_closed(array):
        return [Slot(name, element(array), is_guessed=True)]
    if array.depth:
        return field_slots(element(array))
    return [Slot("key", entry_keys(array), is_guessed=True), Slot("value", entry_values(array), is_guessed=True)]
