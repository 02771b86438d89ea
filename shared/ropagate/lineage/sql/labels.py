"""Constants that label the branches of a union, and the filters that leave only some of those branches.

In `select 'priority' as field, level as value ... union all select 'comment', body ...`, each route of `value` notes
its branch, and `field` its constant in each. `where field = 'priority'` then drops the routes of the other branch.
"""

from collections.abc import Collection, Sequence
from functools import lru_cache

from msgspec.structs import replace
from sqlglot import exp

from ropagate.lineage.model import Branches, Constant, Constants, Input, Label
from ropagate.lineage.sql.expression.names import name_parts
from ropagate.lineage.sql.rows import Rows
from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.values import Value, merge, shape_of

# By union, the branches that are left.
Masks = dict[str, int]

# Forgetting a union can only overstate a flow, and without a bound nested unions would multiply the routes.
MOST_UNIONS = 3
# The cache holds integers of 64 bits. A branch past this many is never dropped.
MOST_BRANCHES = 62
_NULL = Constant(0, 0, "null")
NULL_LABEL = Label(frozenset((_NULL,)))


@lru_cache(maxsize=4096)
def label_of(text: str, is_string: bool) -> Label | None:
    """None for what a warehouse may take for equal to something spelled otherwise, such as a date or 1.0."""
    if is_string and text[:1].isalpha() and text.isascii() and text == text.strip():
        kind, loose = "text", text.lower()
    elif not is_string and (text.isdecimal() or text in ("true", "false")):
        kind, loose = ("number", text.lstrip("0")) if text.isdecimal() else ("truth", text)
    else:
        return None
    return Label(frozenset((Constant(shape_of(text), shape_of(loose), kind, len(text)),)))


def any_of(values: Sequence[Value]) -> Constants:
    sets = [value.label.constants if value.label else None for value in values]
    return None if None in sets else frozenset().union(*filter(None, sets))


def chosen_label(values: Sequence[Value], reached: Sequence[Masks]) -> Label | None:
    """Of a CASE or the like. `reached` says in which branches each of its results can be the one."""
    labels = [dict(value.label.unions) if value.label else {} for value in values]
    sizes = {union: len(sets) for label in labels for union, sets in label.items()}

    def in_one(union: str, branch: int) -> Constants:
        sets = [
            label[union][branch] if union in label else value.label and value.label.constants
            for value, label, masks in zip(values, labels, reached, strict=True)
            if masks.get(union, -1) >> branch & 1
        ]
        return None if None in sets else frozenset().union(*filter(None, sets))

    unions = tuple((union, tuple(in_one(union, branch) for branch in range(size))) for union, size in sizes.items())
    constants = any_of(values)
    return Label(constants, unions[-MOST_UNIONS:]) if unions or constants is not None else None


def recased(label: Label, *, is_lower: bool) -> Label:
    """After `upper`, how a constant is spelled is no longer known."""

    def changed(constants: Constants) -> Constants:
        return constants and frozenset(each._replace(exact=each.loose if is_lower else 0) for each in constants)

    return Label(changed(label.constants), tuple((union, tuple(map(changed, sets))) for union, sets in label.unions))


def in_branch(value: Value, union: str, place: int) -> Value:
    own = Branches(union, 1 << place if place < MOST_BRANCHES else -1 << MOST_BRANCHES)
    inputs = [replace(route, branches=(*route.branches[1 - MOST_UNIONS :], own)) for route in value.inputs]
    return value.with_routes(tuple(inputs), value.label)


def united_label(values: Sequence[Value], branches: Sequence[Rows], union: str | None) -> Label | None:
    """Of one column, given its value in each branch. An earlier union's label must stand wherever its rows do."""
    own = [dict(value.label.unions) if value.label else {} for value in values]
    kept = {
        name: sets
        for labels in own
        for name, sets in labels.items()
        if all(each.get(name) == sets or name not in rows.unions for each, rows in zip(own, branches, strict=True))
    }
    sets = tuple(value.label.constants if value.label else None for value in values)
    if union and tells_apart(sets):
        kept[union] = sets
    constants = any_of(values)
    return Label(constants, tuple(kept.items())[-MOST_UNIONS:]) if kept or constants is not None else None


def tells_apart(sets: Sequence[Constants]) -> bool:
    return any(each and each != NULL_LABEL.constants for each in sets) and len(set(sets)) > 1


def constants_in(value: Value) -> list[int]:
    """A digest of each value that it can have, if they are known."""
    return sorted(each.exact for each in (value.label and value.label.constants) or ())


def displaced(value: Value, unions: Collection[str] | None = None) -> Value:
    """A value that may now stand beside another row's label, of these unions or of any."""
    if not (value.label and value.label.unions) and not any(route.branches for route in value.inputs):
        return value

    def moved(branches: Branches) -> Branches:
        return branches._replace(is_in_place=False) if unions is None or branches.union in unions else branches

    inputs = [replace(route, branches=tuple(map(moved, route.branches))) for route in value.inputs]
    kept = value.label.unions if value.label and unions is not None else ()
    label = value.label and Label(value.label.constants, tuple(each for each in kept if each[0] not in (unions or ())))
    return value.with_routes(merge(inputs), label)


def displaced_rows(rows: Rows) -> Rows:
    return rows.mapped(lambda _, value: displaced(value), {}).like(Rows(pinned=rows.pinned)) if rows.unions else rows


def narrowed(value: Value, masks: Masks) -> Value:
    """Less the routes of the branches that are gone."""
    if not masks or not any(route.branches for route in value.inputs):
        return value
    routes = (_narrowed(route, masks) for route in value.inputs)
    return value.with_routes(merge([route for route in routes if route]), value.label)


def _narrowed(route: Input, masks: Masks) -> Input | None:
    branches = tuple(
        each._replace(mask=each.mask & masks.get(each.union, -1)) if each.is_in_place else each
        for each in route.branches
    )
    return replace(route, branches=branches) if all(each.mask for each in branches) else None


def branches_left(condition: exp.Expr, scope: Scope, outcome: bool = True) -> Masks:
    """The branches in which the condition can be null or have this outcome. `where false` drops none."""
    if isinstance(condition, exp.Paren | exp.Not):
        return branches_left(condition.this, scope, outcome != isinstance(condition, exp.Not))
    if isinstance(condition, exp.And | exp.Or):
        first, *others = (branches_left(term, scope, outcome) for term in condition.flatten())
        for other in others:
            if isinstance(condition, exp.And) == outcome:
                first = first | {union: mask & first.get(union, -1) for union, mask in other.items()}
            else:
                first = {union: mask | other[union] for union, mask in first.items() if union in other}
        return first
    if isinstance(condition, exp.EQ | exp.NEQ):
        is_equal = outcome == isinstance(condition, exp.EQ)
        one, other = condition.this, condition.expression
        return branches_matching(one, [other], is_equal, scope) or branches_matching(other, [one], is_equal, scope)
    if isinstance(condition, exp.In) and condition.expressions:
        return branches_matching(
            condition.this, condition.expressions, outcome != bool(condition.args.get("negate")), scope
        )
    return branches_matching(condition, [exp.true()], outcome, scope)


def branches_matching(subject: exp.Expr, others: Sequence[exp.Expr], is_equal: bool, scope: Scope) -> Masks:
    # The loose comparison ignores case anyway.
    while is_equal and isinstance(subject, exp.Lower | exp.Upper):
        subject = subject.this
    parts = name_parts(subject.unnest() if isinstance(subject, exp.Paren) else subject, scope.context.grammar)
    if not parts or not all(map(_is_written_out, others)):
        return {}
    value = _own_column(parts, scope)
    wanted = any_of([scope.value(other) for other in others]) if value and value.label else None
    if wanted is None or not value or not value.label:
        return {}
    return {
        union: ~sum(1 << place for place, own in enumerate(sets[:MOST_BRANCHES]) if _cannot(own, wanted, is_equal))
        for union, sets in value.label.unions
    }


def _is_written_out(node: exp.Expr) -> bool:
    while isinstance(node, exp.Paren | exp.Cast):
        node = node.this
    return isinstance(node, exp.Literal | exp.Boolean)


def _own_column(parts: Sequence[str], scope: Scope) -> Value | None:
    """Only what is certainly a column of these very rows: no alias, and nothing of an outer query."""
    if parts[0].lower() in scope.bindings or parts[0] in scope.definitions:
        return None
    if len(parts) == 1:
        return scope.rows.listed(parts[0])
    source = next((each for each in scope.sources if each.name == parts[-2].lower() and not each.spelling), None)
    return source.rows.listed(parts[-1]) if source else None


def _cannot(own: Constants, wanted: frozenset[Constant], is_equal: bool) -> bool:
    if own is None or _NULL in wanted:
        return False
    if is_equal:
        return all(one.kind == other.kind and one.loose != other.loose for one in own for other in wanted)
    return own <= wanted
