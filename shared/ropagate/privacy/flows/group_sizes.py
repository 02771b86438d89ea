"""Filters on a count. They keep small groups out of a report, or pick people by how often something befell them."""

from collections.abc import Mapping
from functools import cached_property

from ropagate.digest import digest
from ropagate.lineage.model import COUNT, Condition, Relation
from ropagate.lineage.sql.query.lists import PLAIN_MATCH
from ropagate.privacy.flows.conditions import FILTERING, unfolded
from ropagate.privacy.flows.source_columns import SourceColumns
from ropagate.privacy.model import AT_LEAST


class GroupSizes:
    def __init__(self, relations: Mapping[str, Relation], sources: SourceColumns) -> None:
        self._relations, self._sources = relations, sources

    def of(self, relation: Relation) -> dict[str, int]:
        """The meaning of each, and how many union branches and outer joins lead around it."""
        found = {
            (self._meaning(each), each.bypasses)
            for each in unfolded(relation.conditions)
            if each.clause in FILTERING and not each.within and each.shape != PLAIN_MATCH and not each.is_incremental
            if any(route.start in self._counts for route in (*each.markers, *each.inputs))
        }
        return dict(sorted(found))

    def _meaning(self, condition: Condition) -> str:
        if not condition.least or condition.senses:
            return digest([condition.plain_shape, condition.bypasses])[:16]
        shape, least = condition.least
        counted = sorted({name for _, name in self._sources.behind(condition.inputs)})
        shape = shape or max(self._counts.get(route.start, 0) for route in (*condition.markers, *condition.inputs))
        return f"{digest([shape, counted, condition.bypasses])[:16]}{AT_LEAST}{least}"

    @cached_property
    def _counts(self) -> dict[tuple[str, str], int]:
        """The columns that are made from one, each with the shape of the last expression on its way."""
        counts: dict[tuple[str, str], int] = {COUNT: 0}
        for node, relation in self._relations.items():
            for column in relation.columns:
                if shapes := [counts[each.start] for each in (*column.markers, *column.inputs) if each.start in counts]:
                    counts[node, column.name] = column.shape or max(shapes)
        return counts
