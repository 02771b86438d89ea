"""A cast keeps a value whole. Only one to or from a struct changes how it is laid out."""

import re

from msgspec.structs import replace
from sqlglot import exp

from ropagate.lineage.model import Label
from ropagate.lineage.sql.expression.function_names import function_name
from ropagate.lineage.sql.expression.structs import MORE_FIELDS, as_document, rearranged, rename_fields, unite
from ropagate.lineage.sql.expression.types import DOCUMENTS, layout_of, read_type
from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.values import Value, compute, pack


def cast(node: exp.Cast | exp.Convert | exp.CastToStrType, scope: Scope) -> Value:
    subject, target = (node.expression, node.this) if isinstance(node, exp.Convert) else (node.this, node.args["to"])
    if isinstance(subject, exp.DataType):  # MySQL's convert(x, char)
        subject, target = target, subject
    value = scope.value(subject)
    if pattern := node.args.get("format"):
        return compute("cast", [value, scope.value(pattern)])
    if default := node.args.get("default"):
        value = unite([value, scope.value(default)])
    if value.label and _may_change(value.label, target):
        value = value.with_routes(value.inputs, None)
    if target.this in DOCUMENTS:
        value = as_document(value)
    elif target.this is exp.DType.DATE:
        value = replace(value, inputs=tuple(replace(route, is_cut_to_day=True) for route in value.inputs))
    fields, depth = read_type(target.name, scope.context.grammar.dialect) if target.is_string else layout_of(target)
    if fields and fields != (MORE_FIELDS,):
        dialect = scope.context.grammar.dialect
        # Snowflake's objects go by name, as do Databricks's variants and ClickHouse's named tuples.
        is_variant = isinstance(subject, exp.Func) and re.search("variant|json", function_name(subject))
        by_name = rearranged(value, fields) if dialect in ("snowflake", "clickhouse") or is_variant else None
        either_way = (
            dialect in ("duckdb", "databricks", "trino") and not isinstance(subject, exp.Struct)
        ) or dialect == "duckdb"
        value = by_name or rename_fields(value, fields, also_by_name=either_way)
        return Value(value.inputs, value.shape, value.fields or fields, depth, value.node)
    if value.fields and (depth > value.depth or not (fields or target.this in DOCUMENTS)):
        return pack(value).with_depth(depth)
    return value.with_depth(depth) if depth > value.depth and not value.fields else value


def _may_change(label: Label, target: exp.Expr) -> bool:
    """Whether a constant can come out as another: by a change of type, or by being cut short."""
    sets = [label.constants, *[each for _, sets in label.unions for each in sets]]
    constants = [constant for each in sets for constant in each or () if constant.kind != "null"]
    if not isinstance(target, exp.DataType) or target.this not in exp.DataType.TEXT_TYPES:
        return bool(constants)
    size = target.expressions[0].name if target.expressions else ""
    # Without a size, SQL Server takes 30, and a char holds one.
    room = int(size) if size.isdecimal() else 1 if target.this is exp.DType.CHAR else 30
    return any(constant.kind != "text" or constant.length > room for constant in constants)
