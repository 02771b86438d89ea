"""What a query sets equal to what, and which side of that its filters test.

`where a.opted_in` reads the same in every self-join. Only the side that it stands on says whose consent it is.
"""

from collections import defaultdict
from collections.abc import Iterable

from ropagate.lineage.model import MARKER, ColumnRef, Input, Match, Side
from ropagate.lineage.sql.scope import Context, Effects
from ropagate.lineage.sql.values import Value, of_columns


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

    def side(value: Value, subquery: Effects | None) -> Side:
        own = _refs(subquery.tested()) if subquery else set()
        own.update(*(tested[marker] for marker in _parts_of(value)))
        return Side(tuple(sorted(_refs(value.inputs))), tuple(sorted(own)), subquery is not None)

    found = ((side(each.one, each.subquery), side(each.other, None)) for each in effects.matches.values())
    return tuple(dict.fromkeys(match for match in found if match[0].columns and match[1].columns))


def _parts_of(value: Value) -> set[str]:
    return {route.node for route in value.inputs if route.node[0] == MARKER}


def _refs(routes: Iterable[Input]) -> set[ColumnRef]:
    return {ColumnRef(route.node, route.column) for route in of_columns(tuple(routes))}
