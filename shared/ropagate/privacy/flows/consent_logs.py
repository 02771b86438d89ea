"""Filters on a log of consent. Its purpose, channel and expiry say what was agreed to, though few would mark them."""

import re
from collections import defaultdict

from ropagate.digest import digest
from ropagate.lineage.model import ColumnRef, Condition, Relation
from ropagate.privacy.category_names import CONSENT
from ropagate.privacy.flows.lists import unfolded
from ropagate.privacy.flows.propagation import Propagation
from ropagate.privacy.flows.source_columns import SourceColumns
from ropagate.privacy.flows.tracing import Tracing
from ropagate.privacy.model import Origin

_NAMED_FOR_CONSENT = re.compile(r"consent|opt_?(?:in|out)|permission|preference")
_FILTERING = ("where", "having", "join")


class ConsentLogs:
    """A log has a column of consent, and either its name says so or it holds no other personal data but keys."""

    def __init__(self, tracing: Tracing, sources: SourceColumns, spread: Propagation) -> None:
        self._sources, self._spread = sources, spread
        by_node: dict[str, list[Origin]] = defaultdict(list)
        for origin in spread.origins:
            by_node[origin.node].append(origin)
        self._logs: dict[str, list[Origin]] = defaultdict(list)
        for uid, origins in by_node.items():
            name = tracing.project.nodes[uid].name.lower()
            if _NAMED_FOR_CONSENT.search(name) or all(each.category in (CONSENT, "person_id") for each in origins):
                for origin in (each for each in origins if each.category == CONSENT):
                    self._logs[name].append(origin.folded)

    def filters(self, relation: Relation) -> tuple[tuple[Origin, str], ...]:
        """A digest of each, with each consent of its log."""
        found = set()
        for condition in filter(self._is_on_unmarked_columns, unfolded(relation.conditions) if self._logs else ()):
            roots = {root for route in condition.inputs for root in self._sources.of(route.node, route.column)}
            if len(tables := {table for table, _ in roots}) == 1:
                logic = digest([condition.plain_shape, sorted(name for _, name in roots)])[:16]
                found |= {(origin, logic) for origin in self._logs.get(tables.pop(), ())}
        return tuple(sorted(found))

    def _is_on_unmarked_columns(self, condition: Condition) -> bool:
        return (
            condition.clause in _FILTERING
            and not condition.is_incremental
            and condition.ranks_after is None
            and not self._spread.through(condition.inputs)
            and not any(ColumnRef(route.node, route.column) in self._spread.person_keys for route in condition.inputs)
        )
