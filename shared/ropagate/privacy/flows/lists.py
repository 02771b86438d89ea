"""The conditions of lists, as in `id not in (select id from people where not opted_in)`, wherever a list is written."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from ropagate.graph import reach
from ropagate.lineage.model import Condition, Relation
from ropagate.lineage.sql.query.lists import PLAIN_MATCH, sense_within

FILTERING = ("where", "having", "qualify", "join")


def unfolded(conditions: Iterable[Condition]) -> Iterator[Condition]:
    """Each, and after it those of its lists. What leads around a condition leads around these too."""
    for outer in conditions:
        yield outer
        for inner in unfolded(outer.within) if outer.within else ():
            senses = tuple(sense_within(sense, inner.senses) for sense in outer.senses) or inner.senses
            is_incremental = outer.is_incremental
            yield replace(inner, bypasses=outer.bypasses + inner.bypasses, senses=senses, is_incremental=is_incremental)


class ListFilters:
    def __init__(self, relations: Mapping[str, Relation]) -> None:
        self._relations = relations
        self._reads = {uid: relation.reads for uid, relation in relations.items()}

    def of(self, relation: Relation) -> tuple[tuple[int, int], ...]:
        """Each sense, with a digest of each filter on its lists."""
        found = {(sense, each.plain_shape) for each in _filters(relation) for sense in each.senses}
        bypassed = dict(relation.bypasses)
        # A table that the rows come from as well is not filtered for the list's sake.
        shared = reach(set(relation.reads) - bypassed.keys(), self._reads) if relation.senses else set()
        for read, sense in relation.senses:
            above = (reach([read], self._reads) - shared) & self._relations.keys()
            found |= {(sense, each.plain_shape) for uid in above for each in _filters(self._relations[uid])}
        return tuple(sorted(found))


def _filters(relation: Relation) -> Iterator[Condition]:
    """Those that do more than set two columns equal."""
    for each in unfolded(relation.conditions):
        if each.clause in FILTERING and each.shape != PLAIN_MATCH and not each.is_incremental:
            yield each
