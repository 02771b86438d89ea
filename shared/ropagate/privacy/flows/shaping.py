"""Finds the categories that pick, group or order each relation's rows."""

from dataclasses import replace
from functools import lru_cache

from ropagate.digest import digest
from ropagate.lineage.model import Lineage
from ropagate.privacy.flows.arrivals import gather
from ropagate.privacy.flows.propagation import Propagation
from ropagate.privacy.flows.tracing import Tracing
from ropagate.privacy.model import MEMBERSHIP, Form, Origin, RowCondition


def row_conditions(tracing: Tracing, spread: Propagation) -> dict[str, tuple[RowCondition, ...]]:
    project, lineage = tracing.project, tracing.lineage
    below = _below_special_tables(tracing)
    found: dict[str, tuple[RowCondition, ...]] = {}
    for node, relation in lineage.relations.items():
        inlined = [
            replace(each, bypasses=each.bypasses + dict(relation.bypasses).get(parent, 0))
            for parent in relation.reads
            if project.nodes[parent].is_ephemeral
            for each in found.get(parent, ())
        ]
        own = [
            RowCondition(
                origin,
                condition.clause,
                _logic_of(condition.shape, arrival.logic),
                condition.is_incremental,
                condition.bypasses,
                condition.senses,
            )
            for condition in relation.conditions
            for (origin, _), arrival in gather(
                spread.through(condition.inputs), spread.lookups.of(node, condition.markers)
            ).items()
            # Keeping the plans with over ten e-mail addresses says nothing about any person.
            if arrival.form is not Form.AGGREGATED
        ]
        if spread.person_keys.keys[node]:
            own += [RowCondition(origin, MEMBERSHIP, "") for origin in below.get(node, ())]
        own += [RowCondition(Origin(node, "", name), MEMBERSHIP, "") for name in tracing.links.shaped_by(node)]
        found[node] = tuple(dict.fromkeys(inlined + own))
    return found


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
    shaped = {node: {condition.category for condition in own} for node, own in conditions.items()}
    grew = True
    while grew:
        grew = False
        for node, relation in lineage.relations.items():
            size = len(shaped[node])
            shaped[node].update(*(shaped[parent] for parent in relation.reads if parent != node))
            grew |= len(shaped[node]) > size
    return shaped
