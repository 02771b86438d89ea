"""The struct fields and array depth that a data type declares."""

import re
from functools import lru_cache

from sqlglot import exp

from ropagate.lineage.model import Field
from ropagate.lineage.sql.expression.structs import MORE_FIELDS

Layout = tuple[tuple[Field, ...], int]

_NESTED = re.compile(r"struct|array|row|tuple|nested|list|\[", re.IGNORECASE)
_STRUCTS = {exp.DType.STRUCT, exp.DType.OBJECT, exp.DType.NESTED}
_ARRAYS = {exp.DType.ARRAY, exp.DType.LIST}
DOCUMENTS = {exp.DType.JSON, exp.DType.JSONB, exp.DType.VARIANT, exp.DType.SUPER, exp.DType.MAP, exp.DType.USERDEFINED}
_MOST_BRACKETS = 500


def layout_of(data_type: exp.Expr | None) -> Layout:
    if not isinstance(data_type, exp.DataType):
        return (), 0
    if data_type.this in _ARRAYS:
        inner = next(iter(data_type.expressions), None)
        fields, depth = layout_of(inner)
        may_hold_fields = inner is None or inner.this in DOCUMENTS or inner.this in _STRUCTS
        return fields or ((MORE_FIELDS,) if may_hold_fields else ()), depth + 1
    if data_type.this in _STRUCTS:
        fields = tuple(_field(member, place) for place, member in enumerate(data_type.expressions, 1))
        return fields, int(data_type.this is exp.DType.NESTED)
    return (), 0


def _field(member: exp.Expr, place: int) -> Field:
    if isinstance(member, exp.ColumnDef):
        return Field(member.name.lower(), *layout_of(member.args.get("kind")))
    return Field(f"#{place}", *layout_of(member))


@lru_cache(maxsize=4096)
def read_type(text: str, dialect: str) -> Layout:
    """A type as a catalog or the YAML spells it. One that cannot be read says nothing."""
    if not _NESTED.search(text) or sum(map(text.count, "<([")) > _MOST_BRACKETS:
        return (), 0
    for reader in (dialect, "databricks"):  # Athena's catalog spells types as Hive does.
        try:
            return layout_of(exp.DataType.build(text, dialect=reader))
        except Exception:  # On odd input the parser fails in many ways.
            continue
    return (), 0
