"""Filters on unmarked columns that are part of a condition on consent, or on Article 9 or 10 data.

In a log of consent, the purpose and the expiry say what was agreed to. In a list of codes that diagnoses are matched
with, the chapter says which diagnoses count.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from ropagate.digest import digest
from ropagate.graph import reach
from ropagate.lineage.model import ColumnRef, Condition, Match, Relation
from ropagate.lineage.sql.query.lists import PLAIN_MATCH
from ropagate.lineage.sql.values import LEFT_OUT
from ropagate.privacy.category_names import CONSENT
from ropagate.privacy.flows.conditions import FILTERING, meaning_of, unfolded
from ropagate.privacy.flows.propagation import Propagation
from ropagate.privacy.flows.source_columns import SourceColumns
from ropagate.privacy.flows.tracing import Tracing
from ropagate.privacy.model import LISTED, Origin

_NAMED_FOR_CONSENT = re.compile(r"consent|opt_?(?:in|out)|permission|preference|suppress|unsubscri")

# The origin whose condition it is part of, and a digest of the filter.
Filter = tuple[Origin, str]


class UnmarkedFilters:
    def __init__(self, tracing: Tracing, sources: SourceColumns, spread: Propagation, watched: Collection[str]) -> None:
        self._nodes, self._relations = tracing.project.nodes, tracing.lineage.relations
        self._sources, self._spread, self._watched = sources, spread, watched
        self._reads = tracing.lineage.reads
        self.logs = self._find_logs()

    def of(self, relation: Relation) -> tuple[Filter, ...]:
        if not self._watched:
            return ()
        conditions = list(unfolded(relation.conditions))
        found = {*self._on_logs(conditions), *self._beside_keys(relation), *self._on_code_lists(conditions)}
        found.update((origin, LISTED) for origin in self._left_out_by(relation))
        return tuple(sorted(found))

    def _left_out_by(self, relation: Relation) -> set[Origin]:
        """The consent in the logs whose people it leaves out. To be on a suppression list is to have refused."""
        lists = {read for read, sense in relation.senses if sense == LEFT_OUT} if self.logs else set()
        keys = (each for match in (relation.matches if lists else ()) for each in _columns(match) if each.node in lists)
        return {origin for table, _ in self._sources.of_all(keys) for origin in self.logs.get(table, ())}

    def bypasses(self, relation: Relation) -> tuple[tuple[str, int], ...]:
        """For each filter on a log: how many union branches and outer joins lead around it."""
        found = (
            (logic, each.bypasses)
            for each in (unfolded(relation.conditions) if self.logs else ())
            for _, logic in self._on_logs([each])
        )
        return tuple(sorted(dict(sorted(found, reverse=True)).items()))

    def _find_logs(self) -> dict[str, list[Origin]]:
        """A log has a column of consent, and either its name says so or it holds no other personal data but keys."""
        by_node: dict[str, list[Origin]] = defaultdict(list)
        for origin in self._spread.origins:
            by_node[origin.node].append(origin)
        logs: dict[str, list[Origin]] = {}
        for uid, origins in by_node.items():
            name, consents = self._nodes[uid].name.lower(), [each for each in origins if each.category == CONSENT]
            has_no_other = all(each.category in (CONSENT, "person_id") for each in origins)
            if consents and (has_no_other or _NAMED_FOR_CONSENT.search(name)):
                logs.setdefault(name, []).extend(each.folded for each in consents)
        return logs

    def _on_logs(self, conditions: list[Condition]) -> Iterator[Filter]:
        for table, logic in self._filters(conditions) if self.logs else ():
            yield from ((origin, logic) for origin in self.logs.get(table, ()))

    def _beside_keys(self, relation: Relation) -> Iterator[Filter]:
        """Where a log meets a table on a person's key, what else they are compared on: `c.given_at <= o.sent_at`."""
        keys, matches = self._spread.person_keys, relation.matches if self.logs else ()
        of_keys = {match for match in matches if any(keys.finds_person(*each) for each in _columns(match))}
        meeting = {each.node for match in of_keys for each in _columns(match)}
        for match in matches:
            if match not in of_keys and meeting.issuperset(each.node for each in _columns(match)):
                roots = [sorted(self._sources.of_all(side.columns)) for side in match]
                sides = [(own, side.treatment) for own, side in zip(roots, match, strict=True)]
                logic = digest([match[0].comparison, sides if match[0].comparison else sorted(sides)])[:16]
                yield from ((origin, logic) for table, _ in chain(*roots) for origin in self.logs.get(table, ()))

    def _on_code_lists(self, conditions: list[Condition]) -> Iterator[Filter]:
        for match in filter(_picks_by_a_match, conditions):
            routes = match.inputs
            tested = {origin.folded for origin, _ in self._spread.through(routes) if origin.category in self._watched}
            # Where a key is marked as consent, it meets tables of people that are no lists.
            is_special = any(origin.category != CONSENT for origin in tested)
            lists = [route for route in routes if self._may_list_codes(route.node, is_special)] if tested else []
            names = {table for table, _ in self._sources.behind(lists)}
            above = reach({route.node for route in lists}, self._reads) & self._relations.keys()
            found = {logic for table, logic in self._filters(conditions if lists else ()) if table in names}
            for uid in above:
                found |= {logic for _, logic in self._filters(unfolded(self._relations[uid].conditions))}
                # The codes that a seed lists are as much part of the condition as those that stand in SQL.
                found |= {self._nodes[uid].checksum[:16]} - {""}
            yield from ((origin, logic) for origin in tested for logic in found)

    def _may_list_codes(self, node: str, also_with_keys: bool) -> bool:
        return node not in self._spread.held and (also_with_keys or not self._spread.person_keys.keys.get(node))

    def _filters(self, conditions: Iterable[Condition]) -> Iterator[tuple[str, str]]:
        found = (filter_of(each, self._sources) for each in conditions if self._is_on_unmarked_columns(each))
        return filter(None, found)

    def _is_on_unmarked_columns(self, condition: Condition) -> bool:
        keys = self._spread.person_keys
        others = [route for route in condition.inputs if not keys.finds_person(route.node, route.column)]
        return (
            condition.clause in FILTERING
            and not condition.within
            and not condition.is_incremental
            and condition.ranks_after is None
            and not self._spread.through(condition.inputs)
            # Neither a match on keys alone, nor a test of a row's number.
            and bool(others)
            and not any(ColumnRef(route.node, route.column) in keys for route in others)
        )


def filter_of(condition: Condition, sources: SourceColumns) -> tuple[str, str] | None:
    """If it is on one table's columns: that table's name, and a digest that is the same in any model."""
    tables = {table for table, _ in sources.behind(condition.inputs)}
    return (tables.pop(), meaning_of(condition, sources)) if len(tables) == 1 else None


def _columns(match: Match) -> tuple[ColumnRef, ...]:
    return (*match[0].columns, *match[1].columns)


def _picks_by_a_match(condition: Condition) -> bool:
    """An outer join to a list of codes only spells them out."""
    is_match = condition.clause in FILTERING and (condition.shape == PLAIN_MATCH or not condition.markers)
    is_picking = bool(condition.senses) or not condition.bypasses
    return is_match and is_picking and not condition.within and not condition.is_incremental
