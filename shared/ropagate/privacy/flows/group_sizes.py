"""Filters on a count. They keep small groups out of a report, or pick people by how often something befell them."""

from collections.abc import Mapping
from functools import cached_property

from ropagate.digest import digest
from ropagate.lineage.model import COUNT, Relation
from ropagate.lineage.sql.query.lists import PLAIN_MATCH
from ropagate.privacy.flows.lists import FILTERING


class GroupSizes:
    def __init__(self, relations: Mapping[str, Relation]) -> None:
        self._relations = relations

    def of(self, relation: Relation) -> tuple[str, ...]:
        """A digest of each."""
        found = {
            digest([each.plain_shape, each.bypasses])[:16]
            for each in relation.conditions
            if each.clause in FILTERING and not each.within and each.shape != PLAIN_MATCH and not each.is_incremental
            if any(route.start in self._counts for route in (*each.markers, *each.inputs))
        }
        return tuple(sorted(found))

    @cached_property
    def _counts(self) -> set[tuple[str, str]]:
        """The columns that are made from one."""
        counts: set[tuple[str, str]] = {COUNT}
        for node, relation in self._relations.items():
            for column in relation.columns:
                if any(route.start in counts for route in (*column.markers, *column.inputs)):
                    counts.add((node, column.name))
        return counts
