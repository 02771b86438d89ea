"""One spelling for terms that keep the same rows: `x = true` is `x`, and `a = 1 or a = 2` is `a in (2, 1)`."""

import re

from sqlglot import exp

from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.values import Value, compute, constant

EQUATION = "eq this expression"
_NEGATION = "not this"
_TURNED: dict[type[exp.Expr], str] = {exp.LT: "gt this expression", exp.LTE: "gte this expression"}
_RESPELLED = (exp.EQ, exp.NEQ, exp.Is, exp.In, exp.Or, exp.Not, exp.Coalesce, exp.Like, exp.ILike, *_TURNED)
# What stands beside a year in the name of a period: `FY2024`, `01JAN2024`, `2024Q1`, `2024013112`.
_BEFORE_YEAR = r"(?<![^\W_]|\.)(?:[cf]y|\d*(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))?"
_AFTER_YEAR = r"(?:[hmqw]\d\d?|(?:0[1-9]|1[0-2])(?:[0-3]\d(?:t?\d{2,6}z?)?)?)?(?![^\W_])"
# A year or a date, a time, a Unix time, or the id of a run.
_OF_ONE_RUN = re.compile(
    rf"{_BEFORE_YEAR}(?:19|20)\d\d{_AFTER_YEAR}|^\d\d?(?::\d\d|[./-]\d\d?[./-]\d\d)"
    r"|^1[5-9]\d{8}(?:\d{3}|\.\d+)?$|[\da-f]{8}-[\da-f]{4}-",
    re.IGNORECASE,
)


def plainly(term: exp.Expr, scope: Scope) -> Value | None:
    """None if it has no other spelling."""
    if type(term) not in _RESPELLED:
        return None
    if type(term) in (exp.LT, exp.LTE):
        sides = [] if term.find(exp.Query) else [scope.value(term.expression), scope.value(term.this)]
        return compute(_TURNED[type(term)], sides) if sides else None
    if flag := _flag(term):
        # `not (x is true)` keeps the nulls, and `not x` does not. So what is negated keeps its spelling.
        return _value(flag[0], scope) if flag[1] else compute(_NEGATION, [scope.value(flag[0])])
    if type(term) is exp.EQ and type(term.this) is exp.Literal:
        return compute(EQUATION, [scope.value(term.expression), _constant(term.this, scope)])
    if type(term) is exp.NEQ and type(term.expression) is exp.Literal:
        return compute(_NEGATION, [compute(EQUATION, [scope.value(term.this), _constant(term.expression, scope)])])
    if type(term) in (exp.Like, exp.ILike) and type(term.expression) is exp.Literal:
        value = compute(term.key, [scope.value(term.this), _constant(term.expression, scope)])
        return compute(_NEGATION, [value]) if term.args.get("negate") else value
    if type(term) is exp.Not:
        inner = term.this.unnest()
        is_listed = type(inner) in (exp.In, exp.Like, exp.ILike) or (type(inner) is exp.EQ and not _flag(inner))
        found = plainly(inner, scope) if is_listed and not inner.args.get("negate") else None
        return compute(_NEGATION, [found]) if found else None
    if type(term) is exp.EQ and term.expression.name.lower() not in scope.context.rendered:
        return None
    return _any_of(term, scope) if type(term) in (exp.EQ, exp.In, exp.Or) and not term.find(exp.Query) else None


def _constant(literal: exp.Expr, scope: Scope) -> Value:
    """What a column is compared with is no salt, so it counts also where a variable put it in."""
    return scope.value(literal) if _OF_ONE_RUN.search(literal.name) else constant(f"literal {literal.name}")


def _value(term: exp.Expr, scope: Scope) -> Value:
    return plainly(term.unnest(), scope) or scope.value(term)


def _flag(term: exp.Expr) -> tuple[exp.Expr, bool] | None:
    """What it compares with true or false, and which of the two it must be."""
    if type(term) is exp.Coalesce and term.expressions == [exp.false()] and not term.find(exp.Query):
        return term.this, True
    if type(term) not in (exp.EQ, exp.NEQ, exp.Is) or term.args.get("negate"):
        return None
    for subject, other in ((term.this, term.expression), (term.expression, term.this)):
        if type(other) is exp.Boolean and not subject.find(exp.Query):
            return subject, other.this != (type(term) is exp.NEQ)
    return None


def _any_of(term: exp.Expr, scope: Scope) -> Value | None:
    wanted: dict[exp.Expr, list[exp.Expr]] = {}
    others: list[exp.Expr] = []
    for each in term.flatten() if type(term) is exp.Or else [term]:
        listed = [each.expression] if type(each) is exp.EQ else each.expressions if type(each) is exp.In else []
        if listed and not each.args.get("negate") and all(type(one) is exp.Literal for one in listed):
            wanted.setdefault(each.this, []).extend(listed)
        elif each is term:
            return None
        else:
            others.append(each)
    values = [_value(each, scope) for each in others]
    for subject, listed in wanted.items():
        constants = sorted((_constant(each, scope) for each in listed), key=lambda each: each.shape)
        values.append(compute("in" if constants[1:] else EQUATION, [scope.value(subject), *constants]))
    return compute("or", sorted(values, key=lambda each: each.shape)) if values[1:] else values[0]
