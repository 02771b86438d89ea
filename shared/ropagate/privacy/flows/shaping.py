"""Finds the categories that pick, group or order each relation's rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import TypeVar

from ropagate.artifacts.model import NodeKind, Project
from ropagate.digest import digest
from ropagate.lineage.model import Condition, Input, Lineage
from ropagate.lineage.sql.query.lists import PLAIN_MATCH
from ropagate.privacy.category_names import CONSENT
from ropagate.privacy.flows.arrivals import Arrival, Place, gather
from ropagate.privacy.flows.conditions import unfolded
from ropagate.privacy.flows.propagation import Propagation
from ropagate.privacy.flows.source_columns import SourceColumns
from ropagate.privacy.flows.tracing import Tracing
from ropagate.privacy.flows.unmarked_filters import filter_of
from ropagate.privacy.model import INDIRECT, MEMBERSHIP, Form, Origin, RowCondition

_Shaping = TypeVar("_Shaping", str, Origin)


def row_conditions(
    tracing: Tracing, spread: Propagation, sources: SourceColumns
) -> dict[str, tuple[RowCondition, ...]]:
    project, lineage = tracing.project, tracing.lineage
    below, reader = _below_special_tables(tracing), _Reader(project, spread, sources)
    found: dict[str, tuple[RowCondition, ...]] = {}
    for node, relation in lineage.relations.items():
        inlined = [
            replace(each, bypasses=each.bypasses + dict(relation.bypasses).get(parent, 0))
            for parent in relation.reads
            if project.nodes[parent].is_ephemeral
            for each in found.get(parent, ())
        ]
        own = [each for condition in relation.conditions for each in reader.with_its_lists(node, condition)]
        if spread.person_keys.keys[node]:
            own += [RowCondition(origin, MEMBERSHIP, "") for origin in below.get(node, ())]
        own += [RowCondition(Origin(node, "", name), MEMBERSHIP, "") for name in tracing.links.shaped_by(node)]
        found[node] = tuple(dict.fromkeys(inlined + own))
    return found


class _Reader:
    def __init__(self, project: Project, spread: Propagation, sources: SourceColumns) -> None:
        self._nodes, self._spread, self._sources = project.nodes, spread, sources

    def with_its_lists(self, node: str, whole: Condition) -> list[RowCondition]:
        """A test in a list means what it would in a model of its own. It is written as the whole condition is."""
        found = list(self._by_origin(node, whole))
        if not whole.within or not found:
            return found
        written = {each.origin: each.logic for each in found}
        parts = (each for inner in unfolded([whole]) if not inner.within for each in self._by_origin(node, inner))
        apart = [replace(each, logic=written[each.origin]) for each in parts if each.origin in written]
        explained = {each.origin for each in apart}
        return apart + [each for each in found if each.origin not in explained]

    def _by_origin(self, node: str, condition: Condition) -> Iterator[RowCondition]:
        arrivals = gather(self._spread.through(condition.inputs), self._spread.lookups.of(node, condition.markers))
        for place, arrival in arrivals.items():
            # Keeping the plans with over ten e-mail addresses says nothing about any person.
            if arrival.form is not Form.AGGREGATED:
                yield RowCondition(
                    place[0],
                    condition.clause,
                    _logic_of(condition.shape, arrival.logic),
                    condition.is_incremental,
                    condition.bypasses,
                    condition.senses,
                    self._meaning(condition, place, arrival),
                )

    def _meaning(self, condition: Condition, place: Place, arrival: Arrival) -> str:
        is_on_a_lookup = condition.markers and not any(map(self._spread.held_in, condition.inputs))
        # A filter on a lookup is the same before the join and after it.
        if is_on_a_lookup and (unmarked := filter_of(condition, self._sources)):
            return INDIRECT + unmarked[1]
        shape, plain = condition.plainly or (condition.shape, ())
        steps = self._spread.through(plain).get(place, arrival).whole_logic if plain else arrival.whole_logic
        if shape == PLAIN_MATCH:  # `a = b` is `b = a`.
            steps -= {step for route in condition.inputs for step in route.logic}
        is_past = place[0].category == CONSENT and self._comes_through_a_snapshot(place, arrival)
        return _logic_of(shape, steps) + " at any time" * is_past

    def _comes_through_a_snapshot(self, place: Place, arrival: Arrival | None) -> bool:
        seen = set()
        while arrival and arrival.via and arrival.via not in seen:
            if self._nodes[arrival.via.node].kind is NodeKind.SNAPSHOT:
                return True
            seen.add(arrival.via)
            arrival = self._spread.held_in(Input(*arrival.via)).get(place)
        return False


@lru_cache(maxsize=256)
def _logic_of(shape: int, steps: frozenset[int]) -> str:
    return digest([shape, sorted(step for step in steps if step >= 0)])[:16]


def _below_special_tables(tracing: Tracing) -> dict[str, list[Origin]]:
    special, below = tracing.keys.special, dict[str, list[Origin]]()
    for node, relation in tracing.lineage.relations.items() if special else ():
        flags = {Origin(read, "", name) for read in relation.reads if read != node for name in special.get(read, ())}
        below[node] = sorted(flags.union(*[below.get(read, ()) for read in relation.reads]))
    return below


def shaped_by(lineage: Lineage, conditions: dict[str, tuple[RowCondition, ...]]) -> dict[str, set[str]]:
    return inherited(lineage, {node: {condition.category for condition in own} for node, own in conditions.items()})


def inherited(lineage: Lineage, shaped: dict[str, set[_Shaping]]) -> dict[str, set[_Shaping]]:
    """Adds to what shapes each node all that shapes the nodes above it."""
    grew = True
    while grew:
        grew = False
        for node, relation in lineage.relations.items():
            size = len(shaped[node])
            shaped[node].update(*(shaped[parent] for parent in relation.reads if parent != node))
            grew |= len(shaped[node]) > size
    return shaped
