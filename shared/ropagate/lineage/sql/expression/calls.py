"""Evaluates a function call by the role of its name."""

import re
from collections.abc import Callable

from msgspec.structs import replace
from sqlglot import exp

from ropagate.lineage.model import COUNT, Input, Transform
from ropagate.lineage.sql.expression import json_syntax, lambdas, members
from ropagate.lineage.sql.expression.choices import choose
from ropagate.lineage.sql.expression.function_names import function_name
from ropagate.lineage.sql.expression.functions import (
    AGGREGATES,
    HASH_COMPANIONS,
    ROW_MAKERS,
    SORTING,
    UNIQUE_VALUES,
    Role,
    role_of,
)
from ropagate.lineage.sql.expression.names import resolve
from ropagate.lineage.sql.expression.operands import Call, operands_of
from ropagate.lineage.sql.expression.structs import as_document, blend, collect, compared, element
from ropagate.lineage.sql.labels import chosen_label, recased
from ropagate.lineage.sql.query.embedded import embedded_query
from ropagate.lineage.sql.query.parts import asked_for_presence
from ropagate.lineage.sql.query.tables import assume_unknown, read_nodes, split_name
from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.values import (
    EACH_ROW,
    NOTHING,
    Grouping,
    Value,
    compute,
    constant,
    grouped,
    merge,
    operate,
    pack,
)

_COMBINATOR = re.compile(r"(\w+?)(if|array|distinct|ornull|ordefault|simplestate|state|merge)")
_XQUERY_COLUMN = re.compile(r"""sql:column\(\s*["']+([^"']+)""")
# max(x, 3) is an array. These are the numbers of arguments with which it is not.
_PICKS_SEVERAL_AFTER = {"max": 1, "min": 1, "argmax": 2, "argmin": 2, "maxby": 2, "minby": 2}

_COUNTED = Input(*COUNT, Transform.COMPUTED)


def call(node: exp.Expr, scope: Scope, *, receiver: exp.Expr | None = None, is_foreign: bool = False) -> Value:
    """`receiver` is the x of `x.f()`. A foreign function is in somebody's own schema."""
    prepared = prepare(node, scope, receiver)
    if isinstance(node, exp.AggFunc) or prepared.name in AGGREGATES:
        scope.aggregates += 1
    prepared.grouping = (scope.group_keys, scope.outer_keys)
    return apply(prepared, is_foreign=is_foreign)


def call_over(node: exp.Expr, scope: Scope, partition: Grouping | None) -> Value:
    prepared = prepare(node, scope, None)
    prepared.grouping = partition
    return apply(prepared, is_foreign=False)


def prepare(node: exp.Expr, scope: Scope, receiver: exp.Expr | None) -> Call:
    name = function_name(node)
    if isinstance(node, exp.ParameterizedAgg):  # quantile(0.5)(x)
        label, arguments = "", [*node.args["params"], *node.expressions]
    elif isinstance(node, exp.Anonymous | exp.AnonymousAggFunc):
        label, arguments = "", list(node.expressions)
    else:
        label, arguments = operands_of(node)
    if isinstance(node, exp.XMLElement) and not node.args.get("evalname"):
        del arguments[0]
    prepared = Call(
        node, scope, name, name.rpartition(".")[2] + label, [receiver, *arguments] if receiver else arguments
    )
    prepared.open_first_argument()
    if receiver and arguments and arguments[0].is_string:  # SQL Server's x.value('sql:column("t.c")', ...)
        prepared.deciding += [resolve(split_name(name), scope) for name in _XQUERY_COLUMN.findall(arguments[0].name)]
    if isinstance(node, exp.CombinedAggFunc | exp.CombinedParameterizedAgg):
        _split_combinators(prepared)
    return prepared


def _split_combinators(call: Call) -> None:
    """ClickHouse's maxIf(x, c) is max(x) filter (where c)."""
    is_filtered = False
    while role_of(call.name) is None and (found := _COMBINATOR.fullmatch(call.name)):
        call.name, is_filtered = found[1], is_filtered or found[2] == "if"
    count = len(call.node.args.get("params") or call.arguments)
    if is_filtered and count > 1:
        call.deciding.append(call.scope.value(call.arguments.pop(count - 1)))


def apply(call: Call, *, is_foreign: bool) -> Value:
    context = call.scope.context
    role = None if is_foreign or not call.arguments else role_of(call.name)
    if type(call.node) is exp.Anonymous and call.node.name in call.scope.scalars:
        return lambdas.named_lambda(call)
    value = _RULES[role](call) if role else _compute(call)
    if call.name in UNIQUE_VALUES:
        value = value.with_inputs((*value.inputs, EACH_ROW))
    elif role is None and (is_foreign or (type(call.node) is exp.Anonymous and call.name not in HASH_COMPANIONS)):
        value = _undigested(value)
    if value.fields and call.name in SORTING:
        value = compared(value)
    if call.name in ROW_MAKERS:
        context.multiply_rows([value])
    if call.name in context.functions:
        return pack(value, context.functions[call.name])
    if type(call.node) is exp.Anonymous and (nodes := context.tables.behind_function(call.name.rpartition(".")[2])):
        hidden = context.assume("It calls a function that reads tables.", read_nodes(nodes, context).values())
        return pack(value, hidden)
    return value


def _compute(call: Call) -> Value:
    values = call.values()
    value = compute(call.label, [*values, *call.deciding])
    if call.name in ("lower", "upper") and len(values) == 1 and values[0].label:
        return value.with_routes(value.inputs, recased(values[0].label, is_lower=call.name == "lower"))
    return value


def _convert(call: Call) -> Value:
    values = call.values()
    if len(values) != 1:
        return compute(call.label, values)
    return as_document(values[0]) if "json" in call.name or "variant" in call.name else values[0]


def _pick_any(call: Call) -> Value:
    if call.name == "isnull" and len(call.arguments) == 1:
        return _compute(call)
    values = call.values()
    value = blend(call.label, values)
    return value.with_routes(value.inputs, chosen_label(values, [{}] * len(values)))


def _pick_first(call: Call) -> Value:
    values = call.values()
    takes_several = len(values) > _PICKS_SEVERAL_AFTER.get(call.name, len(values))
    picked = blend(call.label, values[:1], [*values[1:], *call.deciding])
    return collect(picked) if takes_several else picked


def _shift(call: Call) -> Value:
    values = call.values()
    return blend(call.label, values[:1] + values[2:], [*values[1:2], *call.deciding])


def _collect(call: Call) -> Value:
    values = call.values()
    kept = len(values) if isinstance(call.node, exp.List) else 1
    return collect(blend(call.label, values[:kept], [*values[kept:], *call.deciding]))


def _element(call: Call) -> Value:
    if any(isinstance(argument, exp.Lambda) for argument in call.arguments):
        return element(lambdas.filter_elements(call))
    return blend(call.label, [element(value) for value in call.values()])


def _pack(call: Call) -> Value:
    packed = [(value, Transform.PACKED) for value in call.values()]
    return operate(call.label, packed + [(value, Transform.COMPUTED) for value in call.deciding])


def _statistic(call: Call) -> Value:
    is_of_rows = call.arguments[0].is_star or (call.name == "count" and type(call.arguments[0]) is exp.Literal)
    counts_rows = call.name.startswith("count") and "distinct" not in call.label and is_of_rows
    value = compute(call.label, _counted_elements(call.scope) if counts_rows else call.values())
    # In HAVING and the like, any statistic but a plain count picks groups by what their values are.
    picks_rows = call.scope.aliases_compete and (
        call.name != "count" or type(call.arguments[0]) is not exp.Column or "distinct" in call.label
    )
    value = asked_for_presence(value) if call.name.startswith("count") else value
    value = value if call.grouping is None or picks_rows else grouped(value, call.grouping)
    value = value.with_inputs((*value.inputs, _COUNTED)) if call.name.startswith("count") else value
    return blend(call.label, [value], call.deciding) if call.deciding else value


def _counted_elements(scope: Scope) -> list[Value]:
    """`(select count(*) from unnest(x))` is the length of the outer row's array."""
    return list(scope.correlated) if scope.sources and not scope.context.effects.reads else []


def _digest(call: Call) -> Value:
    """SQL Server's checksum of one number is that number."""
    is_plain = (
        call.name in ("checksum", "binarychecksum") and len(call.arguments) == 1 and not call.arguments[0].is_star
    )
    return compute(call.label, [*call.values(), *call.deciding], Transform.COMPUTED if is_plain else Transform.DIGESTED)


def _undigested(value: Value) -> Value:
    """After decryption, or a function that is not known and so may decrypt."""
    undone = dict.fromkeys((Transform.COMPUTED, Transform.DIGESTED), Transform.DECRYPTED)
    return value.with_inputs(merge([replace(r, transform=undone.get(r.transform, r.transform)) for r in value.inputs]))


def _dictionary(call: Call) -> Value:
    """dictGet('db.table', 'column', key)"""
    table, *others = call.arguments
    context = call.scope.context
    nodes = context.tables.find(split_name(table.name if table.is_string else table.sql()))
    rows = read_nodes(nodes, context) if nodes else assume_unknown("a table named in a string", context)
    column = rows.column(others[0].name) if others and others[0].is_string else None
    return blend(call.label, [column or pack(*rows.values())], [call.scope.value(key) for key in others[1:]])


def _embedded(call: Call) -> Value:
    """query_to_xml('select ...')"""
    rows = embedded_query(call.arguments, call.scope) or assume_unknown(
        "SQL in a string", call.scope.context, is_named=False
    )
    return blend(call.label, [pack(*rows.values())], call.values())


def _identifier(call: Call) -> Value:
    text = call.arguments[0]
    pieces = list(text.flatten()) if isinstance(text, exp.DPipe) else [text]
    if not all(piece.is_string for piece in pieces):
        return call.scope.assume_everything("It picks a column by a name that is only known when it runs.")
    return resolve(split_name("".join(piece.name for piece in pieces), call.scope.context.grammar.fold), call.scope)


def _let(call: Call) -> Value:
    """BigQuery's WITH(a AS x, result), which was rewritten to with_(struct(x AS a), result)."""
    scope, around = call.scope, call.scope.bindings
    for variable in call.arguments[0].expressions:
        scope.bindings = {**scope.bindings, variable.name.lower(): scope.value(variable.expression)}
    value = scope.value(call.arguments[-1])
    scope.bindings = around
    return value


_RULES: dict[Role, Callable[[Call], Value]] = {
    Role.CONVERT: _convert,
    Role.PICK_ANY: _pick_any,
    Role.PICK_FIRST: _pick_first,
    Role.SHIFT: _shift,
    Role.CHOOSE: choose,
    Role.COLLECT: _collect,
    Role.ARRAY: json_syntax.build_array,
    Role.ELEMENT: _element,
    Role.SUBSCRIPT: json_syntax.call_subscript,
    Role.JSON_PATH: json_syntax.json_path,
    Role.STRUCT: json_syntax.build_struct,
    Role.OBJECT: json_syntax.build_object,
    Role.MAP: json_syntax.build_map,
    Role.KEYS: json_syntax.map_keys,
    Role.VALUES: json_syntax.map_values,
    Role.ENTRIES: json_syntax.map_entries,
    Role.INSERT: json_syntax.insert_fields,
    Role.PICK_KEYS: members.pick_keys,
    Role.MERGE: members.merge_structs,
    Role.FROM_ENTRIES: members.map_from_entries,
    Role.FROM_JSON: members.read_json,
    Role.ZIP: json_syntax.zip_arrays,
    Role.PACK: _pack,
    Role.SPLIT: lambda call: _compute(call).with_depth(1),
    Role.MAP_ELEMENTS: lambdas.map_elements,
    Role.FILTER_ELEMENTS: lambdas.filter_elements,
    Role.STATISTIC: _statistic,
    Role.DIGEST: _digest,
    Role.DECRYPT: lambda call: _undigested(_compute(call)),
    Role.TYPE: lambda call: constant(call.label) if call.values() else NOTHING,
    Role.SQL: _embedded,
    Role.DICTIONARY: _dictionary,
    Role.IDENTIFIER: _identifier,
    Role.LET: _let,
}
