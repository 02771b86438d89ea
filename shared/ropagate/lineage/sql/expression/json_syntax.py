"""The syntax that builds structs, maps and JSON objects, and that reads from them."""

import re
from collections.abc import Sequence

from msgspec.structs import replace
from sqlglot import exp

from ropagate.lineage.model import UNLISTED
from ropagate.lineage.sql.expression.names import name_parts
from ropagate.lineage.sql.expression.operands import Call, spread
from ropagate.lineage.sql.expression.structs import (
    FROM_ZERO,
    KEY,
    VALUE,
    blend,
    collect,
    element,
    entry_keys,
    entry_values,
    is_closed,
    is_map,
    members,
    nest,
    read_field,
    read_position,
)
from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.values import Value, compute, pack

_Member = tuple[str, Value]
_PLAIN_PATH = re.compile(r"""\{ *"?\w+"?(?: *, *"?\w+"?)* *\}|\$(?:\."?\w+"?|\[\d+\])+""")
_FIELD_NAME = re.compile(r"\w[\w -]{0,63}")


def _key(node: exp.Expr, scope: Scope) -> str | None:
    """A field's name. Results hold no literals, so a string counts only if it is plainly a name, written as one."""
    is_name = node.is_string and _FIELD_NAME.fullmatch(node.name) and node.name.lower() not in scope.context.rendered
    return node.name if is_name else None


def pair(key: exp.Expr, value: exp.Expr, scope: Scope) -> list[_Member]:
    """A member whose key is an expression."""
    name = _key(key, scope)
    return [(name, scope.value(value))] if name else [(UNLISTED, scope.value(key)), (UNLISTED, scope.value(value))]


def _entry(key: exp.Expr, value: exp.Expr, scope: Scope) -> list[_Member]:
    """A member whose key may be a bare name."""
    if type(key) not in (exp.Identifier, exp.Var) or key.name.lower() in scope.bindings:
        return pair(key, value, scope)
    return [(UNLISTED if key.name.lower() in scope.context.rendered else key.name, scope.value(value))]


def _members(arguments: Sequence[exp.Expr], scope: Scope) -> list[_Member]:
    found: list[_Member] = []
    for argument in arguments:
        if isinstance(argument, exp.JSONKeyValue):
            found += pair(argument.this, argument.expression, scope)
        elif isinstance(argument, exp.PropertyEQ | exp.Kwarg):
            found += _entry(argument.this, argument.expression, scope)
        elif (slots := spread(argument, scope)) is not None:
            found += [(slot.name, slot.value) for slot in slots]
            found += [(UNLISTED, Value())] if any(slot.is_loose for slot in slots) else []
        else:
            name = argument.alias or (name_parts(argument, scope.context.grammar) or [""])[-1]
            is_taken = any(name.lower() == other.lower() for other, _ in found)
            found.append((name if name and not is_taken else f"#{len(found) + 1}", scope.value(argument)))
    return found


def build_struct(call: Call) -> Value:
    return nest(_members(call.arguments, call.scope))


def build_object(call: Call) -> Value:
    arguments = call.arguments
    if len(arguments) == 1 and isinstance(arguments[0], exp.Array):  # Postgres: keys and values in one array
        return pack(*call.values())
    if len(arguments) % 2 or any(isinstance(argument, exp.JSONKeyValue) or argument.is_star for argument in arguments):
        return nest(_members(arguments, call.scope))
    pairs = zip(arguments[::2], arguments[1::2], strict=True)
    return nest(member for key, value in pairs for member in pair(key, value, call.scope))


def build_map(call: Call) -> Value:
    arguments, scope = call.arguments, call.scope
    if len(arguments) == 1 and isinstance(arguments[0], exp.JSONKeyValue):
        arguments = [arguments[0].this, arguments[0].expression]
    if len(arguments) != 2:
        return pack(*call.values(), *call.deciding)
    keys, values = arguments
    if isinstance(keys, exp.Array) and isinstance(values, exp.Array):
        pairs = list(zip(keys.expressions, values.expressions, strict=False))
        if len(keys.expressions) == len(values.expressions) and all(_key(key, scope) for key, _ in pairs):
            return nest((key.name, scope.value(value)) for key, value in pairs)
    entries = [scope.value(keys), scope.value(values)]
    if call.name in ("map", "varmap", "mapfromarrays"):
        entries = [element(array) for array in entries]
    elif call.name == "multimapagg":
        entries[1] = collect(entries[1])
    return blend(call.label, [nest(zip((KEY, VALUE), entries, strict=True))], call.deciding)


def insert_fields(call: Call) -> Value:
    struct, *others = call.arguments
    base = call.scope.value(struct)
    is_object = call.name == "objectinsert" and len(others) > 1
    added = pair(others[0], others[1], call.scope) if is_object else _members(others, call.scope)
    if not is_closed(base) or is_map(base):
        return nest([(UNLISTED, base), *added])
    kept = dict(members(base)) | {name.lower(): value for name, value in added if name != UNLISTED}
    return nest([*kept.items(), *[member for member in added if member[0] == UNLISTED]])


def zip_arrays(call: Call) -> Value:
    return collect(nest((name, element(array)) for name, array in _members(call.arguments, call.scope)))


def map_keys(call: Call) -> Value:
    first, *others = call.values()
    return blend(call.label, [entry_keys(first)], others).with_depth(1)


def map_values(call: Call) -> Value:
    first, *others = call.values()
    return collect(blend(call.label, [entry_values(first)], others))


def map_entries(call: Call) -> Value:
    first, *others = call.values()
    return collect(blend(call.label, [nest([("key", entry_keys(first)), ("value", entry_values(first))])], others))


def build_array(call: Call) -> Value:
    elements = call.values()
    array = collect(blend(call.label, elements))
    # Some functions leave nulls out, and a star may stand for any number of columns.
    is_placed = call.name in ("array", "arrayconstruct", "listvalue") and not any(a.is_star for a in call.arguments)
    if is_placed and not any(value.fields for value in elements):
        return replace(array, parts=[("", value) for value in elements])
    return array


def subscript(value: Value, index: exp.Expr, scope: Scope, *, first_position: int, first_element: int) -> Value:
    """`value[index]`, on an array, a map or a struct."""
    if name := _key(index, scope):
        return read_field(value, name)
    key = scope.value(index)
    if isinstance(index, exp.Slice):
        return blend("slice", [value], [key])
    if value.depth and value.parts and index.is_int:
        is_shifted = value.parts[0][0] == FROM_ZERO and scope.context.grammar.dialect in ("duckdb", "postgres")
        place = int(index.to_py()) - first_element + is_shifted
        if isinstance(index, exp.Literal) and 0 <= place < len(value.parts):
            return blend("element", [value.parts[place][1]], [key])
    if value.depth or (index.is_int and not is_closed(value)):
        return blend("element", [element(value)], [key])
    if index.is_int and not is_map(value) and scope.context.grammar.dialect != "clickhouse":
        return read_position(value, int(index.to_py()) - first_position)
    return blend("lookup", [entry_values(value)], [key, entry_keys(value)])


def call_subscript(call: Call) -> Value:
    if len(call.arguments) != 2:
        return compute(call.label, call.values())
    value, index = call.scope.value(call.arguments[0]), call.arguments[1]
    if call.name == "tupleelement" and index.is_int:
        return read_position(value, int(index.to_py()) - 1)
    first_element = 0 if call.name in ("get", "getextract") else 1
    return subscript(value, index, call.scope, first_position=1, first_element=first_element)


def json_path(call: Call) -> Value:
    document, *steps = call.arguments
    value = call.scope.value(document)
    if (path := _written_path(call, steps)) is not None:
        steps = [path]
    if len(steps) != 1 or not isinstance(steps[0], exp.JSONPath):
        found, *others = pack(value), *[call.scope.value(step) for step in steps]
        return blend(call.label, [found, *[other for other in others if other.inputs]], others)
    for part in steps[0].expressions:
        value = _path_step(value, part, call.scope)
    return value


def _written_path(call: Call, steps: Sequence[exp.Expr]) -> exp.JSONPath | None:
    """Postgres's paths that the parser leaves as they are: '{a,b}', array['a', 'b'] and '$.a.b'."""
    steps = [step.this if isinstance(step, exp.Cast) else step for step in steps]
    if len(steps) == 1 and isinstance(steps[0], exp.Array):
        steps = steps[0].expressions
    if not steps or not all(step.is_string for step in steps) or call.scope.context.grammar.dialect != "postgres":
        return None
    names = [step.name for step in steps]
    if names[0].lower() in call.scope.context.rendered:
        return None
    if len(names) == 1 and (written := _PLAIN_PATH.fullmatch(names[0])):
        names = re.findall(r"\w+", written[0])
    if not all(re.fullmatch(r"\w+", name) for name in names):
        return None
    parts = [
        exp.JSONPathSubscript(this=int(name)) if name.isdecimal() else exp.JSONPathKey(this=name) for name in names
    ]
    return exp.JSONPath(expressions=parts)


def _path_step(value: Value, part: exp.Expr, scope: Scope) -> Value:
    if isinstance(part, exp.JSONPathRoot):
        return value
    step = part.args.get("this")
    if isinstance(part, exp.JSONPathKey) and isinstance(step, str) and (name := _key(exp.Literal.string(step), scope)):
        return read_field(value, name)
    is_element = isinstance(part, exp.JSONPathSubscript) and isinstance(step, int)
    if is_element and isinstance(step, int) and value.depth and 0 <= step < len(value.parts):
        return blend("path", [value.parts[step][1]], [scope.value(part)])
    return blend("path", [element(value) if is_element else pack(value)], [scope.value(part)])
