"""What a query sets equal to what, and which side of that its filters test.

`where a.opted_in` reads the same in every self-join. Only the side that it stands on says whose consent it is.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ropagate.lineage.model import MARKER, ColumnRef, Input, Match, Side, Transform
from ropagate.lineage.sql.rows import Rows
from ropagate.lineage.sql.scope import Context, Effects, MatchDraft, Term
from ropagate.lineage.sql.values import ROWS, Value, of_columns, shape_of

HASHED = -1
_TIDYING = frozenset(-shape_of(f"{name} this", 0) for name in ("lower", "upper", "trim"))


def treatment_of(routes: Iterable[Input]) -> set[int]:
    """What is done to a key, after which it may meet another person's."""
    computed = [route for route in routes if route.transform >= Transform.COMPUTED]
    hashed = {HASHED for route in computed if route.transform is Transform.DIGESTED}
    return hashed.union(step for route in computed for step in route.logic if step < 0) - _TIDYING


def matches_of(context: Context, outputs: Rows) -> tuple[Match, ...]:
    drafts = list(context.effects.matches.values())
    if not drafts:
        return ()
    tested, shown = _tested_by_part(context), _by_part(slot.value for slot in outputs.slots)
    optional = {part.marker for part in context.parts.values() if part.is_optional}
    met: dict[str, list[Value]] = defaultdict(list)
    for draft in (each for each in drafts if not each.comparison and not each.is_optional):
        for value, other in ((draft.one, draft.other), (draft.other, draft.one)):
            for marker in _parts_of(value) if _nearest_part(other) not in optional else ():
                met[marker].append(other)

    plain = [term.value for term in _own_tests(context) if not term.bypasses]

    def around(value: Value, other: Value, is_list: bool) -> set[ColumnRef]:
        parts, opposite = _parts_of(value), _parts_of(other)
        if not parts:
            return set() if is_list else {ref for each in plain for ref in _refs(each.inputs)}
        further = [each for part in parts for each in met[part] if each is not other and not opposite & _parts_of(each)]
        tests = (tested[part] for each in further for part in _parts_of(each))
        return _refs(route for each in further for route in each.inputs).union(*tests)

    def side(draft: MatchDraft, value: Value, other: Value, subquery: Effects | None) -> Side:
        parts, own = _parts_of(value), _refs(subquery.tested()) if subquery else set()
        return Side(
            tuple(sorted(_refs(value.inputs))),
            tuple(sorted(own.union(*(tested[marker] for marker in parts)))),
            subquery is not None,
            tuple(sorted(treatment_of(of_columns(value.inputs)))),
            draft.comparison,
            draft.is_optional if subquery else _nearest_part(value) in optional,
            tuple(sorted(set().union(*(shown[marker] for marker in parts - _parts_of(other))))),
            tuple(sorted(around(value, other, subquery is not None))),
            tuple(sorted(parts)),
        )

    found = (
        (side(each, each.one, each.other, each.subquery), side(each, each.other, each.one, None)) for each in drafts
    )
    return tuple(dict.fromkeys(match for match in found if match[0].columns and match[1].columns))


def _own_tests(context: Context) -> Iterator[Term]:
    """What a subquery tests is not tested of the outer row."""
    tests = (term for term in context.effects.terms.values() if term.is_test)
    return (term for term in tests if all(route.column != ROWS for route in term.value.inputs))


def _tested_by_part(context: Context) -> dict[str, set[ColumnRef]]:
    tested = _by_part(term.value for term in _own_tests(context))
    for part in context.parts.values():
        tested[part.marker].update(ref for test in part.tests for ref in _refs(test.inputs))
    return tested


def _by_part(values: Iterable[Value]) -> dict[str, set[ColumnRef]]:
    found: dict[str, set[ColumnRef]] = defaultdict(set)
    for value in values:
        for marker in _parts_of(value):
            found[marker] |= _refs(value.inputs)
    return found


def _nearest_part(value: Value) -> str:
    """Each join adds its marker after those of the joins before."""
    return next((route.node for route in reversed(value.inputs) if route.node[0] == MARKER), "")


def _parts_of(value: Value) -> set[str]:
    return {route.node for route in value.inputs if route.node[0] == MARKER}


def _refs(routes: Iterable[Input]) -> set[ColumnRef]:
    return {ColumnRef(route.node, route.column) for route in of_columns(tuple(routes))}
