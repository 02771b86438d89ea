"""Marks the values that come through a join or a union, where which rows turn up says more than the rows hold.

`left join calendar d on d.day = p.birth_date` makes `d.day` a birth date. Lineage cannot tell a calendar from a table
of people, so it only notes what each table was matched on, and leaves a marker in its columns.
"""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace
from sqlglot import exp

from ropagate.lineage.model import MARKER, PRESENCE, ColumnRef, Input, Part, Transform
from ropagate.lineage.sql.rows import Rows
from ropagate.lineage.sql.scope import Context, Effects, PartDraft, Scope, Term
from ropagate.lineage.sql.values import Value, compute, markers_of, merge, of_columns, raised, shape_of

_ARRANGING = ("group by", "distinct", "order by")


def new_part(syntax: exp.Expr, rows: Rows, reads: Iterable[str], terms: Iterable[Term], context: Context) -> PartDraft:
    known = context.parts.get(id(syntax))
    part = PartDraft(known.marker if known else f"{MARKER}{len(context.parts)}", sorted(reads), rows, [], [])
    for term in terms:
        if term.clause not in _ARRANGING:
            (part.tests if term.is_test else part.hints).append(term.tested)
    context.parts[id(syntax)] = part
    return part


def marked(rows: Rows, part: PartDraft, context: Context) -> Rows:
    def mark(name: str, value: Value) -> Value:
        marker = Input(part.marker, name.lower(), field=PRESENCE if is_constant(value, context) else ())
        return value.with_routes((*value.inputs, marker), value.label)

    return rows.mapped(mark, {})


def is_constant(value: Value, context: Context) -> bool:
    for route in value.inputs:
        if route.node[0] != MARKER and not context.tables.is_constant(route.node, route.column):
            return False
    return True


def asked_for_presence(value: Value) -> Value:
    """`x is null` and `count(x)` say whether x's table had a row."""
    if not markers_of(value.inputs):
        return value
    return value.with_inputs(tuple([replace(r, field=PRESENCE) if r.node[0] == MARKER else r for r in value.inputs]))


def note_match(term: Value, sides: Sequence[Value], scope: Scope) -> Value | None:
    """If the term matches tables with each other: what it is, whichever of an equation's `sides` comes first."""
    parts = {route.node: scope.parts[route.node] for route in term.inputs if route.node in scope.parts}
    if len(parts) < 2:
        return None
    if sides:
        shape = shape_of("either", *sorted(side.shape for side in sides))
        term = compute("equal", [Value(sides[0].inputs + sides[1].inputs, shape)])
    for part in parts.values():
        part.keys.append(term)
    for one, other in zip(sides, sides[::-1], strict=True):
        for route in one.inputs:
            if route.node in parts and route.transform <= Transform.CARRIED:
                parts[route.node].equals.setdefault(route.column.lower(), []).append(other)
    return term


def flag_of(syntax: exp.Expr, branches: Sequence[Effects], context: Context) -> Input | None:
    """The marker for a column that says which branch a row is from, if conditions decide that."""
    meanings = [{term.meaning for term in branch.terms.values()} for branch in branches]
    everywhere = set.intersection(*meanings)
    read_by_all = set.intersection(*[set(branch.reads) for branch in branches])
    terms = [
        # A condition on a table of its own is not what tells a branch from the others.
        term if read_by_all else Term(term.clause, term.value)
        for branch in branches
        for term in branch.terms.values()
        if term.meaning not in everywhere
    ]
    reads = {node for branch in branches for node in branch.reads} - read_by_all
    if not terms and not reads:
        return None
    part = new_part(syntax, Rows(), reads, terms, context)
    part.is_optional = True
    return Input(part.marker, "", Transform.COMPUTED, PRESENCE)


def finished(drafts: Iterable[PartDraft]) -> tuple[Part, ...]:
    return tuple(
        Part(
            tuple(draft.reads),
            _shown(draft.rows) if draft.keys else (),
            _routes(draft.keys, Transform.COMPUTED),
            tuple((name, _routes(values, Transform.CARRIED)) for name, values in draft.equals.items()),
            draft.is_optional,
            _routes(draft.tests, Transform.COMPUTED) if draft.is_optional else (),
            _routes(draft.hints, Transform.COMPUTED) if draft.is_optional else (),
        )
        for draft in drafts
    )


def _shown(rows: Rows) -> tuple[ColumnRef, ...]:
    routes = [route for slot in rows.slots for route in of_columns(slot.value.inputs) if not route.groupings]
    return tuple(dict.fromkeys([ColumnRef(route.node, route.column) for route in routes]))


def _routes(values: Sequence[Value], least: Transform) -> tuple[Input, ...]:
    routes = [route for value in values for route in (*of_columns(value.inputs), *markers_of(value.inputs))]
    return merge(raised(routes, least))
