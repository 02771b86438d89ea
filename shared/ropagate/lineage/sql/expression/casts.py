"""A cast keeps a value whole. Only one to or from a struct changes how it is laid out."""

from sqlglot import exp

from ropagate.lineage.sql.expression.structs import MORE_FIELDS, rename_fields, unite
from ropagate.lineage.sql.expression.types import DOCUMENTS, layout_of
from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.values import Value, compute, pack


def cast(node: exp.Cast | exp.Convert, scope: Scope) -> Value:
    subject, target = (node.expression, node.this) if isinstance(node, exp.Convert) else (node.this, node.args["to"])
    if isinstance(subject, exp.DataType):  # MySQL's convert(x, char)
        subject, target = target, subject
    value = scope.value(subject)
    if pattern := node.args.get("format"):
        return compute("cast", [value, scope.value(pattern)])
    if default := node.args.get("default"):
        value = unite([value, scope.value(default)])
    fields, depth = layout_of(target)
    if fields and fields != (MORE_FIELDS,):
        value = rename_fields(value, fields, also_by_name=scope.context.grammar.dialect == "duckdb")
        return Value(value.inputs, value.shape, value.fields or fields, depth, value.node)
    if value.fields and (depth > value.depth or not (fields or target.this in DOCUMENTS)):
        return pack(value).with_depth(depth)
    return value.with_depth(depth) if depth > value.depth and not value.fields else value
