"""The conditions of lists, as in `id not in (select id from people where not opted_in)`, wherever a list is written."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator

from msgspec.structs import replace

from ropagate.graph import components, reach
from ropagate.lineage.model import Condition, Relation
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
        above = [self._relations[uid] for uid in reach(tables, self._reads) - shared if uid in self._relations]
        own = (each for each in _filters(relation) if sense in each.senses)
        of_others = {read for read, _ in relation.senses}.difference(tables, _inner_reads(relation))
        filters = [each for each in own if not any(route.node in of_others for route in each.inputs)]
        filters += [each for other in above for each in _filters(other)]
        bypasses = dict(relation.bypasses)
        least = min(bypasses.get(each, 0) for each in tables)
        joined = reach([each for each in tables if bypasses.get(each, 0) == least], self._inner_reads) - shared
        cuts = [how for node, how in relation.cuts if node in tables] + [how for each in above for _, how in each.cuts]
        keys = self._keys(relation, tables)
        return {
            *(str(each.plain_shape) for each in filters if not self._only_drops_null(each, keys)),
            *(f"in {self._nodes[uid].name.lower()}" for uid in joined if self._is_another_source(uid)),
            *(f"cut {how}" for how in cuts),
            *(f"on {sorted(key)}" for key in keys if len(keys) > 1),
        }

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


def _joins(relation: Relation, reads: set[str]) -> Iterator[tuple[str, str]]:
    """Within lists. A table that the rows come from as well meets every list."""
    own = reads - _inner_reads(relation)
    for one, other in relation.matches:
        yield from ((a.node, b.node) for a in one.columns for b in other.columns if {a.node, b.node} <= own)


def _filters(relation: Relation) -> Iterator[Condition]:
    """Those that do more than set two columns equal."""
    for each in unfolded(relation.conditions):
        if each.clause in FILTERING and each.shape != PLAIN_MATCH and not each.is_incremental:
            yield each
