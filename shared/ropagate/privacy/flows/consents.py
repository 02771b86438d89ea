"""The tests of consent that all of a table's rows have passed, and those that only all of a column's values have."""

from collections.abc import Iterable, Mapping

from ropagate.lineage.model import Column, Input, Relation, Sieve
from ropagate.privacy.category_names import CONSENT
from ropagate.privacy.flows.conditions import FILTERING, unfolded
from ropagate.privacy.flows.propagation import Propagation
from ropagate.privacy.model import Origin

# Its origin, and its shape.
Consents = frozenset[tuple[Origin, int]]

_NONE: Consents = frozenset()


class PassedConsents:
    def __init__(self, relations: Mapping[str, Relation], spread: Propagation) -> None:
        self._spread = spread
        self._of_rows: dict[str, Consents] = {}
        self._of_values: dict[str, dict[str, Consents]] = {}
        for node, relation in relations.items() if CONSENT in spread.in_use else ():
            self._add(node, relation)

    def of_rows(self, node: str) -> tuple[tuple[Origin, int], ...]:
        return tuple(sorted(self._of_rows.get(node, ())))

    def of_values(self, node: str, column: str) -> tuple[tuple[Origin, int], ...]:
        """Less those of the rows."""
        return tuple(sorted(self._of_values.get(node, {}).get(column, ())))

    def _add(self, node: str, relation: Relation) -> None:
        lists, bypassed = {read for read, _ in relation.senses}, dict(relation.bypasses)
        own = (
            (route, each.plain_shape)
            for each in unfolded(relation.conditions)
            if each.clause in FILTERING and not each.within and not each.is_incremental
            if each.senses or not each.bypasses
            for route in each.inputs
        )
        rows = self._of_rows[node] = self._passed(
            (read for read in relation.reads if read in lists or read not in bypassed), own
        )
        sieves = [self._of_sieve(each) for each in relation.sieves]
        above = (self._of_values.get(read) or self._of_rows.get(read, rows) - rows for read in relation.reads)
        if any(sieves) or any(above):
            found = {column.name: self._of_column(node, column, sieves) - rows for column in relation.columns}
            self._of_values[node] = {name: each for name, each in found.items() if each}

    def _of_sieve(self, sieve: Sieve) -> Consents:
        return self._passed(sieve.reads, ((Input(*ref), shape) for ref, shape in sieve.tests))

    def _passed(self, reads: Iterable[str], tests: Iterable[tuple[Input, int]]) -> Consents:
        found = ((origin, shape) for route, shape in tests for origin in self._origins(route))
        own = frozenset((origin.folded, shape) for origin, shape in found if origin.category == CONSENT)
        return own.union(*(self._of_rows.get(read, ()) for read in reads))

    def _of_column(self, node: str, column: Column, sieves: list[Consents]) -> Consents:
        by_route = [
            self._of_rows.get(route.node, _NONE).union(
                self._of_values.get(route.node, {}).get(route.column, ()), *(sieves[each] for each in route.sieves)
            )
            for route in column.inputs
            if route.node != node and any(origin.category != CONSENT for origin in self._origins(route))
        ]
        return by_route[0].intersection(*by_route[1:]) if by_route else _NONE

    def _origins(self, route: Input) -> Iterable[Origin]:
        return (origin for origin, _ in self._spread.held_in(route))
