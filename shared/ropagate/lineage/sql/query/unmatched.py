"""What a condition makes of the rows for which an outer join found nothing."""

from collections.abc import Callable

from sqlglot import exp

# A constant, null, or `_ANY` where the row decides.
_Known = object
_ANY = object()


def keeps_unmatched(term: exp.Expr, is_missing: Callable[[exp.Column], bool]) -> bool:
    """`not coalesce(s.opted_out, false)` does, and so uses `s` as a list of people to leave out."""
    return _value(term, is_missing) is True


def _value(node: exp.Expr, is_missing: Callable[[exp.Column], bool]) -> _Known:
    if isinstance(node, exp.Column):
        return None if is_missing(node) else _ANY
    if isinstance(node, exp.Boolean | exp.Literal | exp.Null):
        return node.this if type(node) is not exp.Null else None
    rule = _RULES.get(type(node))
    if rule is None:
        return _ANY
    result = rule(*(_value(each, is_missing) for each in node.iter_expressions()))
    return _negated(result) if node.args.get("negate") else result


def _negated(value: _Known) -> _Known:
    return not value if isinstance(value, bool) else value if value is None else _ANY


def _same(one: _Known, other: _Known) -> _Known:
    return _ANY if _ANY in (one, other) else one == other


def _equal(one: _Known, *others: _Known) -> _Known:
    return None if one is None or None in others else _ANY if _ANY in (one, *others) else one in others


_RULES: dict[type[exp.Expr], Callable[..., _Known]] = {
    exp.Paren: lambda value: value,
    exp.Not: _negated,
    exp.Or: lambda *values: True if True in values else _ANY,
    exp.Coalesce: lambda *values: next((each for each in values if each is not None), None),
    exp.Is: _same,
    exp.NullSafeEQ: _same,
    exp.NullSafeNEQ: lambda *values: _negated(_same(*values)),
    exp.EQ: _equal,
    exp.In: _equal,
    exp.NEQ: lambda *values: _negated(_equal(*values)),
}
