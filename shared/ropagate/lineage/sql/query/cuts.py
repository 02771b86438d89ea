"""What drops rows without looking at them: a limit, a sample, or a condition that names no column."""

from sqlglot import exp

from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.values import shape_of


def cut_by(syntax: exp.Expr, scope: Scope) -> None:
    """It bears on all that has been read so far, but for the lists that rows are looked up in."""
    if _is_always_true(syntax) or _empties_a_ref(syntax.parent_select):
        return
    effects = scope.context.effects
    how = shape_of(syntax.key, *[scope.value(each).shape for each in syntax.find_all(exp.Literal)])
    effects.cuts |= {(node, how) for node in effects.reads.keys() - {node for node, _ in effects.senses}}


def _is_always_true(term: exp.Expr) -> bool:
    return term == exp.true() or (type(term) is exp.EQ and term.this == term.expression)


def _empties_a_ref(select: exp.Expr | None) -> bool:
    """`dbt build --empty` reads each table as `(select * from t where false limit 0)`, or the like."""
    if select is None or type(select.parent) is not exp.Subquery or select.expressions != [exp.Star()]:
        return False
    where, limit = select.args.get("where"), select.args.get("limit")
    is_empty = (where and where.this.sql().lower() in ("false", "1 = 0")) or (limit and limit.text("expression") == "0")
    return bool(is_empty) and type(select.parent.parent) in (exp.From, exp.Join) and not select.args.get("joins")
