"""MATCH_RECOGNIZE."""

import re

from msgspec.structs import replace
from sqlglot import exp

from ropagate.lineage.sql.expression.function_names import function_name
from ropagate.lineage.sql.query.conditions import add_conditions
from ropagate.lineage.sql.query.from_items import column_aliases
from ropagate.lineage.sql.query.positions import renamed
from ropagate.lineage.sql.rows import FromItem, Rows, Slot
from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.values import Value, compute, of_columns, pack, ungrouped


def match_recognize(match: exp.MatchRecognize, scope: Scope) -> None:
    """Replace the scope's rows with the matches."""
    context, rows = scope.context, scope.rows
    inner = scope.over(rows, [*scope.sources, *[FromItem(name, rows) for name in _variables(match, rows)]])
    keys = match.args.get("partition_by") or []
    order = [key.this for key in match.args["order"].expressions] if match.args.get("order") else []
    for clause in [*keys, *order, *[definition.this for definition in match.args.get("define") or ()]]:
        add_conditions("match_recognize", clause, inner)
    # Which variable a row matched, and in which match, is what the definitions say of it.
    defined = compute("define", [inner.value(definition.this) for definition in match.args.get("define") or ()])
    measures = [
        # A match is a handful of rows, so a sum over it is no statistic.
        Slot(
            context.grammar.spell(measure.this.args["alias"]),
            _measure(measure.this, defined, inner).with_node(measure.this.this),
        )
        for measure in match.args.get("measures") or ()
    ]
    if not match.text("rows").upper().startswith("ALL"):
        slots = [Slot(key.alias_or_name, inner.value(key)) for key in keys] + measures
    else:
        slots = [replace(slot, is_loose=True) for slot in (*rows.slots, *measures)]
    scope.rows = renamed(Rows(slots, rows.spares), column_aliases(match, scope), context)
    scope.sources = [FromItem(match.alias.lower(), scope.rows)]


def _measure(node: exp.Expr, defined: Value, scope: Scope) -> Value:
    value = ungrouped(scope.value(node))
    is_verdict = not of_columns(value.inputs) or any(function_name(f) == "classifier" for f in node.find_all(exp.Func))
    return pack(value, defined) if is_verdict else value


def _variables(match: exp.MatchRecognize, rows: Rows) -> list[str]:
    """The pattern's variables, and its subsets, which are only known as qualifiers that name no column."""
    qualifiers = [column.parts[0].name for column in match.find_all(exp.Column) if column.table]
    words = re.findall(r"\w+", match.text("pattern")) + [name for name in qualifiers if not rows.find(name)]
    return [word.lower() for word in words]
