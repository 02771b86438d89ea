"""Tables that are only a list in which rows are looked up, as in `id not in (select id from refusers)`.

The list's conditions stay the same when `not in` becomes `in`, and yet the opposite people are kept. So each way of
using a list has a digest, its *sense*. Only keeping the rows that are on it has none.
"""

import re
from collections.abc import Collection, Sequence
from functools import partial

from msgspec.structs import replace
from sqlglot import exp

from ropagate.lineage.model import MARKER, PRESENCE
from ropagate.lineage.sql.query.parts import is_constant
from ropagate.lineage.sql.query.plain_terms import EQUATION
from ropagate.lineage.sql.query.unmatched import keeps_unmatched
from ropagate.lineage.sql.rows import Slot
from ropagate.lineage.sql.scope import Effects, PartDraft, Scope, Subquery, Term
from ropagate.lineage.sql.values import LEFT_OUT, ROWS, Value, shape_of

PLAIN_MATCH = shape_of(EQUATION, 0, 0)
# `not x is null`, and `x is not null` in the dialects whose parser keeps that apart.
NOT_NULL = (
    shape_of("not this", shape_of("is this expression", 0, shape_of("null"))),
    shape_of("is this expression negate=true", 0, shape_of("null")),
)

KEY_NAME = re.compile(r"(?:\w+_)?(?:id|key|sk)")
_CLAUSES = (exp.Where, exp.PreWhere, exp.Having, exp.Qualify, exp.Join)


def sense_within(sense: int, earlier: Collection[int]) -> int:
    """Of a list that is made with the help of other lists."""
    return shape_of("within", sense, *sorted(earlier)) if earlier else sense


def use_as_list(effects: Effects, sense: int = LEFT_OUT) -> Effects:
    """Changes the effects of a query whose rows decide about others, and do not themselves come out."""
    within = partial(sense_within, sense)
    effects.terms = {key: replace(term, senses=frozenset([within(term.senses)])) for key, term in effects.terms.items()}
    effects.senses = frozenset(
        (node, within([how for read, how in effects.senses if read == node])) for node in effects.reads
    )
    effects.add_bypass()
    return effects


def keeps_those_listed(subquery: exp.Expr) -> bool:
    """Whether it stands in an `in` or an `exists` that every row must pass."""
    test = _around(subquery, (exp.Subquery, exp.Paren))
    if not isinstance(test, exp.In | exp.Exists) or test.args.get("negate"):
        return False
    return isinstance(_around(test, (exp.And, exp.Paren)), _CLAUSES)


def _around(node: exp.Expr, wrappers: tuple[type[exp.Expr], ...]) -> exp.Expr | None:
    parent = node.parent
    while isinstance(parent, wrappers):
        parent = parent.parent
    return parent


def note_lists(term: exp.Expr, value: Value, subqueries: Sequence[Subquery], scope: Scope) -> tuple[Term, ...]:
    """For a term of a condition: the subqueries in it, and the outer joins that it asks for a match.

    If all that it does is look a key up in a plain list, this gives the list's terms, which then stand for it.
    """
    tables = {route.node for route in value.inputs if route.column == ROWS}
    markers = {route.node for route in value.inputs if route.node[0] == MARKER and route.field[:1] == PRESENCE}
    markers = markers or (set() if tables else _kept_without(term, value, scope))
    if not tables and not markers:
        return ()
    context, is_negated = scope.context, False
    while type(term) in (exp.Not, exp.Paren):
        term, is_negated = term.this, is_negated != (type(term) is exp.Not)
    is_negated ^= bool(term.args.get("negate"))
    is_lookup = isinstance(term, exp.In | exp.Exists) and all(each.is_matched for each in subqueries)
    within = _plain_list(subqueries[0], int(is_negated)) if is_lookup and len(subqueries) == 1 else ()
    if is_negated or not is_lookup:
        context.effects.senses |= {(node, LEFT_OUT if within else value.shape) for node in tables}
        within = tuple(replace(inner, senses=frozenset([LEFT_OUT])) for inner in within)
    asks_for_null = type(term) is exp.Is and type(term.this) is exp.Column and type(term.expression) is exp.Null
    for part in context.parts.values() if markers else ():
        if part.marker in markers and part.is_optional:
            sense = _sense_of_null(term.this, part, scope) if asks_for_null else value.shape
            is_inner = asks_for_null and is_negated
            context.effects.add(part.effects if is_inner else use_as_list(replace(part.effects), sense))
    return within


def _kept_without(term: exp.Expr, value: Value, scope: Scope) -> set[str]:
    """The markers of the outer-joined tables that a row passes the term without."""

    def is_from(marker: str, column: exp.Column) -> bool:
        return any(route.node == marker for route in scope.value(column).inputs)

    named = {route.node for route in value.inputs if route.node[0] == MARKER}
    named &= {part.marker for part in scope.context.parts.values() if part.is_optional} if named else set()
    return {marker for marker in named if keeps_unmatched(term, partial(is_from, marker))}


def _sense_of_null(column: exp.Expr, part: PartDraft, scope: Scope) -> int:
    """Only a column that every match fills is null just where there was none."""
    value = scope.value(column)
    names = {route.column for route in value.inputs if route.node == part.marker}
    filled = {route.column for each in (*part.keys, *part.tests) for route in each.inputs if route.node == part.marker}
    if is_constant(value, scope.context) or all(name in filled or KEY_NAME.fullmatch(name) for name in names):
        return LEFT_OUT
    return shape_of(f"null in {sorted(names)}")


def _plain_list(subquery: Subquery, bypasses: int) -> tuple[Term, ...]:
    """Its terms, if it filters one table by itself and meets the outer rows on one column.

    Any other can let more people through in too many ways, so it counts as written.
    """
    effects, ties = subquery.effects, list(subquery.equations)
    ties += [term for term in effects.terms.values() if term.looks_outwards]
    filters = [term for term in effects.terms.values() if not term.looks_outwards]
    is_plain = (
        list(effects.reads.values()) == [bypasses]
        and [(term.value.shape, term.bypasses) for term in ties] == [(PLAIN_MATCH, bypasses)]
        and any(route.node in effects.reads for route in ties[0].value.inputs)
        and all(term.bypasses == bypasses and _is_plain(term, ties[0]) for term in filters)
        and not any(route.column == ROWS for term in (*ties, *filters) for route in term.value.inputs)
    )
    return (*filters, *ties) if is_plain else ()


def _is_plain(term: Term, tie: Term) -> bool:
    """It tests the list's rows, or only names each key once."""
    if term.clause in ("distinct", "group by"):
        return {route.start for route in term.value.inputs} <= {route.start for route in tie.value.inputs}
    return term.clause in ("where", "qualify") and term.value.shape != PLAIN_MATCH


def bypass_unmatched(effects: Effects, outputs: Sequence[Slot], scope: Scope) -> None:
    """The conditions of a joined table that shows nothing keep nobody out, unless it is matched to those shown."""
    if len(scope.parts) < 2:
        return
    shown = {route.node for slot in outputs for route in slot.value.inputs}
    reads = {node for part in scope.parts.values() if part.marker in shown for node in part.reads}
    idle = {marker for marker, part in scope.parts.items() if marker not in shown and _is_unmatched(part, reads)}
    if not idle:
        return
    own, others = Effects(), Effects()
    for part in scope.parts.values():
        (own if part.marker in idle else others).add(part.effects)
    effects.reads |= {node: effects.reads[node] + 1 for node in own.reads if node not in others.reads}
    for key, term in effects.terms.items():
        parts = {route.node for route in term.value.inputs} & scope.parts.keys()
        if (key in own.terms or (parts and parts <= idle)) and key not in others.terms and not term.senses:
            effects.terms[key] = replace(term, bypasses=term.bypasses + 1)


def _is_unmatched(part: PartDraft, shown_reads: Collection[str]) -> bool:
    """In a self-join, the other side is other people, unless a column is set equal to itself."""
    if not any(node in shown_reads for node in part.reads):
        return not part.keys and not part.is_optional
    equals = ((name, route) for name, values in part.equals.items() for each in values for route in each.inputs)
    return not any(route.column.lower() == name for name, route in equals)
