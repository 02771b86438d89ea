"""What a query sets equal to what, and which side of that its filters test.

`where a.opted_in` reads the same in every self-join. Only the side that it stands on says whose consent it is.
"""

from collections import defaultdict
from collections.abc import Iterable

from ropagate.lineage.model import MARKER, ColumnRef, Input, Match, Side, Transform
from ropagate.lineage.sql.scope import Context, Effects
from ropagate.lineage.sql.values import Value, of_columns, shape_of

_TIDYING = frozenset(-shape_of(f"{name} this", 0) for name in ("lower", "upper", "trim"))


def treatment_of(routes: Iterable[Input]) -> set[int]:
    """What is done to a key, after which it may meet another person's."""
    computed = (route for route in routes if route.transform >= Transform.COMPUTED)
    return {step for route in computed for step in route.logic if step < 0} - _TIDYING


def matches_of(context: Context) -> tuple[Match, ...]:
    effects = context.effects
    if not effects.matches:
        return ()
    tested: dict[str, set[ColumnRef]] = defaultdict(set)
    for part in context.parts.values():
        tested[part.marker].update(ref for test in part.tests for ref in _refs(test.inputs))
    for term in effects.terms.values():
        for marker in _parts_of(term.value) if term.is_test else ():
            tested[marker].update(_refs(term.value.inputs))

    def side(value: Value, subquery: Effects | None, comparison: int) -> Side:
        own = _refs(subquery.tested()) if subquery else set()
        own.update(*(tested[marker] for marker in _parts_of(value)))
        columns, treatment = sorted(_refs(value.inputs)), sorted(treatment_of(of_columns(value.inputs)))
        return Side(tuple(columns), tuple(sorted(own)), subquery is not None, tuple(treatment), comparison)

    found = (
        (side(one, subquery, how), side(other, None, how)) for one, other, subquery, how in effects.matches.values()
    )
    return tuple(dict.fromkeys(match for match in found if match[0].columns and match[1].columns))


def _parts_of(value: Value) -> set[str]:
    return {route.node for route in value.inputs if route.node[0] == MARKER}


def _refs(routes: Iterable[Input]) -> set[ColumnRef]:
    return {ColumnRef(route.node, route.column) for route in of_columns(tuple(routes))}
