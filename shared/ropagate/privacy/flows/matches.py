"""The keys on which a table of consent, or of Article 9 or 10 data, meets others. They say whom a test is about."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import combinations

from ropagate.digest import digest
from ropagate.lineage.model import ColumnRef, Input, Match, Relation, Side
from ropagate.privacy.flows.propagation import Propagation
from ropagate.privacy.flows.source_columns import SourceColumns
from ropagate.privacy.flows.tracing import Tracing
from ropagate.privacy.model import KeyMatch
from ropagate.text import listing


class KeyMatches:
    def __init__(
        self, tracing: Tracing, spread: Propagation, watched: set[str], shaping: Mapping[str, set[str]]
    ) -> None:
        self._sources = SourceColumns(tracing, values_only=True)
        self._spread, self._watched, self._shaping = spread, watched, shaping
        self.watched_in, self._start = cache(self._held_by), cache(self._start_of)

    def of(self, relation: Relation) -> tuple[KeyMatch, ...]:
        matches = relation.matches if self._watched else ()
        found = {each for one, other in matches for each in self._of(one, other)}
        equations = [match for match in matches if not match[0].comparison]
        of_one_person = {_meeting(match) for match in equations if self._is_of_one_person(*match)}
        others = (match for match in equations if _meeting(match) not in of_one_person)
        return tuple(sorted(found.union(*(self._with_others(*match) for match in others))))

    def _of(self, one: Side, other: Side) -> Iterator[KeyMatch]:
        columns = (*one.columns, *other.columns)
        categories = set[str]().union(*(self.watched_in(each.node) for each in columns))
        if not categories or not (one.is_list or any(self._spread.person_keys.finds_person(*each) for each in columns)):
            return
        if one.comparison:
            yield from self._of_comparison(columns, one.comparison, categories)
            return
        (table, key), (other_table, other_key) = self._key(one), self._key(other)
        tables = " and ".join(sorted((table, other_table)))
        for category in categories:
            yield KeyMatch(category, tables, " = ".join(sorted((key, other_key))))
            for side, own, theirs in ((one, key, other_key), (other, other_key, key)) if table == other_table else ():
                if category in self._tested(side):
                    yield KeyMatch(category, f"{tables}, tested", f"{own} (the side that is tested) = {theirs}")

    def _with_others(self, one: Side, other: Side) -> Iterator[KeyMatch]:
        """A table meets itself, so that some people are tested and others come out, such as all of their household."""
        for tested, shown in ((one, other), (other, one)):
            (table, key), (other_table, other_key) = self._key(tested), self._key(shown)
            if table == other_table and (tested.is_list or self._shows_data(shown)):
                for category in self._watched & self._picking(tested) - self._picking(shown):
                    equation = f"{key} (the side that is tested) = {other_key}"
                    yield KeyMatch(category, f"{table} and others in it", equation, is_of_others=True)

    def _is_of_one_person(self, one: Side, other: Side) -> bool:
        return self._key(one) == self._key(other) and any(map(self._is_own_key, (*one.columns, *other.columns)))

    def _is_own_key(self, column: ColumnRef) -> bool:
        keys = self._spread.person_keys
        return not key.steps if (key := keys.key(*column)) else keys.finds_person(*column)

    def _shows_data(self, side: Side) -> bool:
        return any(self._spread.held_in(Input(*each)) for each in side.shows)

    def _picking(self, side: Side) -> set[str]:
        return self._tested(side) | self._tested(Side(side.picked_by, side.picked_by))

    def _of_comparison(self, columns: Iterable[ColumnRef], comparison: int, categories: set[str]) -> Iterator[KeyMatch]:
        starts = sorted({self._start((each,)) for each in columns})
        how = f"a comparison of {listing(key for _, key in starts)} ({digest(comparison)[:6]})"
        tables = sorted({table for table, _ in starts})
        for pair in combinations(tables if tables[1:] else tables * 2, 2):
            yield from (KeyMatch(category, " and ".join(pair), how) for category in categories)

    def _key(self, side: Side) -> tuple[str, str]:
        table, key = self._start(side.columns)
        treatment = sorted(set(side.treatment).union(*(self._sources.treatment_of(*each) for each in side.columns)))
        return table, f"{key} as computed ({digest(treatment)[:6]})" if treatment else key

    def _held_by(self, node: str) -> set[str]:
        held = {origin.category for contents in self._spread.held.get(node, {}).values() for origin, _ in contents}
        return self._watched.intersection(held.union(self._shaping.get(node, ())))

    def _tested(self, side: Side) -> set[str]:
        held = (self._spread.held_in(Input(*each)) for each in side.tested)
        here = {origin.category for contents in held for origin, _ in contents}
        return here.union(*(self._shaping.get(each.node, ()) for each in side.columns))

    def _start_of(self, columns: tuple[ColumnRef, ...]) -> tuple[str, str]:
        """The table and the columns where these values start. Below a union, the first table stands for all."""
        roots = frozenset[tuple[str, str]]().union(*(self._sources.of(*each) for each in columns))
        table, _ = min(roots, default=("", ""))
        return table, f"{table}.{' or '.join(sorted({name for _, name in roots}))}"


def _meeting(match: Match) -> object:
    """The same for each equation of one join or one subquery."""
    return frozenset((side.parts, side.tested, side.columns[0].node, side.is_list) for side in match)
