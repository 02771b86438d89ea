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
    if not context.effects.matches:
        return ()
    found = map(_Sides(context, outputs).of, context.effects.matches.values())
    return tuple(dict.fromkeys(match for match in found if match[0].columns and match[1].columns))


class _Sides:
    def __init__(self, context: Context, outputs: Rows) -> None:
        self._tested, self._shown = _tested_by_part(context), _by_part(slot.value for slot in outputs.slots)
        self._optional = {part.marker for part in context.parts.values() if part.is_optional}
        self._of_all_rows = _refs(
            each for term in _own_tests(context) if not term.bypasses for each in term.value.inputs
        )
        # By part, the values that its rows must be equal to.
        self._met: dict[str, list[Value]] = defaultdict(list)
        for draft in context.effects.matches.values():
            for value, other in ((draft.one, draft.other), (draft.other, draft.one)):
                if not (draft.comparison or draft.is_optional or _nearest_part(other) in self._optional):
                    for marker in _parts_of(value):
                        self._met[marker].append(other)

    def of(self, draft: MatchDraft) -> Match:
        return self._side(draft, draft.one, draft.other, draft.subquery), self._side(
            draft, draft.other, draft.one, None
        )

    def _side(self, draft: MatchDraft, value: Value, other: Value, subquery: Effects | None) -> Side:
        parts, own = _parts_of(value), _refs(subquery.tested()) if subquery else set()
        picked_by = self._further(parts, other) if parts else () if subquery else self._of_all_rows
        return Side(
            columns=tuple(sorted(_refs(value.inputs))),
            tested=tuple(sorted(own.union(*(self._tested[marker] for marker in parts)))),
            is_list=subquery is not None,
            treatment=tuple(sorted(treatment_of(of_columns(value.inputs)))),
            comparison=draft.comparison,
            is_optional=draft.is_optional if subquery else _nearest_part(value) in self._optional,
            shows=tuple(sorted(set().union(*(self._shown[marker] for marker in parts - _parts_of(other))))),
            picked_by=tuple(sorted(picked_by)),
            parts=tuple(sorted(parts)),
        )

    def _further(self, parts: set[str], other: Value) -> set[ColumnRef]:
        opposite = _parts_of(other)
        met = [
            each for part in parts for each in self._met[part] if each is not other and not opposite & _parts_of(each)
        ]
        tests = (self._tested[part] for each in met for part in _parts_of(each))
        return _refs(route for each in met for route in each.inputs).union(*tests)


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
        if markers := _parts_of(value):
            columns = _refs(value.inputs)
            for marker in markers:
                found[marker] |= columns
    return found


def _nearest_part(value: Value) -> str:
    """Each join adds its marker after those of the joins before."""
    return next((route.node for route in reversed(value.inputs) if route.node[0] == MARKER), "")


def _parts_of(value: Value) -> set[str]:
    return {route.node for route in value.inputs if route.node[0] == MARKER}


def _refs(routes: Iterable[Input]) -> set[ColumnRef]:
    return {ColumnRef(route.node, route.column) for route in of_columns(tuple(routes))}
