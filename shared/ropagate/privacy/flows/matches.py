"""The keys on which a table of consent, or of Article 9 or 10 data, meets others. They say whom a test is about."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import combinations, starmap

from ropagate.digest import digest
from ropagate.lineage.model import ColumnRef, Input, Match, Relation, Side
from ropagate.lineage.sql.query.matches import HASHED
from ropagate.privacy.flows.propagation import Propagation
from ropagate.privacy.flows.shaping import inherited
from ropagate.privacy.flows.source_columns import SourceColumns
from ropagate.privacy.flows.tracing import Tracing
from ropagate.privacy.model import KeyMatch, Origin, RowCondition
from ropagate.text import listing


class KeyMatches:
    def __init__(
        self, tracing: Tracing, spread: Propagation, watched: set[str], conditions: Mapping[str, Iterable[RowCondition]]
    ) -> None:
        self._sources = SourceColumns(tracing, values_only=True)
        self._spread, self._watched = spread, watched
        own = {node: {each.origin for each in found if each.category in watched} for node, found in conditions.items()}
        self._shaping = inherited(tracing.lineage, own)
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
        (table, key), (other_table, other_key) = self._keys(one, other)
        tables = " and ".join(sorted((table, other_table)))
        for category in categories:
            yield KeyMatch(category, tables, " = ".join(sorted((key, other_key))))
            for side, own, theirs in ((one, key, other_key), (other, other_key, key)) if table == other_table else ():
                if any(
                    origin.category == category
                    for origin in self.tested(side.tested, [each.node for each in side.columns])
                ):
                    yield KeyMatch(category, f"{tables}, tested", f"{own} (the side that is tested) = {theirs}")

    def _with_others(self, one: Side, other: Side) -> Iterator[KeyMatch]:
        """A table meets itself, so that some people are tested and others come out, such as all of their household."""
        for tested, shown in ((one, other), (other, one)):
            (table, key), (other_table, other_key) = self._keys(tested, shown)
            if table == other_table and (not tested.is_optional if tested.is_list else self._shows_data(shown)):
                equation = f"{key} (the side that is tested) = {other_key}"
                for origin in self._picking(tested) - self._picking(shown):
                    yield KeyMatch(origin.category, f"{table} and others in it", equation, is_of_others=True)

    def _is_of_one_person(self, one: Side, other: Side) -> bool:
        return len(set(self._keys(one, other))) == 1 and any(map(self._is_own_key, (*one.columns, *other.columns)))

    def _is_own_key(self, column: ColumnRef) -> bool:
        keys = self._spread.person_keys
        return not key.steps if (key := keys.key(*column)) else keys.finds_person(*column)

    def _shows_data(self, side: Side) -> bool:
        return any(self._spread.held_in(Input(*each)) for each in side.shows)

    def _picking(self, side: Side) -> set[Origin]:
        return self.tested((*side.tested, *side.picked_by), (node for node, _ in (*side.columns, *side.picked_by)))

    def _of_comparison(self, columns: Iterable[ColumnRef], comparison: int, categories: set[str]) -> Iterator[KeyMatch]:
        starts = sorted({self._start((each,)) for each in columns})
        how = f"a comparison of {listing(key for _, key in starts)} ({digest(comparison)[:6]})"
        tables = sorted({table for table, _ in starts})
        for pair in combinations(tables if tables[1:] else tables * 2, 2):
            yield from (KeyMatch(category, " and ".join(pair), how) for category in categories)

    def _keys(self, *sides: Side) -> Iterator[tuple[str, str]]:
        """For each, its table and its key. The same hash on both sides meets the same people."""
        one, other = ({*side.treatment}.union(*starmap(self._sources.treatment_of, side.columns)) for side in sides)
        for side, treatment in zip(sides, ((), ()) if one == other and HASHED in one else (one, other), strict=True):
            table, key = self._start(side.columns)
            yield table, f"{key} as computed ({digest(sorted(treatment))[:6]})" if treatment else key

    def _held_by(self, node: str) -> set[str]:
        held = {origin for contents in self._spread.held.get(node, {}).values() for origin, _ in contents}
        return self._watched.intersection(origin.category for origin in held.union(self._shaping.get(node, ())))

    def tested(self, columns: Iterable[tuple[str, str]], nodes: Iterable[str]) -> set[Origin]:
        """The watched data that these columns hold, and that shapes these nodes."""
        held = (origin for each in columns for origin, _ in self._spread.held_in(Input(*each)))
        here = {origin for origin in held if origin.category in self._watched}
        return here.union(*(self._shaping.get(node, ()) for node in nodes))

    def _start_of(self, columns: tuple[ColumnRef, ...]) -> tuple[str, str]:
        """The table and the columns where these values start. Below a union, the first table stands for all."""
        roots = self._sources.of_all(columns)
        table, _ = min(roots, default=("", ""))
        return table, f"{table}.{' or '.join(sorted({name for _, name in roots}))}"


def _meeting(match: Match) -> object:
    """The same for each equation of one join or one subquery."""
    return frozenset((side.parts, side.tested, side.columns[0].node, side.is_list) for side in match)
