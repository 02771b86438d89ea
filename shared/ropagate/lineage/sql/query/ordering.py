"""When the order of rows decides something."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from ropagate.lineage.sql.expression.function_names import function_name
from ropagate.lineage.sql.expression.functions import words
from ropagate.lineage.sql.query.cuts import cut_by
from ropagate.lineage.sql.query.grouping import key_values
from ropagate.lineage.sql.rows import Slot
from ropagate.lineage.sql.scope import Context, Scope, Term
from ropagate.lineage.sql.values import compute

_TAKE_ROWS_IN_ORDER = words(
    """
    any anylast arrayagg collectlist first firstvalue grouparray groupconcat jsonagg jsonarrayagg jsonbagg lag last
    lastvalue lead list listagg rownumber rownumberinallblocks stringagg
    """
)


def limit_rows(node: exp.Expr, outputs: Sequence[Slot], scope: Scope) -> None:
    """ORDER BY only picks rows if some are then dropped, or if they go into one value in that order."""
    args = node.args
    limit, offset, distinct = args.get("limit"), args.get("offset"), args.get("distinct")
    for part in filter(None, (limit, offset)):  # ClickHouse's LIMIT 1 BY x
        for value in key_values(part.expressions, outputs, scope, outputs_first=True):
            scope.context.shape_rows("distinct", value)
        if part.find(exp.Query):
            scope.context.shape_rows("limit", scope.value(part.args.get("count") or part.expression))
    # One row is enough to say that there is one.
    is_enough = type(node.parent) is exp.Exists and limit and limit.text("expression") not in ("0", "")
    for cut in filter(None, (None if is_enough else limit, offset, args.get("sample"))):
        cut_by(cut, scope)
    is_distinct_on = isinstance(distinct, exp.Distinct) and distinct.args.get("on")
    keys = [key for clause in ("order", "sort", "cluster") if args.get(clause) for key in args[clause].expressions]
    if not keys or not (limit or offset or is_distinct_on or args.get("for_") or _is_order_used(node, scope.context)):
        return
    for ordered in keys:
        direction = "descending" if ordered.args.get("desc") else "ascending"
        for value in key_values([ordered], outputs, scope, outputs_first=True):
            tested = scope.context.effects.tested() if is_distinct_on else None
            scope.context.add_term(Term("order by", compute(direction, [value]), ranks_after=tested))


def _is_order_used(query: exp.Expr, context: Context) -> bool:
    """`array(select ... order by x)`, or a query whose reader takes its rows as they come."""
    pending, seen = [query], {id(query)}
    while pending:
        for reader in _readers(pending.pop(), context):
            if isinstance(reader, exp.Array):
                return True
            if isinstance(reader, exp.Query) and not reader.args.get("order") and id(reader) not in seen:
                if reader.args.get("limit") or reader.args.get("offset") or _takes_rows_in_order(reader):
                    return True
                seen.add(id(reader))
                pending.append(reader)
    return False


def _readers(query: exp.Expr, context: Context) -> Iterator[exp.Expr | None]:
    parent = query.parent
    if isinstance(parent, exp.CTE) and parent.parent and (owner := parent.parent.parent):
        if id(owner) not in context.from_clauses:
            context.from_clauses[id(owner)] = list(owner.find_all(exp.From))
        clauses = context.from_clauses[id(owner)]
        yield from (clause.parent for clause in clauses if clause.this.name.lower() == parent.alias.lower())
    elif not isinstance(parent, exp.SetOperation):
        yield parent.parent if isinstance(parent, exp.From) else parent


def _takes_rows_in_order(query: exp.Expr) -> bool:
    return any(
        function_name(function) in _TAKE_ROWS_IN_ORDER and not item.find(exp.Order)
        for item in query.expressions
        for function in item.find_all(exp.Func)
    )
