"""Structs, maps, JSON objects and arrays: values whose parts can be told apart."""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from ropagate.lineage.model import UNLISTED, Field, Input, Transform
from ropagate.lineage.sql.values import Value, merge, of_columns, operate, pack, raised, shape_of

KEY, VALUE = "#key", "#value"
FROM_ZERO = "#0"
MORE_FIELDS = Field(UNLISTED)

# Beyond these a struct is packed: recursion and diamonds would grow it without end.
_LONGEST_PATH = 8
_MOST_FIELDS = 4000
# Ties seldom reach further, and all of a wide row's fields would make its routes grow with their square.
_SORTING_FIELDS = 3
# What Postgres and Spark call a field that has no name.
_NUMBERED_FIELD = re.compile(r"(?:f|col)(\d+)")


def is_closed(value: Value) -> bool:
    """Whether all its fields are known."""
    return bool(value.fields) and value.fields[-1].name != UNLISTED


def is_map(value: Value) -> bool:
    return any(field.name == VALUE for field in value.fields)


def nest(members: Iterable[tuple[str, Value]]) -> Value:
    """A struct. A member named `UNLISTED` may be in any field."""
    inputs: list[Input] = []
    fields: dict[str, Field] = {}
    shapes = []
    is_open = False
    parts = tuple(members)
    for name, member in parts:
        shapes.append(member.shape)
        if name == UNLISTED:
            is_open = True
            inputs += raised(member.inputs, Transform.PACKED)
            continue
        key = name.lower()
        if key in fields or (member.fields and _is_too_large(member.fields)):
            member = pack(member)
            is_open |= key in fields
        fields.setdefault(key, Field(key, member.fields, member.depth))
        inputs += [replace(route, into=(key, *route.into)) for route in raised(member.inputs, Transform.CARRIED)]
    listed = tuple(fields.values())
    return Value(merge(inputs), min(shapes, default=0), (*listed, MORE_FIELDS) if is_open else listed, parts=parts)


def _is_too_large(fields: Sequence[Field]) -> bool:
    count = 0
    for _ in range(_LONGEST_PATH):
        count += len(fields)
        if not fields or count > _MOST_FIELDS:
            break
        fields = [inner for field in fields for inner in field.fields]
    return bool(fields)


def _take(value: Value, field: Field) -> Value:
    inputs = []
    for route in raised(value.inputs, Transform.CARRIED):
        if route.into:
            if route.into[0] == field.name:
                inputs.append(replace(route, into=route.into[1:]))
        elif route.transform > Transform.CARRIED:
            inputs.append(route)
        elif len(route.field) < _LONGEST_PATH:
            inputs.append(replace(route, field=(*route.field, field.name)))
        else:
            inputs.append(replace(route, transform=Transform.PACKED))
    return Value(merge(inputs), value.shape, field.fields, value.depth + field.depth, value.node)


def members(value: Value) -> list[tuple[str, Value]]:
    """The known fields, in order."""
    return [(field.name, _take(value, field)) for field in value.fields if field.name != UNLISTED]


def read_field(value: Value, name: str) -> Value:
    key = name.lower()
    field = next((field for field in value.fields if field.name == key), None)
    if is_map(value):
        found = blend("lookup", [entry_values(value)], [entry_keys(value)])
    elif field is None and is_closed(value):
        numbered = _NUMBERED_FIELD.fullmatch(key)
        found = read_position(value, int(numbered[1]) - 1) if numbered else pack(value)
    else:
        found = _take(value, field or Field(key))
    step = frozenset((shape_of(f"field {key}"), -shape_of(f"field {key}")))
    inputs = tuple(replace(route, logic=route.logic | step) for route in found.inputs)
    return Value(inputs, shape_of(f"field {key}", value.shape), found.fields, found.depth, found.node)


def read_path(value: Value, names: Iterable[str]) -> Value:
    for name in names:
        value = read_field(value, name)
    return value


def read_position(value: Value, index: int) -> Value:
    if is_closed(value) and not is_map(value) and 0 <= index < len(value.fields):
        return _take(value, value.fields[index])
    return pack(value)


def entry_keys(value: Value) -> Value:
    """The keys of a map or an object. Those that the SQL spells out hold nothing."""
    if not is_closed(value):
        return pack(value)
    deciding = [route for route in value.inputs if not route.into and route.transform > Transform.CARRIED]
    return pack(*[member for name, member in members(value) if name == KEY], value.with_inputs(tuple(deciding)))


def entry_values(value: Value) -> Value:
    if not is_closed(value):
        return pack(value)
    return unite([member for name, member in members(value) if name != KEY])


def element(value: Value) -> Value:
    inputs = merge(raised(value.inputs, Transform.CARRIED))
    return Value(inputs, value.shape, value.fields, max(value.depth - 1, 0), value.node)


def collect(value: Value) -> Value:
    """An array of the value. An array without fields is known to hold no structs."""
    may_be_struct = not value.fields and any(route.transform <= Transform.PACKED for route in of_columns(value.inputs))
    return Value(
        value.inputs, value.shape, (MORE_FIELDS,) if may_be_struct else value.fields, value.depth + 1, value.node
    )


def as_document(value: Value) -> Value:
    """JSON counts an array's elements from 0, even where the warehouse's own arrays count from 1."""
    if not (value.depth and value.parts):
        return value
    return replace(value, parts=[(FROM_ZERO, part) for _, part in value.parts])


def compared(value: Value) -> Value:
    """Structs are compared field by field, so when they are sorted the first fields decide the later ones."""
    if len(value.fields) < 2 or is_map(value):
        return value
    inputs = list(value.inputs)
    for place, leader in enumerate(value.fields[:_SORTING_FIELDS]):
        deciding = raised(_take(value, leader).inputs, Transform.COMPUTED)
        later = [field.name for field in value.fields[place + 1 :] if field.name != UNLISTED]
        inputs += [replace(route, into=(name,)) for name in later for route in deciding]
    return value.with_inputs(merge(inputs))


def rearranged(value: Value, fields: Sequence[Field]) -> Value | None:
    """A cast that goes by name. None if a name is missing."""
    own = dict(members(value))
    if not all(field.name in own for field in fields):
        return None
    return nest((field.name, own[field.name]) for field in fields).with_depth(value.depth)


def rename_fields(value: Value, fields: Sequence[Field], *, also_by_name: bool) -> Value:
    """Give a struct these fields, by position. Some warehouses go by name where they can."""
    own = members(value)
    if not is_closed(value) or len(own) != len(fields):
        return pack(value)
    by_name = dict(own) if also_by_name else {}
    renamed = []
    for field, (_, member) in zip(fields, own, strict=True):
        member = member.with_depth(member.depth - value.depth)
        if member.fields and field.fields and member.fields != field.fields:
            member = rename_fields(member, field.fields, also_by_name=also_by_name)
        namesake = by_name.get(field.name)
        is_moved = namesake is not None and namesake.inputs != member.inputs
        renamed.append((field.name, pack(member, namesake) if namesake and is_moved else member))
    return nest(renamed).with_depth(value.depth)


def _align(values: Sequence[Value]) -> tuple[Sequence[Value], tuple[Field, ...], int]:
    """Values that land in one place, with the fields and the depth that they then share."""
    structs = [value for value in values if value.fields]
    if not structs:
        return values, (), max((value.depth for value in values), default=0)
    first = structs[0]
    if any(value.depth != first.depth or is_map(value) != is_map(first) for value in structs):
        return [pack(value) for value in values], (), 0
    aligned = [
        rename_fields(value, first.fields, also_by_name=True)
        if is_closed(first) and is_closed(value) and not _same_names(value.fields, first.fields)
        else value
        for value in values
    ]
    return (
        aligned,
        _shared_fields([value.fields for value in aligned if value.fields or of_columns(value.inputs)]),
        first.depth,
    )


def _same_names(left: Sequence[Field], right: Sequence[Field]) -> bool:
    return len(left) == len(right) and all(
        one.name == other.name and (not one.fields or not other.fields or _same_names(one.fields, other.fields))
        for one, other in zip(left, right, strict=True)
    )


def _shared_fields(layouts: Sequence[tuple[Field, ...]]) -> tuple[Field, ...]:
    if all(fields == layouts[0] for fields in layouts):
        return layouts[0] if layouts else ()
    namesakes: dict[str, list[Field]] = {}
    for fields in layouts:
        for field in fields or (MORE_FIELDS,):
            namesakes.setdefault(field.name, []).append(field)
    is_open = namesakes.pop(UNLISTED, None) is not None
    shared = tuple(
        Field(name, _shared_fields([field.fields for field in group]), max(field.depth for field in group))
        for name, group in namesakes.items()
    )
    return (*shared, MORE_FIELDS) if is_open else shared


def unite(values: Sequence[Value]) -> Value:
    """Any one of the values. The least shape stands for all, whatever their order and however they are bracketed."""
    if len(values) == 1:
        return values[0]
    aligned, fields, depth = _align(values)
    inputs = merge([route for value in aligned for route in raised(value.inputs, Transform.CARRIED)])
    node = next((value.node for value in values if value.node is not None and value.inputs), None)
    return Value(inputs, min((value.shape for value in values), default=0), fields, depth, node)


def blend(name: str, picked: Sequence[Value], deciding: Sequence[Value] = ()) -> Value:
    """An operation that hands on one of the picked values whole. The others only decide which."""
    aligned, fields, depth = _align(picked)
    arguments = [(value, Transform.CARRIED) for value in aligned] + [(value, Transform.COMPUTED) for value in deciding]
    result = operate(name, arguments)
    return Value(result.inputs, result.shape, fields, depth)
