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
from ropagate.lineage.model import ColumnRef, Condition, Input, Match, Relation
from ropagate.lineage.sql.query.lists import PLAIN_MATCH
from ropagate.privacy.category_names import CONSENT
from ropagate.privacy.flows.lists import FILTERING, meaning_of, unfolded
from ropagate.privacy.flows.propagation import Propagation
from ropagate.privacy.flows.source_columns import SourceColumns
from ropagate.privacy.flows.tracing import Tracing
from ropagate.privacy.model import Origin

_WINDOW = re.compile(r"\bover\b", re.IGNORECASE)
_NAMED_FOR_CONSENT = re.compile(r"consent|opt_?(?:in|out)|permission|preference")

# The origin whose condition it is part of, and a digest of the filter.
Filter = tuple[Origin, str]


class UnmarkedFilters:
    def __init__(self, tracing: Tracing, sources: SourceColumns, spread: Propagation, watched: Collection[str]) -> None:
        self._nodes, self._relations = tracing.project.nodes, tracing.lineage.relations
        self._sources, self._spread, self._watched = sources, spread, watched
        self._reads = tracing.lineage.reads
        self._logs = self._logs_of_consent()

    def of(self, relation: Relation) -> tuple[Filter, ...]:
        if not self._watched:
            return ()
        conditions = list(unfolded(relation.conditions))
        found = {*self._on_logs(conditions), *self._beside_keys(relation), *self._on_code_lists(conditions)}
        return tuple(sorted(found))

    def bypasses(self, relation: Relation) -> tuple[tuple[str, int], ...]:
        """For each filter on a log: how many union branches and outer joins lead around it."""
        found = (
            (logic, each.bypasses)
            for each in (unfolded(relation.conditions) if self._logs else ())
            for _, logic in self._on_logs([each])
        )
        return tuple(sorted(dict(sorted(found, reverse=True)).items()))

    def rankings(self, node: str) -> tuple[Filter, ...]:
        """Whether the latest record of consent counts, or any, decides who is taken to have consented."""
        found: set[Filter] = set()
        conditions = list(unfolded(self._relations[node].conditions)) if CONSENT in self._watched else []
        for condition in (each for each in conditions if not each.is_incremental and not each.within):
            windows = sorted(
                column.shape
                for route in condition.inputs
                for column in (self._relations[route.node].columns if route.node in self._spread.held else ())
                if column.name == route.column and _WINDOW.search(column.expression)
            )
            if condition.ranks_after is not None or windows:
                # An ephemeral model's window is in the condition's shape already.
                is_inlined = all(self._nodes[route.node].is_ephemeral for route in condition.inputs)
                found.update(self._ranking(condition, [] if is_inlined else windows))
            elif condition.clause == "group by":
                earlier = [route for each in conditions if _may_hide_records(each) for route in each.inputs]
                found.update(self._summary_of_a_log(condition, earlier))
        return tuple(sorted(found))

    def _ranking(self, condition: Condition, windows: list[int]) -> Iterator[Filter]:
        # Ranking by consent, or only the records that give it, lets no withdrawal count.
        keys = {origin for origin, _ in self._spread.through((*condition.inputs, *(condition.ranks_after or ())))}
        columns = sorted({name for route in condition.inputs for _, name in self._sources.of(*route.start)})
        columns += ["to the day"] * any(map(self._sources.is_cut_to_day, condition.inputs))
        for origin in self._consents_beside(condition):
            earlier = self._tested_before(origin, condition, condition.ranks_after or ())
            yield origin.folded, digest([condition.shape, windows, columns, origin in keys, earlier])[:16]

    def _summary_of_a_log(self, key: Condition, where: list[Input]) -> Iterator[Filter]:
        """As by `arg_max(granted, given_at)` for each person."""
        for origin in self._consents_beside(key) if not self._spread.through(key.inputs) else ():
            if self._is_in_a_log(origin):
                yield origin.folded, digest(self._tested_before(origin, key, where))[:16]

    def _tested_before(self, origin: Origin, condition: Condition, routes: Iterable[Input]) -> list[str]:
        """In a log, a filter that comes first may hide a withdrawal: the columns that such filters test."""
        if not self._is_in_a_log(origin):
            return []
        above = reach({route.node for route in condition.inputs}, self._reads) & self._relations.keys()
        filters = [each for uid in above for each in self._relations[uid].conditions if _may_hide_records(each)]
        routes = (*routes, *(route for each in filters for route in each.inputs))
        log = self._nodes[origin.node].name.lower()
        found = {name for route in routes for table, name in self._sources.of(*route.start) if table == log}
        # A filter on the person's key drops all their records or none.
        found.difference_update(map(str.lower, self._spread.person_keys.keys[origin.node]))
        found.update(f"cut {how}" for uid in above for _, how in self._relations[uid].cuts)
        return sorted(found | {"one of each" for each in filters if each.clause == "distinct"})

    def _consents_beside(self, condition: Condition) -> set[Origin]:
        columns = (each for route in condition.inputs for each in self._spread.held.get(route.node, {}).values())
        return {origin for contents in columns for origin, _ in contents if origin.category == CONSENT}

    def _is_in_a_log(self, origin: Origin) -> bool:
        return self._nodes[origin.node].name.lower() in self._logs

    def _logs_of_consent(self) -> dict[str, list[Origin]]:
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
        for table, logic in self._filters(conditions) if self._logs else ():
            yield from ((origin, logic) for origin in self._logs.get(table, ()))

    def _beside_keys(self, relation: Relation) -> Iterator[Filter]:
        """Where a log meets a table on a person's key, what else they are compared on: `c.given_at <= o.sent_at`."""
        keys, matches = self._spread.person_keys, relation.matches if self._logs else ()
        of_keys = {match for match in matches if any(keys.finds_person(*each) for each in _columns(match))}
        meeting = {frozenset(each.node for each in _columns(match)) for match in of_keys}
        for match in matches:
            if match not in of_keys and frozenset(each.node for each in _columns(match)) in meeting:
                roots = [sorted({root for each in side.columns for root in self._sources.of(*each)}) for side in match]
                sides = [(own, side.treatment) for own, side in zip(roots, match, strict=True)]
                logic = digest([match[0].comparison, sides if match[0].comparison else sorted(sides)])[:16]
                yield from ((origin, logic) for table, _ in chain(*roots) for origin in self._logs.get(table, ()))

    def _on_code_lists(self, conditions: list[Condition]) -> Iterator[Filter]:
        for match in filter(_picks_by_a_match, conditions):
            routes = match.inputs
            tested = {origin.folded for origin, _ in self._spread.through(routes) if origin.category in self._watched}
            # Where a key is marked as consent, it meets tables of people that are no lists.
            is_special = any(origin.category != CONSENT for origin in tested)
            lists = [route for route in routes if self._may_list_codes(route.node, is_special)] if tested else []
            names = {table for route in lists for table, _ in self._sources.of(route.node, route.column)}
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
    tables = {table for route in condition.inputs for table, _ in sources.of(*route.start)}
    return (tables.pop(), meaning_of(condition, sources)) if len(tables) == 1 else None


def _may_hide_records(condition: Condition) -> bool:
    is_filter = condition.clause == "where" or (condition.clause == "join" and not condition.bypasses)
    return (is_filter or condition.ranks_after is not None) and not condition.is_incremental


def _columns(match: Match) -> tuple[ColumnRef, ...]:
    return (*match[0].columns, *match[1].columns)


def _picks_by_a_match(condition: Condition) -> bool:
    """An outer join to a list of codes only spells them out."""
    is_match = condition.clause in FILTERING and (condition.shape == PLAIN_MATCH or not condition.markers)
    is_picking = bool(condition.senses) or not condition.bypasses
    return is_match and is_picking and not condition.within and not condition.is_incremental
