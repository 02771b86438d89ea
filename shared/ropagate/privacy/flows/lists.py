"""What shortens a list such as that of `id not in (select id from refusers)`, and so lets more people through."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import chain, product

from ropagate.digest import digest
from ropagate.graph import components, reach
from ropagate.lineage.model import Condition, Match, Relation, Side
from ropagate.lineage.sql.query.lists import NOT_NULL, PLAIN_MATCH
from ropagate.privacy.flows.conditions import AFTER_JOINS, FILTERING, meaning_of, reads_any, unfolded
from ropagate.privacy.flows.matches import KeyMatches
from ropagate.privacy.flows.source_columns import SourceColumns
from ropagate.privacy.flows.tracing import Tracing
from ropagate.privacy.model import BRANCH, Origin


class ListFilters:
    """A list's filters, the tables that it is joined with, its cuts, and a further key."""

    def __init__(self, tracing: Tracing, sources: SourceColumns, matches: KeyMatches) -> None:
        self._nodes, self._relations, self._reads = (
            tracing.project.nodes,
            tracing.lineage.relations,
            tracing.lineage.reads,
        )
        self._sources, self._watched_in, self._tested = sources, matches.watched_in, matches.tested
        self._inner_reads = {uid: _inner_reads(relation) for uid, relation in self._relations.items()}

    def of(self, relation: Relation, listed: Collection[Origin]) -> tuple[tuple[int, str, str], ...]:
        """Each with the list's sense, and with each watched category that picks the list's rows."""
        by_sense: dict[int, set[str]] = defaultdict(set)
        for read, sense in relation.senses:
            by_sense[sense].add(read)
        found: set[tuple[int, str, str]] = set()
        for sense, reads in by_sense.items():
            for tables in components(reads, _joins(relation, reads)):
                own = _own_filters(relation, sense, tables)
                routes = (route for each in own for route in each.inputs if route.node in tables)
                only_lists = tables - _inner_reads(relation)
                others = (route for each in relation.conditions for route in each.inputs if route.node in only_lists)
                tested = (route.start for route in chain(routes, others))
                logs = (origin for origin in listed if origin.node in reach(tables, self._reads))
                if categories := {origin.category for origin in self._tested(tested, tables).union(logs)}:
                    found.update(product([sense], categories, self._of_list(relation, own, tables)))
        return tuple(sorted(found))

    def _of_list(self, relation: Relation, own: list[Condition], tables: set[str]) -> Iterator[str]:
        # A table that the rows come from as well is not filtered for the list's sake.
        shared = reach(_inner_reads(relation), self._reads)
        keys = self._keys(relation, tables)
        yield from (f"on {sorted(key)}" for key in keys if len(keys) > 1)
        bypasses = dict(relation.bypasses)
        least = min(bypasses.get(each, 0) for each in tables)
        joined = reach([each for each in tables if bypasses.get(each, 0) == least], self._inner_reads) - shared
        yield from (f"in {self._nodes[uid].name.lower()}" for uid in joined if self._is_another_source(uid))

        def within(model: Relation, reads: set[str], filters: Iterable[Condition]) -> Iterator[str]:
            yield from (meaning_of(each, self._sources) for each in filters if not self._keeps_each_key(each, keys))
            yield from (f"cut {how}" for node, how in model.cuts if node in reads)
            matches = (match for match in model.matches if reads >= _nodes_of(match[0]) | _nodes_of(match[1]))
            yield from (f"in {name}" for name in self._required_by(matches))

        yield from within(relation, tables, own)
        for uid in filter(self._relations.__contains__, reach(tables, self._bearing) - shared):
            above, reads = self._relations[uid], self._bearing[uid]
            filters = (each for each in _filters(above.conditions) if not each.inputs or reads_any(each, reads))
            yield from within(above, reads, filters)
            yield from (f"less {sense} {self._sources_of([read])}" for read, sense in above.senses)
            yield from self._side_branches(uid, shared, {table for key in keys for table, _ in key})

    @cached_property
    def _bearing(self) -> dict[str, set[str]]:
        return {uid: self._bearing_reads(relation) for uid, relation in self._relations.items()}

    def _bearing_reads(self, relation: Relation) -> set[str]:
        """All but the outer joins and the branches of a union that have nothing to do with consent or special data."""
        reads = set(relation.reads)
        if not any(map(self._watched_in, reads)):
            return reads
        bearing = _inner_reads(relation).union(filter(self._watched_in, reads), dict(relation.senses))
        after_joins = (each for each in relation.conditions if each.markers or each.plain_shape in NOT_NULL)
        bearing.update(route.node for each in after_joins if each.clause in AFTER_JOINS for route in each.inputs)
        return bearing.union(*(group for group in _joined_tables(relation, bearing) if not bearing.isdisjoint(group)))

    def _side_branches(self, node: str, shared: set[str], with_keys: set[str]) -> Iterator[str]:
        """A digest of each of those others. One more only lengthens the list, but none may change or go."""
        relation, bearing = self._relations[node], self._bearing[node]
        outer = {each for match in relation.matches for side in match if side.is_optional for each in _nodes_of(side)}
        for reads in filter(bearing.isdisjoint, _joined_tables(relation, bearing)):
            above = [self._relations[uid] for uid in reach(reads, self._reads) - shared if uid in self._relations]
            filters = [each for each in _filters(relation.conditions) if reads_any(each, reads)]
            filters += [each for other in above for each in _filters(other.conditions)]
            cuts = [how for cut, how in relation.cuts if cut in reads] + [how for each in above for _, how in each.cuts]
            cuts += [sense for each in above for _, sense in each.senses]
            tables = self._sources_of(reads)
            meaning = digest([tables, sorted({meaning_of(each, self._sources) for each in filters}), sorted(cuts)])[:16]
            if reads & outer and with_keys.intersection(tables):  # The keys on the list come from it.
                yield meaning
            elif filters or cuts or not reads & outer:
                yield BRANCH + meaning

    def _sources_of(self, reads: Iterable[str]) -> list[str]:
        nodes = (self._nodes[uid] for uid in reach(reads, self._reads))
        return sorted(node.name.lower() for node in nodes if not node.has_query)

    def _required_by(self, matches: Iterable[Match]) -> Iterator[str]:
        """The other sources that a list's rows must be in, if only in one branch of a union."""
        for match in matches:
            for side, other in (match, match[::-1]):
                nodes = _nodes_of(side) if side.is_optional else _nodes_of(side) | _nodes_of(other)
                if not other.is_optional and any(map(self._watched_in, nodes)):
                    own = {table for table, _ in self._sources.of_all(side.columns)}
                    others = {table for table, _ in self._sources.of_all(other.columns)}
                    yield from others - own

    def _keys(self, relation: Relation, tables: Collection[str]) -> set[frozenset[tuple[str, str]]]:
        """What the list is looked up by, each as the columns where it starts."""
        return {
            self._sources.of_all(side.columns)
            for match in relation.matches
            for side, other in (match, match[::-1])
            if all(each.node in tables for each in side.columns)
            if side.is_list or not any(each.node in tables for each in other.columns)
        }

    def _keeps_each_key(self, condition: Condition, keys: set[frozenset[tuple[str, str]]]) -> bool:
        """It keeps one row of each, or drops the null, which finds nobody and which `not in` needs gone."""
        tested = {self._sources.of(*route.start) for route in condition.inputs}
        return tested == keys and (condition.plain_shape in NOT_NULL or condition.clause == "distinct")

    def _is_another_source(self, uid: str) -> bool:
        return not self._nodes[uid].has_query and not self._watched_in(uid)


def _nodes_of(side: Side) -> set[str]:
    return {each.node for each in side.columns}


def _inner_reads(relation: Relation) -> set[str]:
    """Those that each of its rows is in."""
    return set(relation.reads).difference(read for read, _ in relation.bypasses)


def _joined_tables(relation: Relation, bearing: set[str]) -> list[set[str]]:
    """Its reads, grouped by the joins between them. One of the others that is outer-joined stays apart."""
    met = (
        (a.node, b.node)
        for match in relation.matches
        if not any(side.is_optional and _nodes_of(side).isdisjoint(bearing) for side in match)
        for a, b in product(match[0].columns, match[1].columns)
    )
    return components(relation.reads, filter(set(relation.reads).issuperset, met))


def _own_filters(relation: Relation, sense: int, tables: set[str]) -> list[Condition]:
    """Those of the list that stand in the model which uses it."""
    inner = _inner_reads(relation)
    only_lists, of_others = tables - inner, {read for read, _ in relation.senses} - tables - inner
    # A plain list says which table it is from.
    conditions = (each for each in relation.conditions if not each.within or reads_any(each, only_lists or tables))
    own = (each for each in _filters(conditions) if sense in each.senses or _is_written_whole(each, only_lists))
    return [each for each in own if not reads_any(each, of_others)]


def _is_written_whole(condition: Condition, lists: Collection[str]) -> bool:
    """It has a subquery on these tables that is no plain list."""
    is_whole = bool(condition.plainly) and not (condition.within or condition.senses or condition.markers)
    return is_whole and reads_any(condition, lists)


def _joins(relation: Relation, reads: set[str]) -> Iterator[tuple[str, str]]:
    """Within lists. A table that the rows come from as well meets every list."""
    own = reads - _inner_reads(relation)
    for one, other in relation.matches:
        yield from ((a.node, b.node) for a in one.columns for b in other.columns if {a.node, b.node} <= own)


def _filters(conditions: Iterable[Condition]) -> Iterator[Condition]:
    """Those that do more than set two columns equal."""
    for each in unfolded(conditions):
        drops_rows = each.clause in (*FILTERING, "intersect") or each.ranks_after is not None
        if drops_rows and each.shape != PLAIN_MATCH and not each.is_incremental:
            yield each
