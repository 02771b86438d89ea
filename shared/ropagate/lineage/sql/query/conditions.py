"""Takes a WHERE, an ON or the like apart into terms, and notes what each of them matches and tests."""

import re

from sqlglot import exp

from ropagate.lineage.model import Input
from ropagate.lineage.sql.labels import constants_in
from ropagate.lineage.sql.query.cuts import cut_by
from ropagate.lineage.sql.query.lists import note_lists
from ropagate.lineage.sql.query.parts import note_match
from ropagate.lineage.sql.query.plain_terms import plainly
from ropagate.lineage.sql.scope import MatchDraft, Scope, Term
from ropagate.lineage.sql.values import Value, compute, constant, shape_of

# A longer number may be a salt.
_GROUP_SIZE = re.compile("[0-9]{1,4}")
_VERSIONS = ("dbt_valid_to", "dbt_is_deleted")
# For each, whether it also holds between equals, and whether the greater side comes first.
_INEQUALITIES: dict[type[exp.Expr], tuple[bool, bool]] = {
    exp.GT: (False, True),
    exp.GTE: (True, True),
    exp.LT: (False, False),
    exp.LTE: (True, False),
}


def add_conditions(clause: str, condition: exp.Expr | None, scope: Scope) -> None:
    """Each term of the condition shapes the rows."""
    pending, blind = [condition] if condition else [], []
    while pending:
        term = pending.pop()
        if type(term) is exp.Paren:
            pending.append(term.this)
        elif type(term) is exp.And:
            pending += [term.expression, term.this]
        else:
            scope.context.add_term(found := _term(clause, term, scope))
            blind += [] if found.value.inputs else [term]
    for term in blind:
        cut_by(term, scope)


def _term(clause: str, term: exp.Expr, scope: Scope) -> Term:
    context, outer_uses, known = scope.context, len(scope.correlated), len(scope.context.subqueries)
    sides = _sides(term, scope) if type(term) is exp.EQ else []
    is_compared = type(term) in _INEQUALITIES or type(term) is exp.NullSafeEQ
    compared = [scope.value(term.this), scope.value(term.expression)] if is_compared else sides
    value = compute(f"{term.key} this expression", compared) if compared else scope.value(term)
    match = note_match(value, sides, scope) if scope.parts else None
    if looks_outwards := len(scope.correlated) > outer_uses:
        scope.correlated.append(value)
    subqueries = context.subqueries[known:]
    more = [each.outline for each in subqueries] + [each for side in sides if match for each in constants_in(side)]
    exact = value.with_shape(shape_of("with", value.shape, *more)) if more else None
    plain = exact or (None if match and compared else plainly(term, scope))
    if match:
        _add_match(term, plain or value, compared, scope)
    within = note_lists(term, value.with_shape(plain.shape) if plain else value, subqueries, scope)
    asks_for_null = type(term.this if type(term) is exp.Not else term) is exp.Is and term.find(exp.Null)
    return Term(
        clause,
        value,
        is_test=not match and not asks_for_null,
        plainly=constant("lookup") if within else plain,
        ranks_after=_ranks_after(clause, term, value, scope),
        within=within,
        match=match,
        looks_outwards=looks_outwards,
        least=_least(term, compared),
    )


def _add_match(term: exp.Expr, value: Value, compared: list[Value], scope: Scope) -> None:
    if type(term) in _INEQUALITIES:
        or_equal, is_greater_first = _INEQUALITIES[type(term)]
        greater, lesser = compared if is_greater_first else compared[::-1]
        scope.context.add_match(MatchDraft(greater, lesser, comparison=shape_of("greater", or_equal)))
    elif type(term) is exp.Between and not term.find(exp.Query):
        low, within, high = (scope.value(term.args[key]) for key in ("low", "this", "high"))
        for greater, lesser in ((within, low), (high, within)):
            scope.context.add_match(MatchDraft(greater, lesser, comparison=shape_of("greater", True)))
    elif compared:
        scope.context.add_match(MatchDraft(compared[0], compared[1]))
    else:
        scope.context.add_match(MatchDraft(value, value, comparison=value.shape))


def _least(term: exp.Expr, compared: list[Value]) -> tuple[int, int] | None:
    if type(term) not in _INEQUALITIES:
        return None
    or_equal, is_greater_first = _INEQUALITIES[type(term)]
    bound = term.expression if is_greater_first else term.this
    if type(bound) is not exp.Literal or bound.is_string or not _GROUP_SIZE.fullmatch(bound.name):
        return None
    return compared[not is_greater_first].shape, int(bound.name) + (not or_equal)


def _sides(equation: exp.EQ, scope: Scope) -> list[Value]:
    """If just one looks outwards, the equation matches a subquery's rows with the outer ones."""
    before = len(scope.correlated)
    left, between = scope.value(equation.this), len(scope.correlated)
    right, after = scope.value(equation.expression), len(scope.correlated)
    if (before < between) != (between < after):
        inner, outer = (right, left) if before < between else (left, right)
        scope.context.add_match(MatchDraft(inner, outer, scope.context.effects, level=scope.level))
        scope.context.tied_levels.add(scope.level)
    return [left, right]


def _ranks_after(clause: str, term: exp.Expr, value: Value, scope: Scope) -> tuple[Input, ...] | None:
    context = scope.context
    if clause == "qualify":
        return context.effects.picked_by()
    if any(route.column.lower() in _VERSIONS for route in value.inputs):
        return ()
    is_limit = type(term) in (exp.EQ, exp.LT, exp.LTE) and type(term.expression) is exp.Literal
    rank = term.this if is_limit else term
    is_rank = context.before_windows and type(rank) is exp.Column
    return context.before_windows.get(id(scope.value(rank).node)) if is_rank else None
