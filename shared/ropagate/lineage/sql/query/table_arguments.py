"""Tables that are handed to functions."""

from collections.abc import Sequence

from sqlglot import exp

from ropagate.lineage.sql.expression.functions import words
from ropagate.lineage.sql.expression.names import name_parts
from ropagate.lineage.sql.labels import displaced_rows
from ropagate.lineage.sql.query.tables import read_table, split_name
from ropagate.lineage.sql.rows import Rows, Slot, open_end
from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.values import NOTHING, compute

# With the columns that each adds.
_PASSING = {
    "appends": "_change_type _change_timestamp",
    "changes": "_change_type _change_timestamp",
    "gapfill": "",
    "tablechanges": "_change_type _commit_version _commit_timestamp",
}
# BigQuery's ML and AI functions that hand on each row, with what a model made of it.
ADDING_RESULTS = words(
    """
    annotateimage detectanomalies explainpredict generateembedding generatetable generatetext generatetextembedding
    mltranslate predict processdocument transcribe translate understandtext
    """
)


def unnamed(argument: exp.Expr) -> exp.Expr:
    return argument.expression if isinstance(argument, exp.Kwarg | exp.PropertyEQ) else argument


def passed_table(argument: exp.Expr, scope: Scope) -> Rows | None:
    """The table that an argument names or selects, if it does."""
    argument, context = unnamed(argument), scope.context
    if isinstance(argument, exp.Anonymous) and argument.name.lower() == "table" and argument.expressions:
        argument = argument.expressions[0]
    if isinstance(argument, exp.Query | exp.Table):
        return displaced_rows(context.query(argument, scope.inner()))
    parts = split_name(argument.name) if argument.is_string else name_parts(argument, context.grammar)
    is_table = (
        parts
        and not scope.rows.find(parts[-1])
        and (parts[-1] in scope.ctes or parts[-1].lower() in scope.ctes or context.tables.find(parts))
    )
    return displaced_rows(read_table(parts, scope)) if parts and is_table else None


def passed_through(name: str, node: exp.Expr, arguments: Sequence[exp.Expr], scope: Scope) -> Rows | None:
    """Built-in functions that hand on a table's columns, and add some."""
    if name in ADDING_RESULTS and arguments and scope.context.grammar.dialect == "bigquery":
        is_parsed = not isinstance(node, exp.Anonymous | exp.Dot) and node.expression
        table = passed_table(node.expression if is_parsed else arguments[0], scope)
        return table and Rows([*table.slots, open_end(compute(name, table.values()))])
    is_known = name in _PASSING and arguments and not isinstance(node, exp.Dot)
    table = passed_table(arguments[0], scope) if is_known else None
    added = [Slot(column, NOTHING) for column in _PASSING.get(name, "").split()]
    return table and Rows([*table.slots, *added], table.spares)
