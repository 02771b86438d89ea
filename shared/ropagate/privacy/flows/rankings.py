"""Which record of consent counts: the latest, or any. That decides who is taken to have consented."""

import re
from collections.abc import Collection, Iterable, Iterator

from ropagate.digest import digest
from ropagate.lineage.model import Condition, Input
from ropagate.lineage.sql.query.lists import KEY_NAME
from ropagate.privacy.category_names import CONSENT
from ropagate.privacy.flows.conditions import unfolded
from ropagate.privacy.flows.key_names import entity_of_table
from ropagate.privacy.flows.propagation import Propagation
from ropagate.privacy.flows.source_columns import SourceColumns
from ropagate.privacy.flows.tracing import Tracing
from ropagate.privacy.flows.unmarked_filters import Filter
from ropagate.privacy.model import Origin

_WINDOW = re.compile(r"\bover\b", re.IGNORECASE)


class Rankings:
    def __init__(self, tracing: Tracing, sources: SourceColumns, spread: Propagation, logs: Collection[str]) -> None:
        self._nodes, self._relations = tracing.project.nodes, tracing.lineage.relations
        self._sources, self._spread, self._logs = sources, spread, logs
        self._hiding: dict[Origin, dict[str, set[str]]] = {}

    def of(self, node: str) -> tuple[Filter, ...]:
        found: set[Filter] = set()
        conditions = list(unfolded(self._relations[node].conditions)) if CONSENT in self._spread.in_use else []
        ranking = (each for each in conditions if each.ranks_after is not None or each.clause == "group by")
        keys = [route for each in ranking for route in each.inputs]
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
                found.update(self._ranking(condition, [] if is_inlined else windows, keys))
            elif condition.clause == "group by":
                earlier = [route for each in conditions if _may_hide_records(each) for route in each.inputs]
                found.update(self._summary_of_a_log(condition, earlier, keys))
        return tuple(sorted(found))

    def _ranking(self, condition: Condition, windows: list[int], keys: list[Input]) -> Iterator[Filter]:
        # Ranking by consent, or only the records that give it, lets no withdrawal count.
        ranked_by = {origin for origin, _ in self._spread.through((*condition.inputs, *(condition.ranks_after or ())))}
        columns = sorted({name for _, name in self._sources.behind(condition.inputs)})
        columns += ["to the day"] * any(map(self._sources.is_cut_to_day, condition.inputs))
        for origin in self._consents_beside(condition):
            earlier = self._tested_before(origin, condition, condition.ranks_after or (), keys)
            yield origin.folded, digest([condition.shape, windows, columns, origin in ranked_by, earlier])[:16]

    def _summary_of_a_log(self, key: Condition, where: list[Input], keys: list[Input]) -> Iterator[Filter]:
        """As by `arg_max(granted, given_at)` for each person."""
        for origin in self._consents_beside(key) if not self._spread.through(key.inputs) else ():
            if self._is_in_a_log(origin):
                yield origin.folded, digest(self._tested_before(origin, key, where, keys))[:16]

    def _tested_before(
        self, origin: Origin, condition: Condition, routes: Iterable[Input], keys: list[Input]
    ) -> list[str]:
        """In a log, a filter that comes first may hide a withdrawal: the columns that such filters test."""
        if not self._is_in_a_log(origin):
            return []
        if origin not in self._hiding:
            self._hiding[origin] = self._hiding_records_of(origin)
        above = (self._hiding[origin].get(route.node, ()) for route in condition.inputs)
        # A filter on the key by which people are told apart here drops all of a person's records, or none.
        whole = self._person_keys_of(origin) & self._names_in(origin, (*keys, *condition.inputs))
        return sorted(self._names_in(origin, routes).union(*above) - whole)

    def _hiding_records_of(self, origin: Origin) -> dict[str, set[str]]:
        """For the log and each node below it: what drops some of its records there, or on the way."""
        found: dict[str, set[str]] = {origin.node: set()}
        for uid, relation in self._relations.items():
            if above := [found[read] for read in relation.reads if read in found]:
                own = {f"cut {how}" for node, how in relation.cuts if node in found}
                for each in filter(_may_hide_records, relation.conditions):
                    names = set() if self._only_dedupes(origin, each) else self._names_in(origin, each.inputs)
                    own |= names | ({"one of each"} if names and each.clause == "distinct" else set())
                found[uid] = own.union(*above)
        return found

    def _only_dedupes(self, origin: Origin, condition: Condition) -> bool:
        """It keeps one row for each id of a record, and so does not choose among a person's records."""
        if condition.ranks_after is None:
            return False
        names, keys = self._names_in(origin, condition.inputs), self._person_keys_of(origin)
        return bool(keys) and keys.isdisjoint(names) and any(map(KEY_NAME.fullmatch, names))

    def _names_in(self, origin: Origin, routes: Iterable[Input]) -> set[str]:
        """The columns of the origin's table that these routes start in."""
        log = self._nodes[origin.node].name.lower()
        return {name for table, name in self._sources.behind(routes) if table == log}

    def _person_keys_of(self, origin: Origin) -> set[str]:
        """Those of a log, less the id of its records."""
        keys, own = self._spread.person_keys, entity_of_table(self._nodes[origin.node].name)
        names = (
            each.name for each in self._relations[origin.node].columns if keys.finds_person(origin.node, each.name)
        )
        return {name.lower() for name in names if (key := keys.key(origin.node, name)) is None or key.entity != own}

    def _consents_beside(self, condition: Condition) -> set[Origin]:
        columns = (each for route in condition.inputs for each in self._spread.held.get(route.node, {}).values())
        return {origin for contents in columns for origin, _ in contents if origin.category == CONSENT}

    def _is_in_a_log(self, origin: Origin) -> bool:
        return self._nodes[origin.node].name.lower() in self._logs


def _may_hide_records(condition: Condition) -> bool:
    is_filter = condition.clause == "where" or (condition.clause == "join" and not condition.bypasses)
    return (is_filter or condition.ranks_after is not None) and not condition.is_incremental
