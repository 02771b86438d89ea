"""Functions that drop, keep or merge the members of objects and maps."""

from collections.abc import Sequence

from msgspec.structs import replace
from sqlglot import exp

from ropagate.lineage.model import UNLISTED, Transform
from ropagate.lineage.sql.expression.operands import Call
from ropagate.lineage.sql.expression.structs import (
    KEY,
    MORE_FIELDS,
    VALUE,
    blend,
    element,
    is_closed,
    is_map,
    members,
    nest,
)
from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.values import Value, compute, operate, pack


def with_keys(value: Value, keys: Sequence[exp.Expr], scope: Scope, *, are_kept: bool) -> Value | None:
    """Only these members, or all but these. None unless it is certain how both are spelled, as letter case counts."""
    keys = [name for key in keys for name in (key.expressions if isinstance(key, exp.Array) else [key])]
    if value.depth or not value.parts or is_map(value) or not all(key.is_string for key in keys):
        return None
    names = {key.name for key in keys}
    if are_kept:
        folded = {UNLISTED, *map(str.lower, names)}
        return nest(part for part in value.parts if part[0].lower() in folded)
    # Columns that only the YAML names may be spelled otherwise in the warehouse.
    spell = str if is_closed(value) else scope.context.grammar.fold
    return nest(part for part in value.parts if part[0] == UNLISTED or spell(part[0]) not in names)


def pick_keys(call: Call) -> Value:
    subject, *keys = call.arguments
    if call.name == "jsonremove":
        keys = [
            exp.Literal.string(key.name[2:]) if key.is_string and key.name[:2] == "$." else exp.Null() for key in keys
        ]
    found = with_keys(call.scope.value(subject), keys, call.scope, are_kept=call.name.endswith("pick"))
    return found or compute(call.label, call.values())


def merge_structs(call: Call) -> Value:
    structs = call.values()
    return (
        nest(member for struct in structs for member in members(struct))
        if all(map(is_closed, structs))
        else pack(*structs)
    )


def concatenated(left: Value, right: Value) -> Value | None:
    """Postgres's `a || b` on two objects, of which at least one is known to be one."""
    if not (left.fields or right.fields) or left.depth or right.depth or is_map(left) or is_map(right):
        return None
    sides = [value if value.fields else replace(value, fields=(MORE_FIELDS,)) for value in (left, right)]
    fields = {field.name: field for side in sides for field in side.fields}
    listed = [field for field in fields.values() if field != MORE_FIELDS] + [MORE_FIELDS] * (UNLISTED in fields)
    value = operate("dpipe", [(side, Transform.CARRIED) for side in sides])
    return Value(value.inputs, value.shape, tuple(field._replace(fields=()) for field in listed))


def map_from_entries(call: Call) -> Value:
    first, *others = call.values()
    if not is_closed(first) or len(first.fields) != 2 or is_map(first):
        return pack(first, *others)
    return blend(
        call.label, [nest(zip((KEY, VALUE), [part for _, part in members(element(first))], strict=True))], others
    )


def read_json(call: Call) -> Value:
    """from_json finds fields by name, but puts them in its schema's order."""
    document, *others = call.values()
    value = blend(call.label, [document], others)
    return Value(value.inputs, value.shape, (*value.fields, MORE_FIELDS), value.depth) if is_closed(value) else value
