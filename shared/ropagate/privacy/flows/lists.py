"""The conditions of lists, as in `id not in (select id from people where not opted_in)`, wherever a list is written."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from itertools import chain

from msgspec.structs import replace

from ropagate.digest import digest
from ropagate.graph import components, reach
from ropagate.lineage.model import Condition, Match, Relation
from ropagate.lineage.sql.query.lists import NOT_NULL, PLAIN_MATCH, sense_within
from ropagate.privacy.flows.source_columns import SourceColumns
from ropagate.privacy.flows.tracing import Tracing

FILTERING = ("where", "having", "qualify", "join")


def unfolded(conditions: Iterable[Condition]) -> Iterator[Condition]:
    """Each, and after it those of its lists. What leads around a condition leads around these too."""
    for outer in conditions:
        yield outer
        for inner in outer.within:
            senses = tuple(sense_within(sense, inner.senses) for sense in outer.senses) or inner.senses
            is_incremental = outer.is_incremental
            yield replace(inner, bypasses=outer.bypasses + inner.bypasses, senses=senses, is_incremental=is_incremental)


class ListFilters:
    """What shortens a list: its filters, the tables that it is joined with, its cuts, and a further key."""

    def __init__(self, tracing: Tracing, sources: SourceColumns, watched_in: Callable[[str], Collection[str]]) -> None:
        self._nodes, self._relations, self._watched_in = tracing.project.nodes, tracing.lineage.relations, watched_in
        self._sources, self._reads = sources, tracing.lineage.reads
        self._inner_reads = {uid: _inner_reads(relation) for uid, relation in self._relations.items()}

    def of(self, relation: Relation) -> tuple[tuple[int, str, str], ...]:
        """Each with the list's sense, and with each watched category that the list holds or is shaped by."""
        by_sense: dict[int, set[str]] = defaultdict(set)
        for read, sense in relation.senses:
            by_sense[sense].add(read)
        found = {
            (sense, category, each)
            for sense, reads in by_sense.items()
            for tables in components(reads, _joins(relation, reads))
            for each in self._of_list(relation, sense, tables)
            for read in tables
            for category in self._watched_in(read)
        }
        return tuple(sorted(found))

    def _of_list(self, relation: Relation, sense: int, tables: Collection[str]) -> set[str]:
        # A table that the rows come from as well is not filtered for the list's sake.
        shared = reach(_inner_reads(relation), self._reads)
        above = {uid: self._relations[uid] for uid in reach(tables, self._bearing) - shared if uid in self._relations}
        only_lists = set(tables) - _inner_reads(relation)
        own = (each for each in _filters(relation) if sense in each.senses or _is_written_whole(each, only_lists))
        of_others = {read for read, _ in relation.senses}.difference(tables, _inner_reads(relation))
        filters = [each for each in own if not any(route.node in of_others for route in each.inputs)]
        filters += [each for uid, other in above.items() for each in _filters(other) if self._bears_on(uid, each)]
        bypasses = dict(relation.bypasses)
        least = min(bypasses.get(each, 0) for each in tables)
        joined = reach([each for each in tables if bypasses.get(each, 0) == least], self._inner_reads) - shared
        cuts = [how for node, how in relation.cuts if node in tables]
        cuts += [how for uid, other in above.items() for node, how in other.cuts if node in self._bearing[uid]]
        keys = self._keys(relation, tables)
        matches = [
            match for match in relation.matches if all(each.node in tables for side in match for each in side.columns)
        ]
        return {
            *(meaning_of(each, self._sources) for each in filters if not self._only_drops_null(each, keys)),
            *(f"in {self._nodes[uid].name.lower()}" for uid in joined if self._is_another_source(uid)),
            *(f"in {name}" for name in self._required_by(chain(matches, *(each.matches for each in above.values())))),
            *(f"cut {how}" for how in cuts),
            *(f"on {sorted(key)}" for key in keys if len(keys) > 1),
        }

    @cached_property
    def _bearing(self) -> dict[str, set[str]]:
        return {uid: self._bearing_reads(relation) for uid, relation in self._relations.items()}

    def _bearing_reads(self, relation: Relation) -> set[str]:
        """All but those of a union's branches that have nothing to do with consent or special data."""
        reads = set(relation.reads)
        if not any(map(self._watched_in, reads)):
            return reads
        bearing = _inner_reads(relation).union(filter(self._watched_in, reads), dict(relation.senses))
        met = ((a.node, b.node) for one, other in relation.matches for a in one.columns for b in other.columns)
        groups = components(reads, (pair for pair in met if reads.issuperset(pair)))
        return bearing.union(*(group for group in groups if not bearing.isdisjoint(group)))

    def _bears_on(self, node: str, condition: Condition) -> bool:
        return not condition.inputs or any(route.node in self._bearing[node] for route in condition.inputs)

    def _required_by(self, matches: Iterable[Match]) -> Iterator[str]:
        """The other sources that a list's rows must be in, if only in one branch of a union."""
        for match in matches:
            for side, other in (match, match[::-1]):
                if not other.is_optional and any(self._watched_in(each.node) for each in side.columns):
                    own = {table for each in side.columns for table, _ in self._sources.of(*each)}
                    others = {table for each in other.columns for table, _ in self._sources.of(*each)}
                    yield from others - own

    def _keys(self, relation: Relation, tables: Collection[str]) -> set[frozenset[tuple[str, str]]]:
        """What the list is looked up by, each as the columns where it starts."""
        return {
            frozenset().union(*(self._sources.of(*each) for each in side.columns))
            for match in relation.matches
            for side, other in (match, match[::-1])
            if all(each.node in tables for each in side.columns)
            if side.is_list or not any(each.node in tables for each in other.columns)
        }

    def _only_drops_null(self, condition: Condition, keys: set[frozenset[tuple[str, str]]]) -> bool:
        """A key that is null finds nobody, and `not in` needs it gone."""
        return (
            condition.plain_shape in NOT_NULL and {self._sources.of(*each.start) for each in condition.inputs} == keys
        )

    def _is_another_source(self, uid: str) -> bool:
        return not self._nodes[uid].has_query and not self._watched_in(uid)


def _inner_reads(relation: Relation) -> set[str]:
    """Those that each of its rows is in."""
    return set(relation.reads).difference(read for read, _ in relation.bypasses)


def _is_written_whole(condition: Condition, lists: Collection[str]) -> bool:
    """It has a subquery on these tables that is no plain list."""
    is_whole = bool(condition.plainly) and not (condition.within or condition.senses or condition.markers)
    return is_whole and any(route.node in lists for route in condition.inputs)


def _joins(relation: Relation, reads: set[str]) -> Iterator[tuple[str, str]]:
    """Within lists. A table that the rows come from as well meets every list."""
    own = reads - _inner_reads(relation)
    for one, other in relation.matches:
        yield from ((a.node, b.node) for a in one.columns for b in other.columns if {a.node, b.node} <= own)


def _filters(relation: Relation) -> Iterator[Condition]:
    """Those that do more than set two columns equal."""
    for each in unfolded(relation.conditions):
        drops_rows = each.clause in (*FILTERING, "intersect") or each.ranks_after is not None
        if drops_rows and each.shape != PLAIN_MATCH and not each.is_incremental:
            yield each


def meaning_of(condition: Condition, sources: SourceColumns) -> str:
    """A digest that is the same in any model, by the columns where its values start and all that is done to them."""
    shape, routes = condition.plainly or (condition.shape, condition.inputs)
    roots = {root for route in routes or condition.inputs for root in sources.of(*route.start)}
    logic = {step for route in routes for step in (*route.logic, *sources.logic_of(*route.start)) if step >= 0}
    return digest([shape, sorted(name for _, name in roots), sorted(logic)])[:16]
