"""Finds the categories that pick, group or order each relation's rows."""

from dataclasses import replace

from ropagate.artifacts.model import Project
from ropagate.digest import digest
from ropagate.lineage.model import Lineage
from ropagate.privacy.flows.propagation import Propagation
from ropagate.privacy.model import Form, RowCondition


def row_conditions(project: Project, lineage: Lineage, spread: Propagation) -> dict[str, tuple[RowCondition, ...]]:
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
                digest([condition.shape, sorted(arrival.logic)])[:16],
                condition.is_incremental,
                condition.bypasses,
            )
            for condition in relation.conditions
            for (origin, _), arrival in spread.through(condition.inputs).items()
            # Keeping the plans with over ten e-mail addresses says nothing about any person.
            if arrival.form is not Form.AGGREGATED
        ]
        found[node] = tuple(dict.fromkeys(inlined + own))
    return found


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
