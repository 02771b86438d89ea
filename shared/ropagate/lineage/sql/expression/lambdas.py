"""Functions that take a lambda."""

from sqlglot import exp

from ropagate.lineage.sql.expression.names import defined
from ropagate.lineage.sql.expression.operands import Call
from ropagate.lineage.sql.expression.structs import blend, collect, element, read_position
from ropagate.lineage.sql.values import NOTHING, Value, compute


def _with_elements(call: Call) -> tuple[list[Value], Value] | None:
    """The arrays of a higher-order function, and its lambda's value for their elements."""
    lambdas = [argument for argument in call.arguments if isinstance(argument, exp.Lambda)]
    if len(lambdas) != 1:
        return None
    arrays = [call.scope.value(argument) for argument in call.arguments if argument is not lambdas[0]]
    names = [parameter.name.lower() for parameter in lambdas[0].expressions]
    elements = dict.fromkeys(names, NOTHING) | dict(zip(names, map(element, arrays), strict=False))
    if len(names) > len(arrays) == 1 and call.scope.context.grammar.dialect == "clickhouse":  # it unpacks tuples
        elements = {name: read_position(element(arrays[0]), place) for place, name in enumerate(names)}
    with call.scope.binding(elements):
        return arrays, call.scope.value(lambdas[0].this)


def map_elements(call: Call) -> Value:
    found = _with_elements(call)
    return collect(blend(call.label, [found[1]])) if found else compute(call.label, [*call.values(), *call.deciding])


def filter_elements(call: Call) -> Value:
    found = _with_elements(call)
    return (
        blend(call.label, found[0][:1], [found[1]]) if found else compute(call.label, [*call.values(), *call.deciding])
    )


def named_lambda(call: Call) -> Value:
    """ClickHouse's `with x -> x + y as f`, in which the parser takes the arrow for a JSON path."""
    arrow = call.scope.scalars[call.node.name].find(exp.JSONExtract)
    parameters = [name.name.lower() for name in arrow.this.find_all(exp.Identifier)] if arrow else []
    with call.scope.binding(dict.fromkeys(parameters, NOTHING)):
        body = defined(call.node.name, call.scope)
    return compute("lambda", [body, *call.values()])
